"""A whole Run, as its host sees it."""

import json
from collections import Counter

import pytest

from switchgate.sandbox.judges import shown_in
from switchgate.schemas.rows import Judgment
from tests.team import CANDIDATE, CONTROL, JUDGES, answering, logged, number_in, traffic


@pytest.mark.prefect
def test_an_equal_cheaper_candidate_may_switch(team):
    result = team.run("--gate")

    (small,) = result.json["candidates"]
    assert (result.code, result.json["status"], small["verdict"]) == (0, "completed", "switch")
    assert small["pairs"] == {"loss": 0, "level": 30, "win": 0, "unresolved": 0}
    assert small["panel"] == ["j1", "j2", "j3"]
    assert small["gates"]["overall"]["upper"] == pytest.approx(0.095034, abs=1e-6)
    assert small["gates"]["savings"]["estimate"] == pytest.approx(0.9, abs=0.01)
    assert result.json["sample"] == {"size": 30, "strata": {"general": 30}}
    assert result.json["reviews"] == {"count": 0, "agreement": None}


def test_a_rare_critical_failure_holds_a_candidate_that_is_fine_on_average(team):
    team.log(traffic(general=1500, refunds=35)).set("run", sample_size=150)
    team.set("categories.refunds", label="refunds").set("contract", critical=["refunds"])
    team.host.script(CANDIDATE, answering("Sure:", wrong=lambda question: "refunds" in question))

    result = team.run("--gate")

    gates = result.json["candidates"][0]["gates"]
    assert result.json["sample"]["strata"] == {"refunds": 30, "general": 120}
    assert (gates["overall"]["status"], gates["critical"]["refunds"]["status"]) == ("pass", "fail")
    assert gates["overall"]["estimate"] == pytest.approx(35 / 1535)
    assert (result.code, result.json["candidates"][0]["verdict"]) == (10, "hold")


def test_replay_sends_what_was_logged_and_adds_only_a_cap(sockets, team):
    call = {"id": "a b", "type": "function", "function": {"name": "find", "arguments": "{ }"}}
    tools = [{"type": "function", "function": {"name": "find", "parameters": {"type": "object"}}}]
    lines = [
        logged(
            number,
            messages=[
                {"role": "system", "content": "Greet {{name}}, {% raw %} and ${user} {0}.\r\n"},
                {"role": "user", "content": [{"type": "text", "text": " ünï 😀 "}], "name": "ann"},
                {"role": "assistant", "content": None, "tool_calls": [call]},
                {"role": "tool", "tool_call_id": "a b", "content": '{"found":  1}'},
                {"role": "user", "content": f"Question {number}, {{{{name}}}}?"},
            ],
            tools=tools,
            **({"temperature": 0.3, "stop": ["END"], "top_k": 4} if number % 2 else {}),
        )
        for number in range(30)
    ]
    team.log(lines).decide()

    for model in (CONTROL, CANDIDATE):
        expected = [line["request"] | {"model": model, "max_tokens": 4096} for line in lines]
        assert sorted(team.host.bodies(model), key=number_in) == expected


def test_no_judge_request_names_a_model_or_its_maker(team):
    team.decide()

    assert team.host.bodies(*JUDGES)
    for body in team.host.bodies(*JUDGES):
        shown = json.dumps(body | {"model": None}).lower()
        names = ("big", "small", "2026", "maker", "control", "candidate")
        assert [name for name in names if name in shown] == []


def test_a_judge_that_sees_a_difference_is_asked_in_both_orders(team):
    team.host.script(CANDIDATE, answering("Sure:", wrong=lambda question: True))

    assert team.decide()["pairs"]["loss"] == 30

    shown = [shown_in(body) for body in team.host.bodies("j1-2026")]
    firsts = Counter(one.answer_a == "Sure: nonsense." for one in shown if "Sure: nonsense." in one)
    assert firsts == {True: 30, False: 30}


def test_the_first_order_is_drawn_for_each_pair(team):
    team.decide()

    orders = Counter(one.control_first for one in team.stored().rows(Judgment) if one.candidate)
    assert min(orders[True], orders[False]) >= 15


def test_observed_control_uses_the_logged_answers_and_never_calls_the_control(team):
    result = team.run("--control-mode", "observed").json

    assert (result["control_mode"], result["candidates"][0]["verdict"]) == ("observed", "switch")
    assert team.host.bodies(CONTROL) == []
    assert sum("Logged: fact-" in json.dumps(body) for body in team.host.bodies("j1-2026")) >= 30


def test_reported_spend_equals_the_hosts_own_bill(team):
    team.add_candidate("other", answering("Well:", wrong=lambda question: "1" in question))

    spend = team.run().json["spend"]

    assert spend["usd"] == pytest.approx(team.host.bill, rel=1e-9)
    assert spend["calls"] == len(team.host.received)


def test_many_calls_are_in_flight_and_never_more_than_allowed(sockets, team):
    team.set("run", concurrency=12).host.delay = 0.1

    team.decide()

    assert team.host.most_in_flight == 12


def test_show_runs_and_report_tell_the_stored_run(team, cli):
    first, second = team.run().json, team.run().json

    assert cli("show", first["run_id"], "--json").json == first
    assert cli("show", "latest", "--json").json == second
    assert [one["run_id"] for one in cli("runs", "--json").json] == [
        second["run_id"],
        first["run_id"],
    ]
    assert "SWITCH  small in place of big" in cli("show", first["run_id"][:6]).out
    team.stored().report_path().unlink()
    assert cli("report", "latest").out.strip() == second["report"]
    assert "Switch" in team.stored().report_path().read_text()


@pytest.mark.parametrize(("compare", "work"), [("judges", "judging"), ("exact", "comparing")])
def test_progress_names_the_work_that_is_done(team, compare, work):
    said = team.set("contract", compare=compare).run().err.splitlines()

    assert said[1:] == [f"Replaying and {work}..."]
