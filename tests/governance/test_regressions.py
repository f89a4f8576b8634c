import json
from collections import Counter
from pathlib import Path

import pytest

from tests.governance.steward import failures, stored_anywhere, write_lines
from tests.team import CANDIDATE, CONTROL, answering, error, fact, question_in


@pytest.fixture
def suite(team):
    team.set("regression", file="suite.jsonl")
    return lambda lines: write_lines("suite.jsonl", lines)


def failing(**times):
    """A model that gets known failure N wrong the first so many times, given as rN."""
    asked = Counter()

    def wrong(question):
        asked[question] += 1
        name = "r" + question.removeprefix("Known failure ").rstrip("?")
        return asked[question] <= times.get(name, 0)

    # On the sample it answers as the control does, which leaves the judges only the suite.
    known, others = answering("Sure, it is", wrong), answering("Certainly:")
    return lambda body: (known if "Known failure" in question_in(body) else others)(body)


def replays(host, model, number):
    return sum(question_in(one) == f"Known failure {number}?" for one in host.bodies(model))


def warnings(plan):
    return [one["code"] for one in plan.json["warnings"] if one["code"] != "no_pilot"]


def test_three_lost_replays_are_a_regression_outside_the_rates(suite, team, host):
    suite([])
    bare = team.plan().json["estimate"]
    suite(failures(3))
    host.script(CANDIDATE, failing(r1=2, r2=3))
    team.add_candidate("other", failing(r0=2))
    team.set("contract", allowed_loss=0.2)

    result = team.run().json
    small, other = result["candidates"]

    assert (small["verdict"], other["verdict"]) == ("hold", "switch")
    assert small["regressions"] == {"examples": 3, "regressed": ["r2"], "unresolved": []}
    assert small["gates"]["regressions"] == {
        "estimate": 1,
        "lower": 1,
        "upper": 1,
        "limit": 0,
        "status": "fail",
    }
    assert small["pairs"] == {"loss": 0, "level": 30, "win": 0, "unresolved": 0}
    assert "1 (r2) regressed" in small["reasons"][0]
    assert [replays(host, CANDIDATE, one) for one in range(3)] == [1, 3, 3]
    assert [replays(host, CONTROL, one) for one in range(3)] == [3, 3, 3]
    assert result["spend"]["usd"] == pytest.approx(host.bill)
    # Each example may take three replays of two answers and six judgments.
    assert team.plan("--candidate", "small").json["estimate"]["calls"] == bare["calls"] + 3 * 3 * 8

    # Editing the file, or taking it out of the Monitor, drops nothing.
    suite([failures(3)[0], failures(1, start=9)[0] | {"id": "r2"}])
    assert (team.plan().json["suite_examples"], "suite_dropped" in warnings(team.plan())) == (
        4,
        True,
    )
    del team.settings["regression"]
    assert team.plan().json["suite_examples"] == 3


def test_the_allowance_at_its_edge_and_what_unresolved_examples_leave_open(suite, team, host):
    suite(failures(3))
    team.set("policy", allowed_regressions=1).set("contract", allowed_loss=0.2)
    host.script(CANDIDATE, failing(r0=3))
    team.add_candidate("twice", failing(r0=3, r1=3))
    usual = failing(r0=3)
    team.add_candidate(
        "wordy", lambda body: usual(body) + " and so on" * 3000 * ("failure 1" in question_in(body))
    )

    small, twice, wordy = team.run().json["candidates"]

    assert [one["verdict"] for one in (small, twice, wordy)] == ["switch", "hold", "inconclusive"]
    assert wordy["regressions"]["unresolved"] == ["r1"]
    assert "max_output_tokens" in wordy["next_step"]


def test_an_observed_control_is_asked_afresh_and_else_the_recorded_answer_counts(suite, team, host):
    recorded = {"answer": f"Once it was {fact('Known failure 1?')}."}
    suite([failures(3)[0], failures(3)[1] | recorded, failures(3)[2]])
    team.set("run", control_mode="observed")
    team.set("", report_text=False)
    host.script(CANDIDATE, failing(r0=3, r1=3, r2=3))
    host.fail(CONTROL, error(400), lambda body: question_in(body)[-2:] in ("1?", "2?"))

    found = team.decide()["regressions"]

    assert (found["regressed"], found["unresolved"]) == (["r0", "r1"], ["r2"])
    assert "Known failure" not in team.stored().report_path().read_text()
    team.set("models.big", api_key_env="UNSET_KEY")
    assert [one["code"] for one in team.plan().json["refusals"]] == ["missing_key"]
    team.set("regression", against="recorded")
    assert [one["figures"] for one in team.plan().json["refusals"]] == [{"examples": ["r0", "r2"]}]


