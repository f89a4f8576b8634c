"""One model's small calls, and what their replies show.

Tools and JSON are asked for apart, since many hosts take each but not both in one request.
"""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from switchgate.gateway.calls import Answer, Call, CallKey
from switchgate.gateway.gateway import Gateway
from switchgate.gateway.pauses import outside_a_run
from switchgate.providers.replies import Fault
from switchgate.providers.requests import ANSWER_CAP
from switchgate.providers.thinking import is_likely_to_think
from switchgate.schemas.checkup import Check, Role, Subject
from switchgate.schemas.errors import RunPaused
from switchgate.schemas.model import Model
from switchgate.schemas.prompt import Prompt, calls_of
from switchgate.schemas.snapshot import JudgePrompt
from switchgate.tasks.engine.panel import TRIAL, Panel
from switchgate.tasks.engine.rules import breaks_request

Checks = dict[Subject, Check]

OK = Check(status="ok")
# It bounds what a model that rambles, or a call that breaks off, can cost.
SMALL_CAP = 256
# The field's name is not in the question, so only a model that was given the schema can know it.
SCHEMA = {
    "type": "object",
    "properties": {"city_name": {"type": "string"}},
    "required": ["city_name"],
    "additionalProperties": False,
}
WEATHER = {"name": "get_weather", "description": "Today's weather in a city.", "parameters": SCHEMA}
FORMAT = {"type": "json_schema", "json_schema": {"name": "city", "schema": SCHEMA, "strict": True}}
PLAIN = Prompt([{"role": "user", "content": "Reply with the one word OK."}])
WITH_TOOL = Prompt(
    [{"role": "user", "content": "Use the tool to get today's weather in Oslo."}],
    tools=[{"type": "function", "function": WEATHER}],
)
WITH_SCHEMA = Prompt(
    [{"role": "user", "content": "Name the capital of Norway, in JSON."}],
    settings={"response_format": FORMAT},
)
# By a fault's kind: what it shows to work, and last what it shows not to.
SHOWN: dict[str, tuple[Subject, ...]] = {
    **dict.fromkeys(("unreachable", "timeout", "dropped", "garbled"), ("network",)),
    **dict.fromkeys(("bad_key", "no_quota", "rate_limited"), ("network", "key")),
    **dict.fromkeys(("other_model", "capped", "empty"), ("network", "key", "model")),
}
NO_USAGE = Check(
    status="warning",
    message="Its host reports no usage, so each call counts at the most that it could cost.",
)


async def examine(
    gateway: Gateway, model: Model, roles: Sequence[Role], told: JudgePrompt
) -> Checks:
    panel, only_judges = Panel(gateway, [model], told), roles == ["judge"]
    first = panel.call(TRIAL, model, True, 0) if only_judges else _call("plain", model, PLAIN)
    try:
        checks = await _first_call(gateway, first)
    except RunPaused as paused:
        return _before_any_answer(gateway.paused_for, _failed(paused))
    steps: dict[Subject, Callable[[], Awaitable[Check]]] = {}
    if not only_judges:
        steps = {"tools": partial(_tools, gateway, model), "json": partial(_json, gateway, model)}
    if "judge" in roles:
        steps["json"] = partial(_verdict, panel)
    for subject, step in steps.items():
        try:
            checks[subject] = await step()
        except RunPaused as paused:
            return checks | {subject if gateway.paused_for else "price": _failed(paused)}
    return checks


def _call(purpose: str, model: Model, prompt: Prompt) -> Call:
    """With the entry's parameters. Its system prompt could forbid the question, and stays out."""
    asked = Prompt(prompt.messages, prompt.tools, model.entry.parameters | prompt.settings)
    cap = ANSWER_CAP if is_likely_to_think(model, asked) else SMALL_CAP
    return Call(CallKey(purpose, model.name), model, asked, cap)


async def _first_call(gateway: Gateway, call: Call) -> Checks:
    await gateway.try_model(call.model, [call])
    answer = await gateway.call(call)
    named = f'It answers as "{answer.served}".' if answer.served else "Its replies name no model."
    checks: Checks = {"network": OK, "key": OK, "model": Check(status="ok", message=named)}
    return checks if answer.billed else checks | {"price": NO_USAGE}


def _before_any_answer(fault: Fault | None, failed: Check) -> Checks:
    """Without a fault of the host's, it was the bill that stopped the gateway."""
    *working, broken = SHOWN.get(fault.kind, ("network", "model")) if fault else ("price",)
    return dict.fromkeys(working, OK) | {broken: failed}


def _failed(paused: RunPaused) -> Check:
    return Check(status="failed", message=outside_a_run(paused.in_full()))


async def _tools(gateway: Gateway, model: Model) -> Check:
    answer = await gateway.call(_call("tools", model, WITH_TOOL))
    trouble = _trouble(answer, WITH_TOOL, "Its call does not fit the tool's schema.")
    if not trouble and not calls_of(answer.message or {}):
        trouble = "It was asked to call a tool, and did not."
    return _if_used(trouble, "tools", "a model or a server setting that supports tool calls")


async def _json(gateway: Gateway, model: Model) -> Check:
    answer = await gateway.call(_call("json", model, WITH_SCHEMA))
    trouble = _trouble(answer, WITH_SCHEMA, "Its answer does not fit the JSON schema asked for.")
    return _if_used(trouble, "response_format", "a model or a host that supports JSON schemas")


def _trouble(answer: Answer, prompt: Prompt, unfit: str) -> str | None:
    if answer.ending == "failed":
        return f"The call failed ({answer.detail})."
    if answer.ending != "complete":
        advice = "" if answer.cap == SMALL_CAP else " Check its max_output_tokens."
        return f"Its answer was cut at {answer.cap:,} tokens.{advice}"
    return unfit if breaks_request(prompt, answer.message or {}) else None


def _if_used(trouble: str | None, feature: str, remedy: str) -> Check:
    advice = f"If your traffic uses {feature}, it needs {remedy}."
    return Check(status="warning", message=f"{trouble} {advice}") if trouble else OK


async def _verdict(panel: Panel) -> Check:
    """The only JSON that is wanted of a judge, on a pair that any model should get right."""
    replies = await panel.poll(TRIAL)
    scores = [reply.judgment.score for reply in replies]
    if all(score is None for score in scores):
        why = replies[0].judgment.fault or "it wrote no JSON object with a verdict"
        message = (
            f"It gave no verdict that can be read ({why}). Raise its max_output_tokens if its "
            "reply was cut, or choose another judge."
        )
        return Check(status="failed", message=message)
    if not all(score is not None and score < 0 for score in scores):
        message = (
            "It did not twice prefer the answer that 2 + 2 is four to the answer that it is "
            "seven. Choose a stronger judge."
        )
        return Check(status="warning", message=message)
    return OK
