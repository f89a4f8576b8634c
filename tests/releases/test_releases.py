"""What was written against a release keeps working, and what it stored opens whole."""

import fcntl
import json
import shutil
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from switchgate import api
from switchgate.schemas.contract import Contract
from switchgate.store.database import engine_for
from switchgate.store.runs import find_run
from tests.releases.record import PORT
from tests.releases.record_paused import with_models
from tests.releases.surface import surface
from tests.team import CANDIDATE, CONTROL, Host

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/surface.txt"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
PAUSED = sorted(Path(__file__).parent.glob("*-paused"))
each_paused = pytest.mark.parametrize("release", PAUSED, ids=lambda path: path.name)
SWITCHED = sorted(Path(__file__).parent.glob("*-switched"))
# These are worded afresh, or depend on the day.
NOT_STORED = {"advice", "findings", "report", "triggers"}


@contextmanager
def recorded_host():
    """Tests run side by side, and only one at a time can have the recorded port."""
    with (Path(tempfile.gettempdir()) / f"switchgate-{PORT}.lock").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        with Host(PORT) as host:
            yield host


def restore(release):
    shutil.copytree(release, ".", dirs_exist_ok=True)
    Path("home").rename(".switchgate")


def missing(then, now, path=""):
    """Where today's document lacks or alters what the release said. It may say more."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then.keys() - NOT_STORED:
            yield from missing(then[key], now.get(key, "(gone)"), f"{path}.{key}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for place, pair in enumerate(zip(then, now, strict=True)):
            yield from missing(*pair, f"{path}[{place}]")
    elif now != (pytest.approx(then) if isinstance(then, float) else then):
        yield f"{path}: {then!r} became {now!r}"


def contents():
    files = (path for path in Path(".switchgate").rglob("*") if path.is_file())
    stored = {path: path.read_bytes() for path in files if "switchgate.db" not in path.name}
    with closing(sqlite3.connect(".switchgate/switchgate.db")) as database:
        return stored, list(database.iterdump())


@each_release
def test_every_released_name_flag_and_key_is_still_there(release):
    assert set((release / "surface.txt").read_text().splitlines()) - surface() == set()


@pytest.mark.parametrize("release", RELEASES + SWITCHED, ids=lambda path: path.name)
def test_a_released_home_reads_as_it_did(release, cli):
    restore(release)

    for command, said in json.loads((release / "readings.json").read_text()).items():
        assert [*missing(said, cli(*command.split(), "--json").json, command)] == []


@each_release
def test_work_goes_on_in_a_released_home(release, cli):
    restore(release)
    paused, completed = cli("runs", "--json").json

    with recorded_host() as host:
        resumed = cli("resume", paused["run_id"], "--json").json

    assert (paused["status"], resumed["status"]) == ("paused", "completed")
    assert len(host.bodies("small-2026")) < 30
    assert resumed["candidates"][0]["earlier_runs"][0]["run_id"] == completed["run_id"]
    assert (
        "Question 3 on refunds" in Path(cli("report", completed["run_id"]).out.strip()).read_text()
    )
    assert cli("ingest", "monitor.toml", "--json").json["records"] == 30
    assert cli("audit", "monitor.toml", "--json").json["number"] == 2
    assert "It agreed with a wrong claim" in cli("record", "monitor.toml", "--markdown").out


@pytest.mark.parametrize("release", SWITCHED, ids=lambda path: path.name)
def test_an_approved_route_is_still_watched_and_an_erased_user_stays_out(release, cli):
    restore(release)
    [approved] = cli("runs", "--json").json

    assert cli("ingest", "monitor.toml", "--reingest", "--json").json["records"] == 300
    assert cli("audit", "monitor.toml", "--json").json["watch"]["run_id"] == approved["run_id"]
    assert api.router().model([], label="billing") == "small"


@each_paused
def test_a_run_paused_among_its_judge_calls_ends_as_its_release_ended_it(release, cli):
    restore(release)

    with recorded_host() as host:
        with_models(host)
        result = cli("resume", "latest", "--json").json

    ended = result["candidates"]
    assert [*missing(json.loads(Path("ended.json").read_text()), ended)] == []
    assert (ended[0]["repeat"], ended[0]["earlier_runs"][0]["verdict"]) == (True, "hold")
    assert host.bodies(CONTROL, CANDIDATE, "other-2026") == []
    settled = "SELECT purpose, count(*), count(DISTINCT call) FROM attempt WHERE state = 'settled'"
    bought = sql(f"{settled} AND run_id = '{result['run_id']}' GROUP BY purpose")
    assert [purpose for purpose, calls, different in bought if calls > different] == []
    # Each judge asked sees 45 prompts for two candidates, and both orders for each loss. Under
    # the first release's rule, two judges that agree settle a pair.
    judges = 2 if release.name == "0.1.0-paused" else 3
    assert {purpose: calls for purpose, calls, _ in bought}["judge"] == judges * (
        90 + ended[0]["pairs"]["loss"]
    )


@each_paused
@pytest.mark.prefect
def test_the_flow_in_a_released_manual_runs_and_finds_the_stored_hold(release, cli, capsys):
    restore(release)

    with recorded_host() as host:
        with_models(host)
        exec(Path("own_flow.txt").read_text(), {})

    assert "{'small': 'hold', 'other': 'switch'}" in capsys.readouterr().out
    assert cli("show", "latest", "--json").json["candidates"][0]["repeat"]


@each_release
def test_a_later_contract_key_changes_the_hashes_only_once_it_is_set(release, home):
    class Later(Contract):
        patience: int = 1

    def hashes(**later):
        contract = Later(**snapshot.contract.model_dump(), **later)
        with_key = snapshot.model_copy(update={"contract": contract})
        return with_key.contract_hash, with_key.question(snapshot.routes[0])

    restore(release)
    _, said = json.loads(Path("readings.json").read_text())["runs"]
    snapshot = find_run(home, said["run_id"]).snapshot()
    stored = said["contract_hash"], said["candidates"][0]["question"]

    assert hashes() == hashes(patience=1) == stored
    assert set(hashes(patience=2)).isdisjoint(stored)


@each_release
def test_stored_hashes_still_stand_for_the_same_things(release, cli):
    restore(release)
    # With other bytes, every call is read and given its key again.
    log = Path("logs/day.jsonl")
    log.write_text("\n" + log.read_text())

    assert cli("ingest", "monitor.toml", "--json").json["records"] == 30
    plan = cli("plan", "monitor.toml", "--json").json
    warned = {one["code"] for one in plan["warnings"]}
    assert plan["refusals"] == []
    assert "paused_run" in warned
    assert not warned & {"judge_lapsed", "judge_uncalibrated"}


@each_release
def test_a_record_is_shown_with_every_released_key(release, cli):
    restore(release)

    first = cli("check", "logs", "--records").out.splitlines()[0]

    assert [*missing(json.loads(Path("record.json").read_text()), json.loads(first))] == []


def sql(statement):
    with closing(sqlite3.connect(".switchgate/switchgate.db")) as database, database:
        return database.execute(statement).fetchall()


def newer_part(home):
    (path,) = Path(".switchgate/corpora").glob("*/*/part-*.parquet")
    pq.write_table(pq.read_table(path).replace_schema_metadata({"switchgate.format": "99"}), path)


def newer_snapshot(home):
    run = find_run(home, "latest")
    run.commit(
        run.stage_json("snapshot.json", run.snapshot().model_copy(update={"format_version": 99}))
    )


@pytest.mark.parametrize(
    ("make_newer", "command"),
    [
        (lambda home: sql("UPDATE alembic_version SET version_num = '9999'"), "runs"),
        (
            lambda home: sql("UPDATE part SET classifier_version = 99"),
            "ingest monitor.toml --reingest",
        ),
        (newer_part, "ingest monitor.toml"),
        (newer_snapshot, "resume latest --ceiling 30"),
        (newer_snapshot, "purge latest"),
    ],
)
def test_data_from_a_newer_release_is_refused_and_left_untouched(home, cli, make_newer, command):
    restore(RELEASES[-1])
    # A newer release would have migrated the database too.
    assert cli("runs").code == 0
    engine_for.cache_clear()
    make_newer(home)
    before = contents()

    result = cli(*command.split())

    assert (result.code, "from a newer Switchgate" in result.err) == (2, True)
    assert contents() == before
