"""Ways around a safeguard, each of which must stay closed."""

from pathlib import Path

import pytest

from switchgate.gateway.running import running
from switchgate.schemas.errors import RunRefused
from switchgate.schemas.governance.regression import Enrolment
from switchgate.store.home import Home
from switchgate.tasks.decide.decision import decide_run
from switchgate.tasks.governance.journal import open_journal
from switchgate.tasks.replay.replays import replay_sample
from tests.governance.steward import (
    LONG,
    examples,
    failures,
    gold_pairs,
    stored_anywhere,
    write_lines,
    write_sheet,
)
from tests.shortcuts import unjudged
from tests.team import CANDIDATE, error, traffic

SET = gold_pairs(3, trap=2)
NO_MONEY = error(402, "insufficient credit", code="insufficient_quota")


def calibrated(steward, pairs=SET, wrong=()):
    steward.teaches_judges(j1=wrong)
    return steward.calibrates(pairs, "--judge", "j1").json["judges"][0]


def is_seated(team):
    team.command("freeze")
    return "j1" in team.plan().json["panels"]["small"]


def said(result):
    return " ".join((result.out + result.err).split())


def test_a_paused_run_does_not_outlive_its_governance(steward, team, host):
    def refusal():
        calls, result = len(host.received), team.cli("resume", run.id)
        assert (result.code, len(host.received)) == (3, calls)
        assert "Start a new Run" in said(result)
        assert "nothing was spent" not in said(result)
        return said(result)

    host.fail(CANDIDATE, NO_MONEY)
    assert team.run().code == 4
    run = team.stored()
    host.mend()

    steward.does("incident add", "leak", "--note", "Seen today.")
    assert 'Incident 1 names "leak"' in refusal()
    steward.does("incident withdraw", 1, "--note", "A mistake.")
    with running(run):
        pass
    calibrated(steward, wrong=range(10))
    assert "j1 has a seat, and has since failed" in refusal()
    steward.does("regression add", write_lines("more.jsonl", failures(1)))
    assert "(r0) that this Run lacks" in refusal()
    for going_on in (decide_run, replay_sample):
        with pytest.raises(RunRefused, match="run_outdated"):
            going_on(run)
    with pytest.raises(RunRefused, match="run_outdated"), running(run):
        pass


def test_only_adding_replaces_a_stored_answer(steward, team):
    def answering(answer):
        write_lines("suite.jsonl", [failures(1)[0] | {"answer": answer}])

    team.set("regression", file="suite.jsonl")
    answering("The first.")
    stored = steward.does("regression add")["examples"]
    answering("The second.")

    assert "suite_edited" in [one["code"] for one in team.plan().json["warnings"]]
    assert steward.does("regression add")["examples"] == stored
    assert steward.does("regression add", "suite.jsonl")["examples"] != stored
    assert steward.due("suite_edited") == []
    act = open_journal(Home(), team.settings["name"]).of(Enrolment)[-1]
    assert "replacing the answer of 1 example (r0)" in act.source
    assert stored_anywhere("The first.") == ["governance"]

    team.set("", zero_retention=True)
    assert "Zero retention keeps no answer" in said(team.command("regression add"))
    assert stored_anywhere("The first.") == stored_anywhere("The second.") == []


def test_relabelling_covers_no_incident(steward, team):
    team.set("regression", file="suite.jsonl")
    steward.does("regression add", write_lines("old.jsonl", failures(5, "old")))
    steward.does("incident add", "bad", "--note", "Seen today.")

    same = write_lines("same.jsonl", failures(5))
    result = team.command("regression add", same, "--failure-category", "bad")
    write_lines("suite.jsonl", failures(5, "bad"))

    assert "under another failure category, which is kept" in said(result)
    assert (steward.due("incident_uncovered"), steward.due("suite_edited")) == (["bad"], [""])


def test_labelling_old_examples_covers_no_incident(steward, team):
    def adds(count, category, start):
        lines = write_lines("more.jsonl", failures(count, category, start))
        return [one["examples"] for one in steward.does("regression add", lines)["incidents"]]

    adds(6, None, 0)
    adds(1, "bad", 0)
    steward.does("incident add", "bad", "--note", "Seen today.")

    assert adds(6, "bad", 0) == [1]
    (refusal,) = team.plan().json["refusals"]
    assert "1 example of it, beside 5 that got this label only afterwards" in refusal["message"]
    steward.does("regression erase", "r1", "--note", "To add it again.")
    steward.does("incident withdraw", 1, "--note", "To record it again.")
    steward.does("incident add", "bad", "--note", "Seen today.")
    assert adds(6, "bad", 0) == [1, 1]
    # These are new, so it does no harm that their label was forgotten at first.
    assert (adds(4, None, 10), adds(4, "bad", 10)) == ([1, 1], [5, 5])
    assert steward.due("incident_uncovered") == []


