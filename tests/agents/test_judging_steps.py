"""What judges are told of a step, and what becomes of tool results that are too long for them."""

import json

from switchgate.sandbox.judges import shown_in
from switchgate.schemas.base import digest
from switchgate.schemas.prompt import Prompt
from switchgate.schemas.snapshot import JudgePrompt
from switchgate.tasks.engine.prompt import comparison, judge_prompt
from tests.agents.agent import TOOLS, agent, as_agent, calling, place_of, tasks
from tests.team import CANDIDATE, JUDGES, number_in

ASKED = [{"role": "user", "content": "Cancel it."}]


def told(prompt, *answers, version=None):
    return comparison(version or judge_prompt(None), prompt, *answers).messages[0]["content"]


def test_only_a_pair_with_tools_gets_the_words_on_steps():
    plain, said = (
        told(Prompt(ASKED), {"content": "a"}, {"content": "b"}),
        "needless change of state",
    )

    assert said not in plain
    assert said in told(Prompt(ASKED, TOOLS), {"content": "a"}, {"content": "b"})
    assert said in told(Prompt(ASKED), {"content": "a"}, calling("cancel"))
    released = JudgePrompt(version=2, instructions=plain)
    assert told(Prompt(ASKED, TOOLS), {}, {}, version=released) == plain
    assert judge_prompt(None).identity == digest({"version": 2, "instructions": plain})


def test_long_tool_results_are_shortened_for_a_judge_alone_and_the_plan_says_so(team):
    def judge(request):
        shown, order = shown_in(request), f'"order": {number_in(request)}'
        verdict = ["B>>A", "A=B", "A>>B"][1 + (order in shown.answer_a) - (order in shown.answer_b)]
        return json.dumps({"reason": "By the order.", "verdict": verdict})

    as_agent(team, tasks(30, steps=3, result="start " + "row " * 8000 + "end"))
    team.host.script(CANDIDATE, lambda request: agent()(request) | {"content": "One moment."})
    for name in JUDGES:
        team.host.script(name, judge)
        team.set(f"models.{name[:2]}", context_tokens=4000)
    team.set("contract", compare=None)

    warned = {one["code"]: one["message"] for one in team.plan().json["warnings"]}
    small = team.decide()

    assert "60 of 90 conversations" in warned["results_shortened"] and "too_long" not in warned
    assert (small["verdict"], small["steps"]["level"]) == ("switch", 90)
    to_judges = [body["messages"][1]["content"] for body in team.host.bodies(*JUDGES)]
    shortened = [one for one in to_judges if "are left out here" in one]
    assert len(shortened) >= 180 and all(
        "start row" in one and "row end" in one for one in shortened
    )
    assert "left out" not in json.dumps(team.host.bodies(CANDIDATE))
    sent = [*map(place_of, team.host.bodies("big-2026"))]
    assert all((task, step - 1) in sent[:at] for at, (task, step) in enumerate(sent) if step)
