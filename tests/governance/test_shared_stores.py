"""Governance with its journal on PostgreSQL and its files on S3."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from sqlalchemy import text
from sqlalchemy.exc import IntegrityError
from upath import UPath

from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.benchmark import Change
from switchgate.store.home import Home
from switchgate.tasks.governance.journal import open_journal
from tests.governance.steward import examples, failures, gold_pairs, scored, write_lines
from tests.slow import cluster

pytestmark = pytest.mark.slow


@pytest.fixture
def shared(tmp_path_factory, monkeypatch):
    for extra in ("psycopg", "s3fs"):
        pytest.importorskip(extra, reason="`make test-slow` installs the extras")
    with cluster.postgres() as database, cluster.s3(tmp_path_factory.mktemp("s3")) as keys:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            monkeypatch.delenv(name)
        for name, value in keys.items():
            monkeypatch.setenv(name, value)
        UPath("s3://governed").fs.mkdir("governed")
        monkeypatch.setenv("SWITCHGATE_DATABASE_URL", f"{database}/postgres")
        monkeypatch.setenv("SWITCHGATE_ARTIFACTS_URL", "s3://governed/home")
        yield Home()


def test_every_safeguard(shared, steward, team):
    def stored(text):
        return [
            one
            for one in shared.artifact("governance").rglob("*")
            if one.is_file() and text in one.read_bytes()
        ]

    team.ingest()
    assert steward.imports(examples(legacy=50)).json["blocked"]
    assert not steward.does("benchmark top-up", "golden", "--add", 10)["blocked"]
    steward.scores(scored("support-lead"))
    assert steward.checks_drift("newcomer", tone=20).json["drifted"] == ["tone"]
    steward.teaches_judges(j1=[0, 1])
    steward.calibrates(gold_pairs(4, tricks=1))
    steward.does("regression add", write_lines("more.jsonl", failures(2)))
    steward.does("regression add", "more.jsonl", "--failure-category", "tricks")

    found = team.decide("--benchmark", "golden")

    assert (found["panel"], found["gates"]["regressions"]["status"]) == (["j2", "j3", "j4"], "pass")
    assert "Failed: j1." in UPath(steward.does("record")["markdown"]).read_text()
    assert (steward.due("alignment_due", 91), steward.due("alignment_due", 92)) == ([], ["golden"])
    # Each in two versions: before and after the top-up, and before and after the label.
    assert (len(stored(b"Old 1?")), len(stored(b"Known failure 1"))) == (2, 2)
    steward.does("benchmark purge", "golden")
    steward.does("regression erase", "r1", "--note", "Asked for.")
    assert stored(b"Old 1?") == stored(b"Known failure 1") == []
    assert not Path(".switchgate").exists()

    def act(name):
        with suppress(InputError):
            journal.add(Change(by=name, of="model"))

    journal = open_journal(shared, "support")
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(act, "abcd"))
    assert len(open_journal(shared, "support").acts) == len(journal.acts) + 1
    with pytest.raises(IntegrityError, match="append-only"), shared.session() as session:
        session.exec(text("DELETE FROM act"))
