"""Switchgate with its database on PostgreSQL, its artifacts on S3 and its shards on Dask."""

import json
import os
import re
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

import pytest
from prefect.settings import PREFECT_API_URL, temporary_settings
from sqlalchemy import create_engine, text
from sqlalchemy.exc import IntegrityError
from upath import UPath

from switchgate.schemas.rows import Pair
from switchgate.schemas.tables import RunRow, now
from switchgate.store.corpus import open_corpus
from switchgate.store.home import Home
from tests.privacy.people import unpacked
from tests.processes import hold_from, start
from tests.slow import cluster
from tests.slow.cluster import PASSWORD, until
from tests.slow.servers import free_port
from tests.team import CANDIDATE, CONTROL, answering, traffic

pytestmark = pytest.mark.slow

BUCKET = "team-bucket"


@pytest.fixture(scope="module")
def services(tmp_path_factory, prefect_url):
    """The database server, and the address of Dask."""
    for extra in ("psycopg", "s3fs", "prefect_dask"):
        pytest.importorskip(extra, reason="`make test-slow` installs the extras")
    with (
        cluster.postgres() as database,
        cluster.s3(tmp_path_factory.mktemp("s3")) as keys,
        pytest.MonkeyPatch.context() as patch,
        temporary_settings({PREFECT_API_URL: prefect_url}),
    ):
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in keys.items():
            patch.setenv(name, value)
        UPath(f"s3://{BUCKET}").fs.mkdir(BUCKET)
        with cluster.dask(tmp_path_factory.mktemp("dask")) as address:
            yield database, address


@pytest.fixture
def move(services, monkeypatch):
    """Moves all later commands to an empty database, an empty prefix and Dask."""
    server, address = services

    def to_cluster():
        name = f"team_{uuid4().hex}"
        admin = server.replace("://", "+psycopg://")
        with create_engine(f"{admin}/postgres", isolation_level="AUTOCOMMIT").connect() as opened:
            opened.execute(text(f"CREATE DATABASE {name}"))
        monkeypatch.setenv("SWITCHGATE_HOME", "unused")
        monkeypatch.setenv("SWITCHGATE_DATABASE_URL", f"{server}/{name}")
        monkeypatch.setenv("SWITCHGATE_ARTIFACTS_URL", f"s3://{BUCKET}/{name}")
        monkeypatch.setenv("SWITCHGATE_DASK_ADDRESS", address)
        monkeypatch.setenv("SWITCHGATE_SHARD_MIB", "0.02")
        return Home()

    yield to_cluster
    assert not Path("unused").exists()


def objects(folder):
    """SeaweedFS also lists a folder that was emptied, with a size of nothing."""
    found = folder.fs.find(folder.path, detail=True)
    return sorted(path[len(folder.path) :].lstrip("/") for path in found if found[path]["size"])


def assert_each_call_once(home, count):
    corpus = open_corpus(home, "support")
    stored = corpus.scan().select("call_id", "line").collect().rows()
    assert stored == [(f"call-{number}", number + 1) for number in range(count)]
    parts = [name for name in objects(home.artifact("corpora")) if "categories" not in name]
    assert parts == sorted(part.path.removeprefix("corpora/") for part in corpus.parts)


def waiting_for_a_lock(home):
    with home.session() as session:
        query = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
        return session.exec(text(query)).scalar()


def test_the_same_run_gives_the_same_decision(team, cli, move):
    team.set("", name="support bot").log(traffic(general=150, refunds=50))
    team.host.script(CANDIDATE, answering("Sure:", wrong=lambda question: "7" in question))
    here = team.decide()
    pairs, sample = team.stored().rows(Pair), team.stored().files()["text/prompts.parquet"]

    home = move()
    there = team.decide()

    assert len(open_corpus(home, "support bot").parts) >= 4
    assert here["pairs"]["loss"] > 0
    same = ("verdict", "reasons", "panel", "pairs", "gates", "evidence")
    assert [there[key] for key in same] == [here[key] for key in same]
    assert team.stored().rows(Pair) == pairs
    assert team.stored().files()["text/prompts.parquet"] == sample
    assert abs(team.stored().row().completed_at - now()) < timedelta(hours=1)

    report = UPath(cli("report", "latest").out.strip())
    assert f"Report: {report}" in cli("show", "latest").out
    assert report.protocol == "s3" and "Question" in report.read_text()

    assert team.command("ingest", "--reingest", "--json").json["records"] == 200
    assert {name.split("/")[0] for name in objects(home.artifact("corpora/support bot"))} == {"2"}


