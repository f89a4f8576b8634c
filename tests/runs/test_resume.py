"""A stopped Run goes on from where it was."""

import errno
import os
import signal
import sqlite3
from contextlib import suppress
from datetime import timedelta

import pytest

from switchgate.schemas.tables import RunRow, now
from switchgate.store import database
from tests.processes import hold_from, start
from tests.runs.trouble import after, bought_again, paused, resumed
from tests.team import CANDIDATE, error

CONCURRENCY = 8


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 4)])
@pytest.mark.prefect
def test_a_stopped_process_loses_only_the_calls_in_flight(team, cli, prefect_url, stop, code):
    team.set("run", concurrency=CONCURRENCY).ingest()
    reached, release = hold_from(team.host, 120)
    process = start(prefect_url, "run", team.file)
    try:
        assert reached.wait(120)
        busy = cli("resume", "latest")
        assert (busy.code, f"process {process.pid}" in busy.err) == (2, True)
        assert cli("purge", "latest").code == 2
        assert cli("show", "latest", "--json").json["status"] == "running"
        process.send_signal(stop)
        _, said = process.communicate(timeout=60)
    finally:
        process.kill()
        release.set()

    assert (process.returncode, "Traceback" in said) == (code, False)
    assert cli("runs", "--json").json[0]["status"] == "paused"
    result = resumed(team)
    assert result["candidates"][0]["pairs"]["level"] == 30
    assert 1 <= bought_again(team) <= CONCURRENCY
    assert result["spend"]["usd"] > team.host.bill


def test_resume_uses_the_frozen_snapshot_whatever_the_files_say_now(team, home):
    team.host.fail(CANDIDATE, error(402), when=after(5))
    paused(team)
    team.log([], "day.jsonl").file.unlink()
    for part in home.artifact("corpora").rglob("*.parquet"):
        part.unlink()

    result = resumed(team)

    assert result["candidates"][0]["verdict"] == "switch"
    assert result["spend"]["usd"] == pytest.approx(team.host.bill)


def test_resume_in_a_shell_without_the_key_pauses_before_any_call(team, cli, monkeypatch):
    monkeypatch.setenv("TEAM_KEY", "sk-0123456789")
    team.set("models.j3", api_key_env="TEAM_KEY").host.fail(CANDIDATE, error(402))
    paused(team)
    monkeypatch.delenv("TEAM_KEY")
    team.host.received.clear()

    result = cli("resume", "latest")

    assert (result.code, "j3 needs TEAM_KEY" in result.out, team.host.received) == (4, True, [])


@pytest.mark.parametrize(("seconds_left", "code"), [(60, 2), (-1, 0)])
def test_another_machines_lease_is_taken_only_once_it_has_lapsed(
    team, cli, home, seconds_left, code
):
    team.host.fail(CANDIDATE, error(402))
    paused(team)
    team.host.mend()
    run_id = team.stored().id
    with home.session() as session:
        row = session.get_one(RunRow, run_id)
        row.lease_owner = "worker-7 4242 1.00 abc"
        row.lease_until = now() + timedelta(seconds=seconds_left)

    assert cli("resume", "latest").code == code


def test_a_full_disk_pauses_the_run_with_a_clear_message(team, monkeypatch):
    fsync = os.fsync

    def full_at_last(descriptor):
        if len(team.host.received) > 100:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", full_at_last)
    assert "No space left on device. Free some disk space." in paused(team)
    monkeypatch.setattr(os, "fsync", fsync)

    assert resumed(team)["candidates"][0]["pairs"]["level"] == 30
    assert bought_again(team) <= 16


def test_a_locked_database_pauses_the_run_with_a_clear_message(team, home, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 0.2)
    team.ingest()
    other = sqlite3.connect(home.home / "switchgate.db", check_same_thread=False, timeout=30)
    locks = [lambda: other.execute("BEGIN EXCLUSIVE")]

    def lock_midway(request, answer):
        if len(team.host.received) > 100 and locks:
            locks.pop()()
        return answer()

    team.host.intercept = lock_midway
    assert "The database is locked by another program" in paused(team)
    other.close()

    assert resumed(team)["candidates"][0]["pairs"]["level"] == 30
    assert bought_again(team) == 0


@pytest.mark.slow
def test_ctrl_c_at_a_terminal_pauses_a_run_on_the_embedded_server(team, tmp_path):
    reached, release = hold_from(team.host, 20)
    # As a shell does, this gives the command a process group, and signals all of that group.
    process = start("", "run", team.write(), process_group=0, PREFECT_HOME=str(tmp_path / "p"))
    try:
        assert reached.wait(180)
        os.killpg(process.pid, signal.SIGINT)
        told, said = process.communicate(timeout=45)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        release.set()

    assert (process.returncode, "It was interrupted" in told, "Error" in said) == (4, True, False)
