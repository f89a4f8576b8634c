import sqlite3
from pathlib import Path

import pytest

from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.benchmark import Change
from switchgate.tasks.governance.journal import open_journal
from tests.governance.steward import examples, failures, stored_anywhere, write_lines
from tests.shortcuts import unjudged
from tests.team import logged

REVIEW = ("benchmark review", "golden", "--note", "Still fit.")


@pytest.fixture
def kept(steward):
    steward.team.ingest()
    steward.imports(examples(general=30))
    return steward


def test_a_team_that_uses_none_of_it_sees_none(steward, team):
    result = unjudged(team).run()

    said = [result.out, team.plan().out, team.cli("report", "latest", "--markdown").out]
    page = team.stored().report_path().read_text()
    for word in ("governance", "calibrat", "Regression", "safeguard", "drift"):
        assert [text for text in (*said, page) if word in text] == []
    assert steward.findings(days=1000) == []


def test_due_dates(kept):
    assert kept.findings(days=91) == []
    assert [one.code for one in kept.findings(days=92)] == ["alignment_due"]
    assert kept.due("benchmark_review_due", 364) == []
    assert kept.due("benchmark_review_due", 365) == ["golden: age"]
    kept.team.set("policy", review_days=30)
    assert kept.due("benchmark_review_due", 30) == ["golden: age"]


@pytest.mark.parametrize("of", ["model", "product"])
@pytest.mark.parametrize("answer", [REVIEW, ("benchmark refresh", "golden")])
def test_a_recorded_change_calls_for_a_review(kept, of, answer):
    kept.does("benchmark change", of, "--note", "It is new.")
    assert kept.due("benchmark_review_due") == [f"golden: {of}"]

    kept.does(*answer)

    assert kept.due("benchmark_review_due") == []


def test_a_gap_that_opens_is_found_and_its_review_outlasts_the_top_up(kept):
    kept.team.log([logged(at, "billing") for at in range(100, 120)], "later.jsonl").ingest()
    assert [(one.code, one.severity) for one in kept.findings()] == [
        *(("benchmark_gap", "blocking"), ("benchmark_review_due", "warning"))
    ]
    kept.does(*REVIEW)
    assert kept.due("benchmark_review_due") == ["golden: alignment"]

    kept.does("benchmark top-up", "golden")

    assert [(one.code, one.subject) for one in kept.findings()] == [
        ("benchmark_review_due", "golden: alignment")
    ]
    kept.does(*REVIEW)
    assert kept.findings() == []


def test_the_findings_read_no_benchmark_and_outlast_a_lost_suite(kept, host):
    kept.does("regression add", write_lines("more.jsonl", failures(2)))
    before = kept.findings(days=400)
    for folder in ("benchmarks", "suite"):
        Path(".switchgate/governance/support", folder).rename(folder)

    after = [one for one in kept.findings(days=400) if one.code != "suite_unreadable"]
    assert (len(before), after, host.received) == (3, before, [])
    assert kept.due("suite_unreadable") == [""]
    assert "changed or removed" in kept.is_refused("plan")


def test_every_act_is_signed_and_stays(steward, home, monkeypatch):
    monkeypatch.setenv("LOGNAME", "on-call")
    steward.does("incident add", "leak", "--note", "It said: my card is 4242.")
    steward.does("benchmark change", "model", "--note", "New.", "--by", " Model  owner ")
    journal = open_journal(home, "support")

    assert [act.by for act in journal.acts] == ["on-call", "Model owner"]
    assert journal.acts[0].at <= journal.acts[1].at
    assert stored_anywhere("my card") == ["governance"]
    with sqlite3.connect(".switchgate/switchgate.db") as database:
        for change in ("UPDATE act SET acted_by = 'x'", "DELETE FROM act"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                database.execute(change)
    journal.add(Change(by="first", of="model"))
    with pytest.raises(InputError, match="Another command"):
        journal.add(Change(by="second", of="model"))
