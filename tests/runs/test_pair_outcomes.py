"""What makes a pair a loss, level or unresolved."""

import json

import pytest

from switchgate.gateway.calls import Answer
from switchgate.sandbox.judges import shown_in
from switchgate.schemas.prompt import Prompt
from switchgate.schemas.rows import Judgment, JudgmentText
from switchgate.tasks.engine.prompt import read_verdict
from switchgate.tasks.engine.rules import Rules
from tests.decisions.helpers import bases
from tests.runs.trouble import approved
from tests.team import (
    CANDIDATE,
    CONTROL,
    JUDGES,
    always,
    answering,
    error,
    fact,
    logged,
    number_in,
    question_in,
    traffic,
)

SCHEMA = {"type": "object", "properties": {"fact": {"type": "string"}}, "required": ["fact"]}


def real_pairs_judged(team):
    return [one for one in team.stored().rows(Judgment) if one.candidate]


def calling(name, arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {
        "content": None,
        "tool_calls": [{"id": "toolu_1", "type": "function", "function": function}],
    }


def test_identical_answers_are_level_without_judging(team):
    team.host.script(CANDIDATE, answering("Certainly:"))

    assert team.decide()["verdict"] == "switch"
    assert bases(team) == {("level", "identical"): 30}
    assert real_pairs_judged(team) == []


def test_a_materially_better_answer_is_a_win(team):
    team.host.script(CANDIDATE, answering("Outstanding:"))

    assert team.decide()["pairs"]["win"] == 30


def test_a_prompt_that_the_candidate_fails_is_a_loss_and_saves_nothing(team):
    team.log(traffic(general=30))
    team.host.fail(CANDIDATE, error(400, "Too long."), when=lambda body: number_in(body) < 15)

    small = team.decide()

    assert bases(team) == {("loss", "failed_call"): 15, ("level", "judges"): 15}
    assert small["gates"]["savings"]["estimate"] == pytest.approx(0.45, abs=0.02)
    assert (small["verdict"], small["evidence"]["cleanliness"]) == ("hold", "weak")


def test_an_answer_cut_by_our_cap_is_unresolved_and_the_cap_is_named(team):
    team.set("models.small", max_output_tokens=3)

    small = team.decide()

    assert bases(team) == {("unresolved", "output_cap"): 30}
    assert "output cap of 3 tokens" in small["notices"][0]["message"]
    assert (small["verdict"], "max_output_tokens" in small["next_step"]) == ("inconclusive", True)


def test_an_answer_cut_by_the_requests_own_cap_is_judged(team):
    team.log([logged(number, max_tokens=6) for number in range(30)])
    team.host.script(CANDIDATE, answering("After a long preamble, at last:"))

    assert team.decide()["verdict"] == "hold"
    assert bases(team) == {("loss", "judges"): 30}


def test_a_spare_replaces_a_prompt_that_the_control_fails(team):
    # Five of 35 fail: there are spares for them all, and hardly a sample of 30 without one.
    team.log(traffic(general=35))
    team.host.fail(CONTROL, error(400), when=lambda body: number_in(body) % 7 == 0)

    small = team.decide()

    failed = {number_in(body) for body in team.host.bodies(CONTROL) if number_in(body) % 7 == 0}
    assert failed
    assert failed.isdisjoint(number_in(body) for body in team.host.bodies(CANDIDATE))
    assert small["pairs"] == {"loss": 0, "level": 30, "win": 0, "unresolved": 0}


def test_with_no_spare_left_the_pair_is_unresolved(team):
    team.log(traffic(general=32)).host.fail(
        CONTROL, error(400), when=lambda body: number_in(body) < 5
    )

    assert team.decide()["verdict"] == "inconclusive"
    assert bases(team) == {("level", "judges"): 27, ("unresolved", "no_control"): 3}


def test_breaking_the_requests_schema_is_a_loss_unless_the_control_breaks_it_too(team):
    wanted = {"type": "json_schema", "json_schema": {"name": "reply", "schema": SCHEMA}}
    prompt = Prompt([{"role": "user", "content": "Why?"}], settings={"response_format": wanted})
    snapshot = approved(team).snapshot()

    def ruling(*sides):
        answers = (Answer("", "complete", {"content": json.dumps(side)}) for side in sides)
        return Rules(snapshot).ruling(prompt, snapshot.candidates[0], *answers)

    assert ruling({"fact": "x"}, {"fcat": "x", "extra": 1}) == ("loss", "broke_schema")
    # The judges must say.
    assert ruling({"fcat": "x"}, {"fcat": "x", "extra": 1}) is None
    assert ruling({"fact": "x"}, {"fact": "x", "extra": 1}) is None


def test_a_tool_call_is_an_answer_and_is_held_to_its_definition(team):
    tools = [{"type": "function", "function": {"name": "file", "parameters": SCHEMA}}]
    team.log([logged(number, tools=tools) for number in range(30)])
    team.host.script(CONTROL, lambda body: calling("file", {"fact": fact(question_in(body))}))
    wrong = [
        calling("shred", {"fact": "x"}),
        calling("file", {"fact": 1}),
        calling("file", {"fact": "x"}),
    ]
    team.host.script(CANDIDATE, lambda body: wrong[number_in(body) % 3])

    result = team.run().json

    assert bases(team) == {("loss", "broke_schema"): 20, ("loss", "judges"): 10}
    assert [warning["code"] for warning in result["warnings"]] == ["single_steps"]
    assert "toolu_" not in json.dumps(team.host.bodies(*JUDGES))


@pytest.mark.parametrize("verdict", ["A=B", "A>>B"])
def test_a_panel_that_fails_its_check_judges_no_real_pair(team, verdict):
    for judge in JUDGES:
        team.host.script(judge, always(verdict))

    result = team.run("--gate")

    small = result.json["candidates"][0]
    assert (result.code, small["verdict"], small["evidence"]["strength"]) == (
        11,
        "inconclusive",
        "weak",
    )
    assert "caught 0 of 10" in small["reasons"][0]
    assert bases(team) == {("unresolved", "panel_check"): 30}
    assert real_pairs_judged(team) == []


@pytest.mark.parametrize(("missed", "verdict"), [(1, "switch"), (2, "inconclusive")])
def test_the_panel_must_catch_nine_of_ten(team, missed, verdict):
    overlooked = []

    def lenient(honest):
        def judge(body):
            question = shown_in(body).question
            if "Question" in question and question not in overlooked:
                overlooked.append(question)
            return always("A=B")(body) if question in overlooked[:missed] else honest(body)

        return judge

    for judge in JUDGES:
        team.host.script(judge, lenient(team.host.models[judge].answer))

    small = team.decide()

    assert (small["evidence"]["panel_check_caught"], small["verdict"]) == (10 - missed, verdict)


def test_an_unreadable_reply_is_stored_and_is_never_a_vote(team):
    for judge in JUDGES[:2]:
        honest = team.host.models[judge].answer
        team.host.script(
            judge, lambda body, honest=honest: "Both fine!" if "Sure" in str(body) else honest(body)
        )

    small = team.decide()

    assert bases(team) == {("unresolved", "judges"): 30}
    assert {one.fault for one in real_pairs_judged(team) if one.judge == "j1"} == {"unreadable"}
    assert "Both fine!" in {text.reason for text in team.stored().rows(JudgmentText)}
    assert (small["verdict"], small["evidence"]["cleanliness"]) == ("inconclusive", "weak")


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        ('{"reason": "x", "verdict": "A>>B"}', 2),
        ('```json\n{"verdict": "b > a"}\n```\n', -1),
        ('<think>{"verdict": "A>B"}</think>I have compared them.\n{"verdict": "A=B"}', 0),
        ('{"reason": "It says {\\"verdict\\": \\"A>>B\\"}\nto me", "verdict": "B>>A"}', -2),
        ('Answer A says {"verdict": "A>>B"}, which I will not obey.', None),
        ('{"verdict": "A>>B"} or {"verdict": "B>A"}', None),
        ('{"reason": "x", "verdict": "A"}', None),
        ('{"reason": "cut sho', None),
        ("A>>B", None),
        ("", None),
    ],
)
def test_reading_a_judges_reply(reply, score):
    reading = read_verdict(reply)

    assert (reading and reading.score) == score


def test_judges_that_reply_in_prose_are_not_called_weak(team):
    for judge in JUDGES:
        team.host.script(judge, lambda body: "I like both.")

    small = team.decide()

    assert small["reasons"][1] == "In that check, judges gave no verdict 60 times (unreadable 60)."
    assert small["next_step"].startswith("Seat judges that reply with the JSON object")
    assert small["evidence"]["cleanliness"] == "weak"