@pytest.mark.prefect
def test_a_pause_in_the_suite_buys_nothing_twice_and_zero_retention_holds(suite, team, host):
    suite([one | {"answer": "A recorded answer."} for one in failures(4)])
    team.set("", zero_retention=True).set("run", concurrency=1)
    host.fail(
        CANDIDATE, error(429, code="insufficient_quota"), lambda body: "failure 3" in str(body)
    )
    assert team.run().code == 4
    host.mend()

    resumed = team.cli("resume", "latest", "--json").json

    assert resumed["candidates"][0]["verdict"] == "switch"
    assert [replays(host, CONTROL, one) for one in range(4)] == [1, 1, 1, 1]
    assert len(host.bodies(CONTROL)) == 34
    assert [stored_anywhere(one) for one in ("Sure, it", "A recorded", "is right")] == [[], [], []]
    team.cli("purge", "latest")
    assert stored_anywhere("Known failure") == ["governance"]
    assert team.cli("report", "latest").code == 0


def test_lost_pairs_become_examples(steward, team, host):
    team.set("regression", file="suite.jsonl")
    assert "does not exist" in steward.is_refused("plan")
    steward.does("regression add")
    host.script(CANDIDATE, answering("Certainly:", wrong=lambda question: "1" in question))
    lost = team.decide()["pairs"]["loss"]
    assert "did not lose pair 99" in steward.is_refused(
        "regression add", "--run", "latest", "--pair", 99
    )

    added = steward.does("regression add", "--run", "latest", "--failure-category", "Ones")

    lines = [json.loads(line) for line in Path("suite.jsonl").read_text().splitlines()]
    assert added["added"] == len(lines) == lost > 0
    assert all(
        "1" in question_in(one) and fact(question_in(one)) in one["answer"]["content"]
        for one in lines
    )
    assert steward.does("regression add", "--run", "latest")["added"] == 0
    assert [one["failure_category"] for one in steward.does("regression list")["examples"]] == [
        "ones"
    ] * lost


@pytest.mark.parametrize(("count", "codes"), [(4, ["incident_uncovered"]), (5, []), (6, [])])
def test_an_incident_blocks_runs_until_it_has_five_examples(steward, team, count, codes):
    steward.does("incident add", "Wrong Refund", "--note", "A refund was promised.")
    added = [*failures(count, "wrong refund"), *failures(1, "wrong refund"), *failures(5, start=10)]

    steward.does("regression add", write_lines("more.jsonl", added))

    assert [one["code"] for one in team.plan().json["refusals"]] == codes
    assert steward.due("incident_uncovered") == ["wrong refund"] * len(codes)
    assert team.plan("--pilot").json["status"] == "ready"


def test_a_fault_in_the_file_refuses_runs_and_hides_no_act(steward, suite):
    Path(suite(failures(1))).write_text("{not json")

    told = steward.does("incident add", "leak", "--note", "Seen today.")

    assert [one["code"] for one in told["findings"]] == ["incident_uncovered", "suite_unreadable"]
    assert "suite.jsonl:1: This is no JSON object" in steward.is_refused("plan")


def test_a_withdrawn_incident_stays_on_the_record(steward):
    assert steward.does("incident add", "a typo", "--note", "Oops.")["incident"] == 1
    assert "no incident 2" in steward.is_refused("incident withdraw", 2, "--note", "No.")

    steward.does("incident withdraw", 1, "--note", "A slip of the pen.")

    assert [one["status"] for one in steward.does("incident list")["incidents"]] == ["withdrawn"]
    assert steward.findings() == []


@pytest.mark.parametrize(
    ("size", "codes"), [(19, ["suite_small"]), (20, []), (50, []), (51, ["suite_large"])]
)
def test_a_suite_of_another_size_is_told_and_goes_on(suite, team, size, codes):
    suite(failures(size))
    team.set("budget", run_ceiling_usd=100)

    plan = team.plan()

    assert (plan.json["status"], warnings(plan)) == ("ready", codes)


def test_an_erased_example_loses_its_text_and_stays_in_the_record(steward, suite, team):
    Path(suite(failures(2))).write_text("\n".join(map(json.dumps, failures(2))))
    steward.does("regression add", write_lines("more.jsonl", failures(1, start=2)))
    assert len(Path("suite.jsonl").read_text().splitlines()) == 3

    left = steward.does("regression erase", "r1", "--note", "The user asked for it.")

    assert [one["id"] for one in left["examples"]] == ["r0", "r2"]
    assert "suite_erased" in [one["code"] for one in left["findings"]]
    assert stored_anywhere("Known failure 1") == []
    assert "The user asked for it." in team.command("record", "--markdown").out