DYING = """
import os, signal
def once(record):
    with open({readers!r}, "a") as readers:
        print(os.getpid(), file=readers)
    if record["call_id"] == "call-333" and not os.path.exists({died!r}):
        open({died!r}, "w").close()
        os.kill(os.getpid(), signal.SIGKILL)
    return record
"""


def test_a_worker_killed_in_mid_ingest_loses_and_doubles_nothing(team, move):
    home, lines = move(), traffic(general=600)
    readers, died = team.folder / "readers", team.folder / "died"
    (team.folder / "dying.py").write_text(DYING.format(readers=str(readers), died=str(died)))
    team.log(lines + lines[::50]).set("traffic", transforms=["dying:once"])

    found = team.command("ingest", "--json").json

    assert died.exists()
    processes = set(readers.read_text().split())
    assert len(processes) >= 2 and str(os.getpid()) not in processes
    assert (found["records"], found["duplicates"], found["lines"]) == (600, 12, 612)
    assert_each_call_once(home, 600)


def test_processes_of_this_machine_read_the_same_shards(team, move, monkeypatch):
    home = move()
    monkeypatch.delenv("SWITCHGATE_DASK_ADDRESS")
    monkeypatch.setenv("SWITCHGATE_INGEST_PROCESSES", "2")

    team.log(traffic(general=300)).ingest()

    assert len(open_corpus(home, "support").parts) > 2
    assert_each_call_once(home, 300)


def test_two_ingests_that_meet_an_empty_database_store_each_call_once(team, move, prefect_url):
    home = move()
    file = team.log(traffic(general=300)).write()

    both = [start(prefect_url, "ingest", file, "--json") for _ in range(2)]

    said = [process.communicate() for process in both]
    assert [process.returncode for process in both] == [0, 0], said
    assert [json.loads(out)["lines"] for out, _ in said] == [300, 300]
    assert_each_call_once(home, 300)


def test_two_overlapping_audits_do_no_harm(team, move, prefect_url):
    home = move()
    assert team.log(traffic(general=200)).command("audit", "--json").json["findings"] == []
    team.log(traffic(general=400, refunds=100))

    # Both read the new lines, and then wait here to store them.
    with home.session() as session:
        session.exec(text("UPDATE monitor SET revision = revision"))
        both = [start(prefect_url, "audit", team.write(), "--json") for _ in range(2)]
        until(lambda: waiting_for_a_lock(home) == 2, "both audits to end their ingest")

    said = [process.communicate() for process in both]
    assert [process.returncode for process in both] == [0, 0], said
    first, second = (json.loads(out) for out, _ in said)
    assert first == second
    assert (first["number"], first["trend"][-1]["records"]) == (2, 300)
    assert ["refunds" in finding["message"] for finding in first["findings"]] == [True]
    assert "refunds" in UPath(first["report"]).read_text()
    assert_each_call_once(home, 500)


def test_two_runs_cannot_both_take_the_last_of_the_allowance(team, cli, move, prefect_url):
    home = move()
    team.set("budget", monthly_prompts=59).ingest()

    # Both find room in the allowance, and then wait here to take it.
    with home.session() as session:
        session.exec(text("UPDATE monitor SET approvals = approvals"))
        both = [start(prefect_url, "run", team.file, "--json") for _ in range(2)]
        until(lambda: waiting_for_a_lock(home) == 2, "both Runs to reach the gate")

    said = {json.loads(out := one.communicate()[0])["status"]: out for one in both}
    assert sorted(process.returncode for process in both) == [0, 3]
    assert json.loads(said["refused"])["refusals"][0]["code"] == "plan_allowance"
    assert len(team.host.bodies(CANDIDATE)) == 30
    (run,) = cli("runs", "--json").json
    assert {name.split("/")[0] for name in objects(home.artifact("runs"))} == {run["run_id"]}


