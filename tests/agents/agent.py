"""An agent's log: each task looks an order up a few times, and then cancels it."""

import json

from tests.team import CANDIDATE, CONTROL, number_in

TOOLS = [
    {"type": "function", "function": {"name": name, "parameters": {"type": "object"}}}
    for name in ("look_up", "cancel")
]


def calling(tool, **arguments):
    call = {"name": tool, "arguments": json.dumps(arguments)}
    return {"content": None, "tool_calls": [{"id": "c", "type": "function", "function": call}]}


def step_in(request):
    return sum(one["role"] == "tool" for one in request["messages"])


def place_of(request):
    return number_in(request), step_in(request)


def agent(spoils=lambda task: False):
    """It cancels once a result says that the order is ready. A spoilt task gets a wrong order."""

    def answer(request):
        task, step = place_of(request)
        if "ready" in (request["messages"][-1]["content"] or ""):
            return calling("cancel", order=-1 if spoils(task) else task)
        return calling("look_up", order=task, page=step)

    return answer


def task(number, steps=5, category="orders", result="not yet", **ids):
    messages, lines = [{"role": "user", "content": f"Question {number}: cancel my order."}], []
    for step in range(steps):
        request = {"model": CONTROL, "messages": list(messages), "tools": TOOLS}
        said = {"role": "assistant"} | agent()(request)
        said["tool_calls"][0]["id"] = f"c{step}"
        lines.append(
            {"id": f"call-{number}-{step}", "trace_id": f"trace-{number}", "request": request}
            | {"response": {"model": CONTROL, "choices": [{"message": said}]}}
            | {"metadata": {"category": category}, **ids}
        )
        content = "ready" if step == steps - 2 else result
        messages += [said, {"role": "tool", "tool_call_id": f"c{step}", "content": content}]
    return lines


def tasks(count, start=0, **options):
    return [line for number in range(start, start + count) for line in task(number, **options)]


def as_agent(team, lines):
    team.host.script(CANDIDATE, agent())
    team.host.models[CONTROL] = type(team.host.models[CONTROL])(agent(), 10.0, 30.0)
    return team.log(lines).set("contract", compare="json", unit="task")
