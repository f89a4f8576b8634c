"""A request on its way to a host, with a note of each thing that the host made us change.

Its logged tool calls are brought into the one form that every strict host takes.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from switchgate.schemas.base import Json
from switchgate.schemas.model import Model
from switchgate.schemas.prompt import SYSTEM_ROLES, split_system

NO_PREFILL = "ends on an assistant turn, and this model takes no prefill"

# OpenAI refuses longer ids, and Anthropic other characters.
SAFE_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")


class Unsendable(Exception):
    """This host has no way to take this request. The message says why."""


@dataclass
class Draft:
    """Messages and tools are replaced, never edited in place: the prompt serves other models."""

    model: Model
    messages: list[Json]
    tools: list[Json]
    settings: Json
    cap: int
    # The name that the logged request gave its own output cap.
    logged_cap_field: str | None
    changes: list[str] = field(default_factory=list)

    def note(self, change: str) -> None:
        if change not in self.changes:
            self.changes.append(change)

    def drop(self, names: Iterable[str]) -> None:
        """A parameter under test stays, since without it the Run would test nothing."""
        for name in sorted(set(names) & self.settings.keys() - self.model.entry.parameters.keys()):
            if self.settings.pop(name) is not None:
                self.note(f"dropped {name}")

    def keep_only(self, names: Iterable[str]) -> None:
        self.drop(self.settings.keys() - set(names))

    def take_system_messages(self) -> list[Json]:
        """Remove and return them all, for a host that has one place for a system prompt."""
        system = [message for message in self.messages if message["role"] in SYSTEM_ROLES]
        if system != split_system(self.messages)[0]:
            self.note("moved later system messages into the system prompt")
        self.messages = [turn for turn in self.messages if turn["role"] not in SYSTEM_ROLES]
        return system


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
