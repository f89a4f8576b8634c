"""Runs in which both sides are scored against the known answer."""

import json
import shlex

import pytest

from tests.agents.agent import calling
from tests.decisions.helpers import bases, notices
from tests.extractors.helpers import by_number, line, reports
from tests.team import CANDIDATE, CONTROL, JUDGES, error, number_in

LABELS = ("refund", "delivery", "login")


def label(number, is_wrong=False):
    return LABELS[(number + is_wrong) % 3]


@pytest.fixture
def labeller(team):
    team.log([line(number, truth=label(number)) for number in range(30)])
    team.host.script(CONTROL, by_number(label))
    team.host.script(CANDIDATE, by_number(label))
    return team.set("traffic", truth_field="metadata.expected")


def test_outcomes_accuracies_and_confusion_follow_the_known_answer(labeller):
    labeller.log([line(n, truth=label(n) if n < 30 else " ") for n in range(40)])
    labeller.host.script(CONTROL, by_number(lambda n: label(n, n in (0, 1, 3))))
    labeller.host.script(CANDIDATE, by_number(lambda n: label(n, n % 3 == 0 and n > 0)))
    labeller.host.fail(CANDIDATE, error(400), when=lambda body: number_in(body) == 29)

    result = labeller.run().json

    assert bases(labeller) == {
        ("level", "identical"): 19,
        ("loss", "known_answer"): 8,
        ("win", "known_answer"): 2,
        ("loss", "failed_call"): 1,
    }
    known = result["candidates"][0]["known_answers"]
    # Clopper and Pearson's interval for 27 of 30.
    expected = {"estimate": 0.9, "lower": 0.7347, "upper": 0.9789}
    assert known["control"] == pytest.approx(expected, abs=1e-4)
    assert known["candidate"]["estimate"] == pytest.approx(20 / 30)
    assert known["confusion"][0] == {
        "label": "refund",
        "pairs": 10,
        "control": {"right": 8, "instead": {"delivery": 2}},
        "candidate": {"right": 1, "instead": {"delivery": 9}},
    }
    assert result["coverage"]["without_truth"] == 10
    for report in reports(labeller):
        assert "big is right on 90% (73.5% to 97.9%)" in report
        assert "delivery (9)" in report
        assert "10 records without a known answer" in report
    assert labeller.host.bodies(*JUDGES) == []


@pytest.mark.parametrize(
    ("path", "held"),
    [
        ("request.metadata.expected", lambda truth: {"metadata": {"expected": truth}}),
        ("request.gold", lambda truth: {"gold": truth}),
        ("request.extra_body.gold", lambda truth: {"extra_body": {"gold": truth}}),
    ],
)
def test_no_model_is_sent_a_known_answer_that_the_request_holds(labeller, path, held):
    labeller.log([line(number, seed=3, **held(f"canary{number}")) for number in range(30)])
    labeller.host.script(CONTROL, by_number(lambda number: f"canary{number}"))

    small = labeller.set("traffic", truth_field=path).decide()

    assert (small["pairs"]["loss"], small["known_answers"]["confusion"]) == (30, [])
    assert all(body["seed"] == 3 for body in labeller.host.bodies())
    assert "canary" not in json.dumps([labeller.host.bodies(), small])


def test_fields_are_scored_against_the_known_answer_and_not_each_other(labeller):
    labeller.log([line(number, truth={"sum": 10, "id": number}) for number in range(30)])
    labeller.host.script(CONTROL, by_number(lambda n: {"sum": 10.8, "id": n, "why": "So."}))
    labeller.host.script(CANDIDATE, by_number(lambda n: {"sum": 11.6 if n % 2 else 9.2, "id": n}))

    small = labeller.set("contract", fields={"sum": {"tolerance": 1}, "why": "ignore"}).decide()

    assert bases(labeller) == {("loss", "known_answer"): 15, ("level", "known_answer"): 15}
    worst = small["fields"]["listed"][0]
    assert (worst["name"], worst["control_wrong"], worst["candidate_wrong"]) == ("sum", 0, 15)
    assert "sum (15)" in small["reasons"][-1]


@pytest.mark.parametrize("design", ["fixed", "sequential"])
def test_known_answers_in_another_form_give_no_switch(labeller, design):
    labeller.log([line(number, truth=number % 3) for number in range(80)])

    small = labeller.set("run", sample_size=80).decide("--design", design)

    assert (small["gates"]["overall"]["status"], small["verdict"]) == ("pass", "inconclusive")
    assert "known answer to no prompt" in small["reasons"][0]
    assert "truth_field" in small["next_step"]


def test_a_control_that_is_mostly_wrong_is_warned_of(labeller):
    labeller.host.script(CONTROL, by_number(lambda n: label(n, n > 5)))

    assert "right on only 20%" in notices(labeller.decide())["control_often_wrong"]


