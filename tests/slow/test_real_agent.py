"""A real agent's log: GPT-4o on tau-bench's airline tasks. Candidates and judges are simulated."""

import gzip
import json
import re
from collections import defaultdict

import pytest

from switchgate.schemas.base import digest
from switchgate.tasks.engine.prompt import spoken
from tests.public_data import public_data
from tests.team import CANDIDATE, CONTROL, JUDGES

pytestmark = pytest.mark.slow
DATA = public_data("tau-airline")
CHANGES = [
    *("book_reservation", "cancel_reservation", "send_certificate"),
    *(f"update_reservation_{what}" for what in ("baggages", "flights", "passengers")),
]


def steps():
    with gzip.open(DATA / "tasks.jsonl.gz", "rt") as file:
        for number, task in enumerate(map(json.loads, file)):
            for at, message in enumerate(task["messages"]):
                if message["role"] == "assistant":
                    yield number, task["messages"][:at], message


def history(messages):
    return digest([spoken(one) for one in messages])


def spoilt(answer):
    """With another id in the first argument of a call that changes something."""
    (call,) = answer["tool_calls"]
    given = json.loads(call["function"]["arguments"])
    wrong = given | {next(key for key in given if key.endswith("_id")): "ZZ9999"}
    function = call["function"] | {"arguments": json.dumps(wrong)}
    return answer | {"tool_calls": [call | {"function": function}]}


@pytest.fixture
def airline(team):
    tools, lines, answers = json.loads((DATA / "tools.json").read_text()), [], {}
    sound = defaultdict(set)
    for task, messages, answer in steps():
        request = {"model": CONTROL, "messages": messages, "tools": tools}
        response = {"model": CONTROL, "choices": [{"message": answer}]}
        lines.append({"trace_id": f"task-{task}", "request": request, "response": response})
        answers.setdefault(history(messages), answer)
        sound[spoken(messages[-1]).strip()].add(spoken(answer).strip())

    def judge(request):
        """It knows what the agent answered to each last turn."""
        plain = re.sub(r"\[\w+\] TOOL CALL \d+:", "Tool call:", request["messages"][-1]["content"])
        *_, last, first, second, _ = (one.strip() for one in re.split(r"=== .+ ===\n", plain))
        score = (first in sound[last]) - (second in sound[last])
        return json.dumps({"reason": "By the log.", "verdict": ["A=B", "A>>B", "B>>A"][score]})

    def copy(request, spoils):
        answer = answers[history(request["messages"])]
        changes = any(one["function"]["name"] in CHANGES for one in answer.get("tool_calls") or [])
        return (
            spoilt(answer) if spoils and changes and history(request["messages"]) < "8" else answer
        )

    assert len(lines) == 2454
    for name in JUDGES:
        team.host.script(name, judge)
    team.host.script(CANDIDATE, lambda request: copy(request, spoils=True))
    team.add_candidate("faithful", lambda request: copy(request, spoils=False))
    team.set("run", control_mode="observed").set("budget", run_ceiling_usd=500)
    return team.log(lines).set("traffic", category_field=None)


def test_by_task_a_copy_that_spoils_half_of_the_changes_holds(airline):
    result = airline.set("contract", unit="task").run("--sample-size", 60).json

    spoiling, faithful = result["candidates"]
    assert (spoiling["verdict"], faithful["verdict"]) == ("hold", "switch")
    assert {one["tool"] for one in spoiling["tools"] if one["lost"]} <= set(CHANGES)


def test_by_call_it_holds_with_those_tools_as_a_critical_category(airline):
    airline.set("categories.changes", tools=CHANGES).set("contract", critical=["changes"])

    spoiling, faithful = airline.run("--sample-size", 200).json["candidates"]

    assert (spoiling["verdict"], faithful["verdict"]) == ("hold", "switch")
    assert spoiling["gates"]["critical"]["changes"]["status"] == "fail"


def test_by_call_alone_it_is_not_held_and_gets_the_warning(airline):
    spoiling = airline.decide("--sample-size", 150, "--candidate", "small")

    (warning,) = [one for one in spoiling["notices"] if one["code"] == "lost_in_traces"]
    assert spoiling["verdict"] != "hold"
    assert 'unit = "task"' in warning["message"]
