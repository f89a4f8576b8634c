import shutil
from pathlib import Path

from tests.governance.steward import gold_pairs, stored_anywhere
from tests.shortcuts import unjudged

SOUND = gold_pairs(4, tricks=1)
SWAPPED = [pair | {"better": "ab"[pair["better"] == "a"]} for pair in SOUND]
WHY = "The gold answers were <b>swapped</b>."


def sits(steward, pairs):
    """Returns the calibration's id, and whether the judge passed it."""
    result = steward.calibrates(pairs, "--judge", "j1").json
    return result["run_id"], result["judges"][0]["passed"]


def withdraws(steward, run_id):
    """Returns where the first judge stands then."""
    told = steward.does("calibrate withdraw", run_id, "--note", WHY, "--by", "evaluation-lead")
    return told["judges"][0]["status"]


def test_wrong_gold_answers_are_withdrawn_in_the_open(steward, team):
    steward.teaches_judges()
    wrong, corrected = (steward.calibrates(one).json["run_id"] for one in (SWAPPED, SOUND))
    dead_ends = [
        team.plan().json["refusals"][0]["message"],
        steward.calibrates(SOUND, "--plan").json["warnings"][0]["message"],
        steward.findings()[0].message,
        " ".join(team.cli("show", corrected).out.split()),
    ]
    for said in dead_ends:
        assert "switchgate calibrate withdraw" in said and f"{wrong} --note" in said

    assert withdraws(steward, wrong[:8]) == "passed"

    assert unjudged(team).decide()["verdict"] == "switch"
    report = Path(team.cli("report", "latest", "--json").json["report"]).read_text()
    record = Path(steward.does("record")["html"]).read_text()
    summary = team.cli("report", "latest", "--markdown").out
    for page in (report, record, summary):
        assert f"Calibration {wrong}, which j1, j2, j3, j4 failed, was withdrawn on" in page
        assert "by evaluation-lead" in page
    assert "&lt;b&gt;swapped" in report and "&lt;b&gt;swapped" in record
    assert ("swapped" in summary, stored_anywhere(WHY)) == (False, ["governance"])
    assert "counts for nothing" in " ".join(team.cli("show", wrong).out.split())


def test_a_withdrawal_needs_a_calibration_and_a_note_and_marks_the_judge(steward, team):
    assert "no completed" in steward.is_refused("calibrate withdraw", "abc", "--note", WHY)
    steward.teaches_judges()
    wrong, _ = sits(steward, SWAPPED)
    assert wrong in steward.is_refused("calibrate withdraw", "xyz", "--note", WHY)
    assert "--note" in steward.is_refused("calibrate withdraw", wrong)
    assert "Say what" in steward.is_refused("calibrate withdraw", wrong, "--note", " ")

    assert "uncalibrated" in team.command("calibrate withdraw", wrong, "--note", WHY).out

    assert "already" in steward.is_refused("calibrate withdraw", wrong, "--note", WHY)
    assert "judge_uncalibrated" in [one["code"] for one in team.plan().json["warnings"]]


def test_a_withdrawn_pass_clears_nothing_and_no_easier_one_stands_in(steward):
    steward.teaches_judges(j1=[0, 1])
    sits(steward, SOUND)
    steward.teaches_judges()
    clearing, _ = sits(steward, SOUND)
    easier = [SOUND[1] | {"failure_category": "tricks"}, *SOUND[2:]]
    assert sits(steward, easier)[1]

    assert withdraws(steward, clearing) == "failed"


def test_a_later_failure_owes_nothing_of_a_withdrawn_one(steward):
    steward.teaches_judges()
    wrong, _ = sits(steward, SWAPPED)
    steward.teaches_judges(j1=[0, 1])
    sits(steward, SOUND)

    assert withdraws(steward, wrong) == "failed"
    steward.teaches_judges()
    assert sits(steward, SOUND)[1]


def test_a_failure_outlives_its_files_and_can_still_be_cleared(steward):
    steward.teaches_judges(j1=[2, 3, 4, 5])
    failed, _ = sits(steward, SOUND)
    shutil.rmtree(f".switchgate/runs/{failed}")

    assert not sits(steward, gold_pairs(9, tricks=1))[1]
    steward.teaches_judges()
    assert sits(steward, gold_pairs(9, tricks=1))[1]
