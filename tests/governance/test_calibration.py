import json
from pathlib import Path

import pytest

from tests.governance.steward import gold_pairs, stored_anywhere, write_lines
from tests.team import error

SMALL = gold_pairs(4, tricks=1)


def refusals(result):
    assert result.code == 3, result.out + result.err
    return [one["code"] for one in result.json["refusals"]]


def passed(result):
    assert result.code == 0, result.out + result.err
    return {one["name"]: one["passed"] for one in result.json["judges"]}


def test_each_threshold_at_its_edge_and_on_both_sides(steward, team, host):
    # Of 50 calls, the first 10 are adversarial.
    steward.teaches_judges(
        j1=[0, *range(10, 18)], j2=[0, 1, *range(10, 18)], j3=[0, 1, *range(10, 19)], j4=[0, 1, 2]
    )

    result = steward.calibrates(gold_pairs(20, tricks=5), "--gate", "--by", "evaluation-lead")

    judges = result.json["judges"]
    assert [(one["overall"], one["adversarial"], one["passed"]) for one in judges] == [
        *((0.82, 0.9, True), (0.8, 0.8, True), (0.78, 0.8, False), (0.94, 0.7, False))
    ]
    assert (result.code, result.json["missed"]["j4"]) == (10, ["g0", "g1"])
    # Clopper and Pearson's interval for 20 of 25: the two orders of a pair count as one.
    interval = judges[1]["intervals"]["overall"]
    assert (interval["lower"], interval["upper"]) == pytest.approx((0.593, 0.9317), abs=1e-4)
    assert result.json["spend"]["usd"] == pytest.approx(host.bill)
    assert team.cli("runs", "--json").json == []
    assert team.cli("show", result.json["run_id"], "--json").json == result.json
    refused = team.plan()
    assert refusals(refused) == ["panel_unseatable"]
    assert "j3, j4" in refused.json["refusals"][0]["message"]


def test_ties_and_unreadable_replies(steward, host):
    host.script("j1-2026", lambda request: json.dumps({"verdict": "A=B"}))
    host.script("j2-2026", lambda request: "They are equal.")
    pairs = [pair | {"better": "Tie "} for pair in SMALL]

    ties, prose = steward.calibrates(pairs, "--judge", "j1", "--judge", "j2").json["judges"]

    assert (ties["overall"], prose["overall"], prose["unreadable"]) == (1, 0, 10)


@pytest.mark.parametrize(("ordinary", "is_ready"), [(17, True), (18, True), (19, False)])
def test_a_tenth_of_the_set_is_adversarial(steward, host, ordinary, is_ready):
    result = steward.calibrates(gold_pairs(ordinary, tricks=2), "--plan")

    assert (result.json["status"] == "ready", host.received) == (is_ready, [])


def test_the_gate_gives_every_reason_before_any_call(steward, team, host):
    team.set("policy", failure_categories=["Tricks", "made-up policy"])
    team.set("models.j1", input_price=None, output_price=None).set(
        "models.j2", api_key_env="UNSET_KEY"
    )
    team.set("budget", run_ceiling_usd=0.01)
    steward.does("incident add", "wrong refund", "--note", "Seen in production.")

    result = steward.calibrates(SMALL)

    assert refusals(result) == [
        *(
            "calibration_set",
            "calibration_set",
            "missing_key",
            "unknown_price",
            "generation_ceiling",
        )
    ]
    assert host.received == []


@pytest.mark.prefect
def test_the_flow_itself_is_gated(steward, team, host):
    from switchgate.flows.calibrate import calibrate_flow
    from switchgate.schemas.errors import RunRefused

    team.set("budget", run_ceiling_usd=0.01)
    with pytest.raises(RunRefused, match="generation_ceiling"):
        calibrate_flow(str(team.write()), write_lines("gold.jsonl", SMALL), "evaluation-lead")
    assert host.received == []


def test_the_adversarial_threshold_is_never_the_lower(steward, team):
    team.set("policy", judge_agreement=0.9, adversarial_agreement=0.89)
    assert "Raise it to 0.9" in steward.is_refused("record")
    team.set("policy", adversarial_agreement=0.9)
    steward.does("record")


@pytest.mark.prefect
def test_a_paused_calibration_buys_no_call_twice(steward, team, host):
    steward.teaches_judges()
    team.set("", zero_retention=True).set("run", judges=["j1"], concurrency=1)
    budget = 4
    host.fail(
        "j1-2026", error(429, code="insufficient_quota"), lambda _: len(host.charges) >= budget
    )

    paused = steward.calibrates(SMALL)
    assert (paused.code, paused.json["status"], paused.json["judges"]) == (4, "paused", [])
    assert steward.due("calibration_paused") == [paused.json["run_id"]]
    budget = 7
    assert steward.calibrates(SMALL).json["run_id"] == paused.json["run_id"]
    host.mend()
    resumed = team.cli("resume", "latest", "--ceiling", 30, "--json")

    assert (passed(resumed), len(host.charges)) == ({"j1": True}, 10)
    assert [one["usd"] for one in resumed.json["spend"]["ceilings"]] == [25, 30]
    assert (stored_anywhere("Flawed."), stored_anywhere("Seen.")) == ([], [])
    assert steward.findings() == []