def test_accuracy_is_weighted_back_to_the_traffic(labeller):
    kinds = ["rare"] * 30 + ["general"] * 270
    labeller.log([line(n, truth=label(n), category=kind) for n, kind in enumerate(kinds)])
    labeller.host.script(CANDIDATE, by_number(lambda n: label(n, n < 30)))
    labeller.set("categories.rare", label="rare").set("contract", critical=["rare"])

    small = labeller.set("run", sample_size=45).decide()

    assert small["pairs"]["loss"] > 15
    assert small["known_answers"]["candidate"]["estimate"] == pytest.approx(0.9)


def test_a_wrong_path_is_refused_by_name_and_a_new_one_needs_a_reingest(labeller):
    labeller.set("traffic", truth_field="metadata.expcted")

    (refusal, *_) = labeller.plan().json["refusals"]
    assert '30 records have no known answer at "metadata.expcted"' in refusal["message"]

    labeller.set("traffic", truth_field="metadata.expected")
    assert labeller.plan().json["refusals"][0]["code"] == "reingest_required"
    labeller.command("ingest", "--reingest")
    assert labeller.plan().json["status"] == "ready"


def test_known_answers_change_the_question(labeller):
    labeller.host.script(CONTROL, by_number(lambda n: label(n, n < 12)))
    labeller.set("contract", compare="exact").set("traffic", truth_field=None)
    assert labeller.decide()["verdict"] == "hold"

    labeller.set("traffic", truth_field="metadata.expected").command("ingest", "--reingest")
    small = labeller.decide()

    assert (small["verdict"], small["repeat"]) == ("switch", False)
    assert 'truth_field changed from unset to "metadata.' in notices(small)["held_before"]


@pytest.mark.parametrize("contract", [{"compare": "judges"}, {"fields": {"why": "judge"}}])
def test_judges_cannot_be_asked_for_beside_known_answers(labeller, contract):
    result = labeller.set("contract", **contract).command("plan")

    assert (result.code, "asks for judges" in result.err) == (2, True)


def test_a_pilot_with_known_answers_advises_the_net_measure(labeller):
    labeller.log([line(n, label(n, n < 4), truth=label(n)) for n in range(30)])
    labeller.host.script(CONTROL, by_number(lambda n: label(n, n > 25)))

    pilot = labeller.command("pilot", "--json", "--control-mode", "observed").json

    assert pilot["candidates"][0]["pilot"]["measure"] == "net"


def test_a_search_moves_the_category_in_which_the_candidate_is_right(labeller):
    kinds = ["easy"] * 200 + ["hard"] * 100
    labeller.log([line(n, truth=label(n), category=kind) for n, kind in enumerate(kinds)])
    labeller.host.script(CANDIDATE, by_number(lambda n: label(n, n >= 200)))
    whole = labeller.set("run", sample_size=70).decide()

    found = labeller.cli(*shlex.split(whole["next_step"].split("`")[1])[1:], "--json").json

    assert found["proposal"] == {"default": "big", "categories": {"easy": "small"}}
    (route,) = found["run"]["candidates"]
    assert (route["verdict"], route["known_answers"]["candidate"]["estimate"]) == ("switch", 1)


def test_a_task_is_lost_by_one_wrong_step_and_drawn_only_if_all_are_known(labeller):
    steps = [line(n, truth=label(n) if n != 92 else None) for n in range(93)]
    labeller.log([one | {"trace_id": f"task-{n // 3}"} for n, one in enumerate(steps)])
    labeller.host.script(CANDIDATE, by_number(lambda n: label(n, n % 6 == 1)))

    result = labeller.set("contract", unit="task").run().json

    (small,), coverage = result["candidates"], result["coverage"]
    assert (small["pairs"]["loss"], small["pairs"]["level"]) == (15, 15)
    assert small["known_answers"]["candidate"]["estimate"] == pytest.approx(5 / 6)
    assert (coverage["without_truth"], coverage["stranded"]) == (1, 2)


def test_an_extension_under_zero_retention_keeps_every_pair_in_the_accuracies(labeller):
    labeller.log([line(n, truth=label(n)) for n in range(120)]).set("", zero_retention=True)
    labeller.host.script(CANDIDATE, by_number(lambda n: label(n, n % 10 == 0)))
    assert labeller.decide("--design", "sequential")["verdict"] == "inconclusive"

    (small,) = labeller.cli("extend", "latest", "--sample-size", 120, "--json").json["candidates"]

    pairs = small["pairs"]
    assert pairs["loss"] + pairs["level"] > 30
    right = pairs["level"] / (pairs["loss"] + pairs["level"])
    assert small["known_answers"]["candidate"]["estimate"] == pytest.approx(right)
    assert small["known_answers"]["confusion"] == []


def test_the_known_arguments_to_another_tool_are_wrong(team):
    team.log([line(number, truth={"order": number}) for number in range(30)])
    team.set("traffic", truth_field="metadata.expected")
    team.host.script(CONTROL, lambda body: calling("refund", order=number_in(body)))
    team.host.script(CANDIDATE, lambda body: calling("delete_account", order=number_in(body)))

    assert team.decide()["verdict"] == "hold"