def test_no_setting_or_alias_gives_a_seat_back(steward, team):
    assert calibrated(steward)["passed"]
    team.set("models.j1", extra_body={"user": "x"}, aliases=["j1-latest"])
    assert not calibrated(steward, wrong=range(10))["passed"]
    steward.calibrates(SET, "--judge", "j4")

    for model, aliases in (
        ("j1-2026", []),
        ("j1", ["j1-2026"]),
        ("j1-latest", []),
        ("j1-2026", ["j4-2026"]),
    ):
        team.set("models.j1", extra_body=None, model=model, aliases=aliases)
        assert steward.due("judge_failed") == ["j1"]
    team.set("models.j1", aliases=[])
    assert not is_seated(team)


def test_padding_clears_no_judge(steward, team):
    blind, padded = range(2), gold_pairs(0, trap=1, easy=5)
    assert calibrated(steward, padded, blind)["passed"]
    assert steward.due("judge_weak") == ["j1"]
    assert not calibrated(steward, padded[:2], blind)["passed"]

    again = calibrated(steward, padded, blind)
    renamed = calibrated(steward, gold_pairs(0, easy=6), blind)

    assert again["reasons"] == ['It failed in "trap" before, and agrees on 0% there, under 80%.']
    assert 'no pair of "trap"' in renamed["reasons"][0]
    assert calibrated(steward, padded)["passed"]


def test_easy_pairs_in_the_failed_category_clear_no_judge(steward, team):
    blind, padded = range(2), gold_pairs(0, trap=10)
    failed = calibrated(steward, padded[:3], range(4))
    moved = [padded[0] | {"failure_category": "other"}, *padded[1:]]

    again = [calibrated(steward, pairs, blind) for pairs in (padded, moved)]

    assert [(one["adversarial"], one["passed"]) for one in again] == [(0.9, False)] * 2
    assert (failed["passed"], again[1]["reasons"]) == (False, again[0]["reasons"])
    assert again[0]["reasons"][-1].endswith("agrees on 66.7% there, under 80%.")
    assert not is_seated(team)
    # It need not be faultless, nor see again a pair that it got right: this is 5 of those 6 calls.
    assert calibrated(steward, moved[:2] + moved[3:], [2])["passed"]


def test_easy_ordinary_pairs_clear_no_judge(steward):
    assert not calibrated(steward, SET, range(4, 8))["passed"]

    again = calibrated(steward, gold_pairs(8, trap=2), range(4, 8))

    assert (again["overall"], again["reasons"][1:]) == (
        0.8,
        ["It agrees on 60% overall, under 80%."],
    )


def test_the_audit_reads_the_suites_file(steward, team):
    team.set("regression", file="suite.jsonl")
    assert steward.due("suite_unreadable") == [""]
    assert steward.calibrates(SET, "--plan").code == 0
    steward.does("incident add", "bad", "--note", "Seen today.")
    write_lines("suite.jsonl", failures(5, "bad"))
    assert steward.due("incident_uncovered") == []
    steward.does("regression add")
    Path("suite.jsonl").write_text("")
    assert steward.due("suite_dropped") == [""]


def test_a_switch_stays_in_doubt_when_its_failed_judge_leaves(steward, team):
    assert unjudged(team).decide()["verdict"] == "switch"
    calibrated(steward, wrong=range(10))
    team.set("run", judges=["j2", "j3", "j4"]).command("freeze")

    found = [(one.code, one.subject, one.severity) for one in steward.findings()]

    assert found == [("judge_failed", "j1", "blocking")]


def test_the_old_edition_runs_through_a_transition(steward, team):
    team.log(traffic(general=60, subs=40)).set("contract", compare="exact")
    team.ingest()
    steward.imports(examples(general=30))
    steward.does("benchmark refresh", "golden")

    (candidate,) = team.run("--benchmark", "golden@1").json["candidates"]

    assert candidate["notices"][0]["code"] == "old_edition"
    steward.does("benchmark refresh", "golden")
    (refusal,) = team.plan("--benchmark", "golden@1").json["refusals"]
    assert refusal["message"].endswith("Run on the newest version, golden@3.")


def test_a_repeated_calibration_takes_the_files_ceiling(steward, team, host):
    steward.teaches_judges()
    host.fail("j1-2026", NO_MONEY)
    assert steward.calibrates(SET, "--judge", "j1").code == 4
    host.mend()
    team.set("budget", run_ceiling_usd=2.0)

    result = steward.calibrates(SET, "--judge", "j1")

    assert [one["usd"] for one in result.json["spend"]["ceilings"]] == [25, 2]
    assert "is now the Monitor file's" in said(result)


def test_scores_that_all_miss_the_pass_mark_agree(cli):
    rows = [["q1", "ann", "tone", 2], ["q1", "bob", "tone", 3]]
    sheet = write_sheet("scores.csv", [LONG, *rows])

    result = cli("drift", sheet, "--fresh", "ann", "--agreement", "pass:4", "--json")

    assert (result.code, result.json["overall"]) == (0, 1)
    assert "none reaches the mark" in said(result)