def test_a_failed_judge_has_no_seat_until_it_passes_what_it_failed(steward, team):
    def panel():
        return team.plan().json["panels"]["small"]

    steward.teaches_judges(j1=[0, 1])
    assert passed(steward.calibrates(SMALL, "--judge", "j1")) == {"j1": False}
    assert panel() == ["j2", "j3", "j4"]
    team.set("run", judges=["j1", "j2", "j3"]).command("freeze")
    assert "Unseated by a failed calibration" in team.plan().json["refusals"][0]["message"]
    blocking = [one for one in team.audit().json["findings"] if one["severity"] == "blocking"]
    assert [(one["code"], one["subject"]) for one in blocking] == [("panel_unseatable", "small")]
    # Neither another name nor another setting makes it another judge.
    team.settings["models"]["renamed"] = team.entry("j1-2026") | {"parameters": {"temperature": 0}}
    team.set("run", judges=["renamed", "j2", "j3", "j4"]).command("freeze")
    assert panel() == ["j2", "j3", "j4"]

    steward.teaches_judges()
    easier = [
        SMALL[0] | {"failure_category": None},
        SMALL[1] | {"failure_category": "tricks"},
        *SMALL[2:],
    ]
    (still,) = steward.calibrates(easier, "--judge", "renamed").json["judges"]
    assert (still["overall"], still["passed"]) == (1, False)
    assert '"g0"' in still["reasons"][0]
    assert passed(steward.calibrates(SMALL[::-1], "--judge", "renamed")) == {"renamed": True}
    assert panel() == ["renamed", "j2", "j3"]


def test_what_makes_a_pass_lapse(steward, team, host):
    def lapsed(table, **keys):
        before = json.dumps(team.settings)
        team.set(table, **keys)
        found = steward.due("judge_lapsed")
        team.settings = json.loads(before)
        return found

    team.set("policy", require_calibration=True)
    assert refusals(team.plan()) == ["calibration_required"] * 3
    steward.teaches_judges(j2=[2])
    steward.calibrates(SMALL, "--judge", "j2", "--judge", "j3", "--judge", "j4")
    assert team.plan().json["panels"] == {"small": ["j2", "j3", "j4"]}
    Path("criteria.txt").write_text("Prices must be exact.")
    calls = len(host.received)

    assert lapsed("models.j3", input_price=9.0) == []
    assert lapsed("models.j3", model="j3-2027") == ["j3"]
    assert lapsed("models.j3", parameters={"temperature": 1}) == ["j3"]
    assert lapsed("contract", rubric_file="criteria.txt") == ["j2", "j3", "j4"]
    team.set("contract", rubric_file="gone.txt")
    assert [one.code for one in steward.findings()] == ["governance_unreadable"]
    team.set("contract", rubric_file=None)
    assert lapsed("policy", judge_agreement=0.95, adversarial_agreement=0.95) == ["j2"]
    steward.does("incident add", "tricks", "--note", "A known kind.")
    assert steward.due("judge_lapsed") == []
    steward.does("incident add", "wrong refund", "--note", "A new kind.")
    assert steward.due("judge_lapsed") == ["j2", "j3", "j4"]
    assert "calibration_required" in refusals(team.plan())
    assert len(host.received) == calls


def test_reviews_lapse_a_lenient_panel_and_a_failure_blocks_its_switch(steward, team):
    from switchgate.schemas.review import Review
    from switchgate.store.reviews import add_reviews

    def review(lost):
        verdicts = ["A>>B"] * lost + ["A=B"] * (20 - lost)
        said = [
            Review(reviewer="reader", draw=draw, candidate="small", control_first=True, verdict=one)
            for draw, one in enumerate(verdicts)
        ]
        add_reviews(team.stored(), said)
        return steward.due("judge_lapsed")

    steward.teaches_judges()
    steward.calibrates(SMALL)
    assert team.decide()["verdict"] == "switch"

    assert (review(2), review(3), review(4)) == ([], [], ["j1", "j2", "j3"])
    steward.teaches_judges(j1=range(10), j4=range(10))
    steward.calibrates(SMALL)
    assert {one.subject: one.severity for one in steward.findings()} == {
        "j1": "blocking",
        "j4": "warning",
    }
    frozen = team.cli("show", "latest", "--json").json["governance"]["judges"]
    assert {one["status"] for one in frozen} == {"passed"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"better": "first"}, '"better" must be'),
        ({"a": None}, '"a" must be'),
        ({"messages": "Hello"}, 'It needs "messages"'),
        (
            {
                "messages": [
                    {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "x"}}]}
                ]
            },
            "media",
        ),
        ({"id": "G0"}, "stands on line 1 too"),
        (SMALL[1] | {"id": "copy"}, "The same pair stands on line 2"),
        ({"failure_category": ["a"]}, "must be a name"),
    ],
)
def test_a_wrong_line_is_named(steward, change, cause):
    result = steward.calibrates([*SMALL[:2], SMALL[2] | change, *SMALL[3:]])

    assert result.code == 2
    assert result.json["message"].startswith("gold.jsonl:3: ")
    assert cause in result.json["message"]


def test_a_set_as_people_save_it_is_the_same_set(steward):
    clean = steward.calibrates(SMALL, "--plan").json
    shouted = [{name.upper(): value or "" for name, value in pair.items()} for pair in SMALL]
    Path("gold.jsonl").write_bytes("\r\n\r\n".join(map(json.dumps, shouted)).encode("utf-8-sig"))

    assert steward.does("calibrate", "gold.jsonl", "--plan") == clean
