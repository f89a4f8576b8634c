"""Each mistake gives a short message with the fix, calls no model and loses nothing."""

import json
import socket

import pytest

from tests.processes import start
from tests.shortcuts import unjudged
from tests.team import logged


def complaint(result):
    said = result.err.partition("Error: ")[2]
    assert (result.code, "Traceback" in result.err, 0 < len(said) < 600) == (2, False, True), result
    return said


def records(team):
    return team.command("readiness", "--json").json["records"]


def test_a_missing_monitor_file(cli):
    said = complaint(cli("run", "nowhere.toml"))

    assert "nowhere.toml" in said
    assert "switchgate init" in said


def test_a_missing_log(team):
    team.ingest()

    said = complaint(team.set("traffic", paths=["logs/gone.jsonl"]).command("run"))

    assert "gone.jsonl" in said
    assert (records(team), team.host.received) == (60, [])


def test_an_empty_log(team):
    said = complaint(team.log([]).command("run"))

    assert ("day.jsonl" in said, "empty" in said) == (True, True)


def test_a_cut_last_line_is_named_and_the_run_goes_on(team):
    with (team.folder / "logs" / "day.jsonl").open("a") as log:
        log.write(json.dumps(logged(60))[:40])

    result = unjudged(team).set("contract", compare="exact").command("run")

    assert (result.code, records(team)) == (0, 60)
    assert "day.jsonl:61" in result.out + result.err


def test_a_log_that_lost_turns_is_named_beside_the_verdict(team):
    line = logged(100)
    line["response"]["usage"]["prompt_tokens"] = 5000
    unjudged(team).set("contract", compare="exact")

    (warning,) = team.log([line], "more.jsonl").run().json["warnings"]

    assert (warning["code"], "holds 1 record" in warning["message"]) == ("silent_loss", True)


def test_a_mistyped_key(team):
    result = team.set("run", sample_sise=40).run()

    line = team.file.read_text().split("\n").index("sample_sise = 40") + 1
    expected = (
        f'monitor.toml:{line}: run.sample_sise is not a known key. Did you mean "sample_size"?'
    )
    assert expected in complaint(result)
    assert result.json["status"] == "error"


def test_no_candidate(team):
    assert "run.candidates is empty" in complaint(team.set("run", candidates=[]).command("run"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run monitor.toml --sample-size 0", "greater than 0"),
        ("run monitor.toml --control-mode live", "replayed"),
        ("run monitor.toml --gate --fail-on-hold", "not both"),
        ("show latest", "There is no Run"),
        ("resume 12ab", "There is no Run"),
        ("rnu", "run"),
    ],
)
def test_bad_usage(team, cli, arguments, cause):
    team.write()

    assert cause in complaint(cli(*arguments.split()))


def test_a_home_that_is_no_folder(team, cli, monkeypatch):
    monkeypatch.setenv("SWITCHGATE_HOME", str(team.write()))

    assert "SWITCHGATE_HOME" in complaint(cli("runs"))


@pytest.mark.parametrize("url", ["postgres-user:hunter2@db", "nosuch://user:hunter2@db/x"])
def test_a_bad_database_url_is_not_echoed(cli, monkeypatch, url):
    monkeypatch.setenv("SWITCHGATE_DATABASE_URL", url)

    said = complaint(cli("runs"))

    assert ("SWITCHGATE_DATABASE_URL" in said, "hunter2" in said) == (True, False)


def test_an_unreachable_prefect_server(team):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        process = start(f"http://127.0.0.1:{closed.getsockname()[1]}/api", "run", team.write())
        _, said = process.communicate(timeout=120)

    assert (process.returncode, "Traceback" in said) == (2, False)
    assert "unset PREFECT_API_URL" in said
