"""Hosts that never stop, reports that would be too large, copies of the database, wrong folders."""

import shutil
import socket
import sqlite3
import threading
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest

from tests.report.browser import report_of
from tests.runs.trouble import paused
from tests.team import CANDIDATE, answering, logged, number_in


@contextmanager
def endless_host():
    """Yields its address, and a list of the megabytes that it sent for each request."""
    sent = []

    def serve():
        with suppress(OSError):
            while True:
                with server.accept()[0] as line, suppress(OSError):
                    line.recv(100_000)
                    line.sendall(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")
                    sent.append(0)
                    while sent[-1] < 200:
                        line.sendall(b" " * 1_000_000)
                        sent[-1] += 1

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield f"http://127.0.0.1:{server.getsockname()[1]}/v1", sent
        server.shutdown(socket.SHUT_RDWR)


def test_a_reply_that_never_ends_is_given_up_at_a_stated_size_and_pauses_the_run(team, sockets):
    with endless_host() as (url, sent):
        reason = paused(team.set("contract", compare="exact").set("models.small", base_url=url))

    assert "did not end (more than 16 MB)" in reason
    assert len(sent) == 1 and sent[0] < 60


def test_a_large_report_lists_the_lost_pairs_whole_and_the_rest_on_request(team, cli, monkeypatch):
    monkeypatch.setattr("switchgate.tasks.report.pairs.PAGE_BYTES", 500_000)
    asked = [f"Question {number}: {'<b> ' * 5_000}the end" for number in range(30)]
    team.log([logged(n, messages=[{"role": "user", "content": q}]) for n, q in enumerate(asked)])
    team.host.script(CANDIDATE, answering("Certainly:", lambda asked: number_in(asked) % 6 == 0))

    page = Path(team.set("contract", compare="exact").run().json["report"])

    assert 400_000 < page.stat().st_size < 560_000
    with report_of(team) as shown:
        assert "of which none is lost" in shown.locator("#unlisted").inner_text()
        assert shown.locator(".pair:has(.badge.bad) .turn:has-text('the end')").count() == 5
    assert cli("report", "latest", "--full").code == 0
    assert page.read_text().count("the end") == 30 and "unlisted" not in page.read_text()


@pytest.mark.prefect
def test_a_copy_of_the_database_file_alone_holds_what_the_last_flow_stored(team, home, tmp_path):
    team.audit()

    shutil.copy(home.home / "switchgate.db", tmp_path / "copy.db")

    with closing(sqlite3.connect(tmp_path / "copy.db")) as copy:
        assert copy.execute("SELECT sum(rows) FROM part").fetchone() == (60,)


@pytest.mark.parametrize(
    "command",
    [
        *("runs", "show latest", "report latest", "review export latest a.csv", "resume latest"),
        *("plan monitor.toml", "readiness monitor.toml", "categories list monitor.toml"),
        *("regression list monitor.toml", "incident list monitor.toml", "approve latest --by jo"),
    ],
)
def test_a_command_that_only_reads_makes_no_home(team, cli, home, command):
    team.write()

    result = cli(*command.split())

    assert result.code in (0, 2, 3) and "--help" not in result.err
    assert not home.home.exists()
