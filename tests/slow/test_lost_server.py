"""`kill -9` of Prefect's server in mid-Run, and of a Run on the embedded server."""

import json
import socket

import psutil
import pytest

from switchgate.cli.prefect_server import own_server
from tests.processes import hold_from, start
from tests.slow.prefect_api import until

pytestmark = pytest.mark.slow


def server_among(parent, word):
    children = psutil.Process(parent).children(recursive=True)
    return next(one for one in children if word in " ".join(one.cmdline()))


def ends_with_a_verdict_and_one_warning(run, release):
    release.set()
    out, err = run.communicate(timeout=60)

    assert (run.returncode, json.loads(out)["candidates"][0]["verdict"]) == (0, "switch"), err
    said = [line for line in err.splitlines() if not line.endswith("...")]
    assert ["Prefect's server went away" in line for line in said] == [True], err


def test_a_run_outlives_its_embedded_server(team):
    reached, release = hold_from(team.host, 100)
    run = start("", "run", team.write(), "--json")
    assert reached.wait(120)

    server_among(run.pid, "uvicorn").kill()

    ends_with_a_verdict_and_one_warning(run, release)


def test_a_run_outlives_the_teams_server(team, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with own_server(port, tmp_path / "server.log") as url:
        reached, release = hold_from(team.host, 100)
        run = start(url, "run", team.write(), "--json")
        assert reached.wait(120)

        server_among(None, f"--port {port}").kill()

        ends_with_a_verdict_and_one_warning(run, release)


def test_the_embedded_server_ends_with_a_run_that_is_killed(team):
    reached, release = hold_from(team.host, 10)
    run = start("", "run", team.write())
    assert reached.wait(120)
    server = server_among(run.pid, "uvicorn")

    run.kill()
    release.set()

    until(lambda: not server.is_running() or server.status() == psutil.STATUS_ZOMBIE, 30)
    run.communicate()
