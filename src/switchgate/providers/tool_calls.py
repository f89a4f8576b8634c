"""Brings logged tool calls into the one form that every strict host takes."""

import re
from collections import defaultdict, deque

from switchgate.providers.draft import Draft, Unsendable
from switchgate.schemas.base import Json

# OpenAI refuses longer ids, and Anthropic other characters.
SAFE_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")


def tidy_tool_calls(draft: Draft) -> None:
    _replace_functions(draft)
    ids = [call.get("id") for message in draft.messages for call in message.get("tool_calls") or []]
    if not all(isinstance(id_, str) and SAFE_ID.fullmatch(id_) for id_ in ids) or _repeats(ids):
        _renumber(draft)
    if ids:
        _put_results_after_calls(draft)
    if not draft.tools:
        draft.drop(["tool_choice", "parallel_tool_calls"])


def functions_of(draft: Draft) -> list[Json]:
    """The tools' definitions, for an API that has only function tools."""
    calls = [call for message in draft.messages for call in message.get("tool_calls") or []]
    if any("function" not in item for item in (*draft.tools, *calls)):
        raise Unsendable("uses a tool that is not a function")
    return [tool["function"] for tool in draft.tools]


def _repeats(ids: list[object]) -> bool:
    return len(set(ids)) < len(ids)


def _replace_functions(draft: Draft) -> None:
    """The older form has `functions`, a `function_call` with no id, and results by name."""
    older = [_as_tool_message(message) for message in draft.messages]
    functions = draft.settings.pop("functions", None) or []
    if functions or older != draft.messages:
        draft.messages = older
        draft.tools = draft.tools or [{"type": "function", "function": one} for one in functions]
        draft.note("renamed functions to tools")
    if choice := draft.settings.pop("function_call", None):
        named = {"type": "function", "function": choice}
        draft.settings["tool_choice"] = choice if isinstance(choice, str) else named


def _as_tool_message(message: Json) -> Json:
    if call := message.get("function_call"):
        calls = [{"id": call.get("name"), "type": "function", "function": call}]
        return {"role": "assistant", "content": message.get("content"), "tool_calls": calls}
    if message.get("role") == "function":
        return {"role": "tool", "tool_call_id": message.get("name"), "content": message["content"]}
    return message


def _renumber(draft: Draft) -> None:
    waiting: dict[str, deque[str]] = defaultdict(deque)
    count = 0
    messages = []
    for message in draft.messages:
        calls = []
        for call in message.get("tool_calls") or []:
            count += 1
            calls.append(call | {"id": f"call{count:05d}"})
            waiting[str(call.get("id"))].append(calls[-1]["id"])
        if calls:
            message = message | {"tool_calls": calls}
        elif message.get("role") == "tool" and (ids := waiting[str(message.get("tool_call_id"))]):
            message = message | {"tool_call_id": ids.popleft()}
        messages.append(message)
    draft.messages = messages
    draft.note("renumbered tool call ids")


def _put_results_after_calls(draft: Draft) -> None:
    turn_of: dict[str, int] = {}
    places = []
    for index, message in enumerate(draft.messages):
        turn_of |= {call["id"]: index for call in message.get("tool_calls") or []}
        places.append((turn_of.get(message.get("tool_call_id", ""), index), index))
    if places != sorted(places):
        draft.messages = [draft.messages[index] for _, index in sorted(places)]
        draft.note("moved tool results up to their calls")