def test_a_killed_run_goes_on_elsewhere_under_its_ceiling_and_is_purged(
    team, cli, move, prefect_url
):
    home = move()
    reached, release = hold_from(team.host, 30)
    first = start(prefect_url, "run", team.set("run", concurrency=2).write())
    assert reached.wait(180)
    assert "is being run by" in cli("resume", "latest").err
    first.kill()
    first.communicate()
    release.set()
    run = team.stored()
    assert objects(run.path("text/spool"))

    # Of a process on another machine, only the end of its lease tells that it is dead.
    with home.session() as session:
        session.get_one(RunRow, run.id).lease_owner = "elsewhere 1 1.00 0"
    with home.session() as session:
        session.get_one(RunRow, run.id).lease_until = now() + timedelta(hours=1)
    assert "is being run by elsewhere" in cli("resume", "latest").err
    with home.session() as session:
        session.get_one(RunRow, run.id).lease_until = now()

    ceiling = cli("show", "latest", "--json").json["spend"]["usd"] + 0.001
    assert cli("resume", "latest", "--ceiling", ceiling).code == 4
    assert team.host.bill <= ceiling
    assert cli("resume", "latest", "--ceiling", 25, "--json").json["status"] == "completed"
    assert 60 <= len(team.host.bodies(CONTROL, CANDIDATE)) <= 62
    assert not objects(run.path("text/spool"))

    assert objects(run.path("text")) and objects(home.artifact("reports"))
    assert cli("purge", "latest").code == 0
    assert objects(run.path("text")) == objects(home.artifact("reports")) == []
    assert cli("show", "latest", "--json").json["candidates"][0]["verdict"]


def test_zero_retention_leaves_no_answer_in_the_bucket(team, move):
    move()
    team.set("", zero_retention=True).decide()

    assert objects(team.stored().path("text")) == ["prompts.parquet"]


def test_postgres_refuses_to_change_a_review(team, cli, move):
    home = move()
    team.decide()
    assert cli("review", "export", "latest", "sheet.csv").code == 0
    Path("verdicts.csv").write_text("item,verdict\n" + first_item("sheet.csv") + ",A=B\n")
    imported = cli("review", "import", "latest", "verdicts.csv", "--by", "Ann")
    assert imported.code == 0, imported.err

    changes = "UPDATE review SET verdict = 'A>B'", "DELETE FROM review", "TRUNCATE review"
    for change in (*changes, "DELETE FROM act"):
        with pytest.raises(IntegrityError, match="append-only"), home.session() as session:
            session.exec(text(change))
    with home.session() as session:
        assert session.exec(text("SELECT verdict FROM review")).all() == [("A=B",)]


def first_item(sheet):
    return Path(sheet).read_text().splitlines()[1].partition(",")[0].strip('"')


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("SWITCHGATE_DATABASE_URL", "//team", "//nobody", "PostgreSQL cannot be used"),
        ("SWITCHGATE_ARTIFACTS_URL", BUCKET, "mistyped", 'There is no bucket "mistyped"'),
        ("AWS_ACCESS_KEY_ID", "team", "nobody", "S3 cannot be used"),
        ("SWITCHGATE_DASK_ADDRESS", "tcp", "tpc", "SWITCHGATE_DASK_ADDRESS is wrong"),
        ("SWITCHGATE_DASK_ADDRESS", r"\d+$", "{unused_port}", "No Dask worker can be reached"),
    ],
)
def test_a_wrong_setting_is_named(team, move, prefect_url, name, old, new, said):
    move()
    wrong = {name: re.sub(old, new.format(unused_port=free_port()), os.environ[name])}
    wrong["DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT"] = "2s"

    process = start(prefect_url, "ingest", team.log(traffic(general=200)).write(), **wrong)

    told = "".join(process.communicate())
    assert (process.returncode, said in told) == (2, True), told
    assert PASSWORD not in told and "Traceback" not in told


def test_a_person_is_erased_from_the_bucket_and_the_database(team, move):
    home, lines = move(), traffic(general=60)
    for line in lines[:3]:
        line["request"]["user"] = "ann"
        line["request"]["messages"][-1]["content"] += " Zebulon owes me money."
    team.log(lines).set("run", sample_size=60).decide()

    def holders():
        root = home.artifact()
        return [name for name in objects(root) if "Zebulon" in unpacked(root / name)]

    assert len(holders()) >= 3
    erased = team.command("erase", "--user", "ann", "--json").json

    assert (erased["records"], erased["runs"], holders()) == (3, [team.stored().id], [])
    assert team.command("ingest", "--reingest", "--json").json["records"] == 57
