"""What `serve` and a worker refuse before anything starts. The slow suite runs them for real."""

import socket

import pytest

from switchgate.flows.serving import deployments_of
from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor_file import load_monitor
from switchgate.store.home import require_lasting_state


def test_a_bad_schedule_names_its_key(team):
    result = team.set("schedule", audit="every night").command("serve")

    assert (result.code, 'schedule.audit is "every night"' in result.err) == (2, True)


def test_two_monitors_of_one_name(team, cli):
    other = team.folder / "other.toml"
    other.write_text(team.write().read_text())

    result = cli("serve", team.file, other)

    assert (result.code, 'both named "support"' in result.err) == (2, True)


def test_a_port_that_is_taken(team):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = team.command("serve", "--port", taken.getsockname()[1])

    assert (result.code, "Choose another with --port" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("settings", "fleeting"),
    [
        ({}, "database and artifacts"),
        ({"HOME": "state"}, "database and artifacts"),
        ({"DATABASE_URL": "postgresql://db/switchgate"}, "artifacts"),
        ({"HOME": "/srv/state", "DATABASE_URL": "sqlite:///here.db"}, "database"),
        ({"HOME": "/srv/state", "ARTIFACTS_URL": "files"}, "artifacts"),
        ({"HOME": "~/state"}, None),
        ({"DATABASE_URL": "postgresql://db/switchgate", "ARTIFACTS_URL": "s3://bucket"}, None),
    ],
)
def test_a_worker_needs_state_that_outlasts_its_folder(settings, fleeting):
    environment = {f"SWITCHGATE_{name}": value for name, value in settings.items()}

    if fleeting:
        with pytest.raises(InputError, match=f"keep Switchgate's {fleeting} in a temporary"):
            require_lasting_state(environment)
    else:
        assert require_lasting_state(environment) is None


def test_a_deployment_states_no_ceiling_that_the_file_could_outdate(team):
    def described(ceiling):
        monitor = load_monitor(team.set("budget", run_ceiling_usd=ceiling).write())
        return [one.deployment.description for one in deployments_of(monitor)]

    assert described(25) == described(3) and "run_ceiling_usd" in described(3)[1]
