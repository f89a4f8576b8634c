"""A request and its answer in Chat Completions shapes, whatever dialect they were logged in."""

import json
from collections.abc import Sequence
from copy import deepcopy

import msgspec

from switchgate.schemas.base import Json

# Of prose, as it usually is, and on the safe side.
BYTES_PER_TOKEN = 4
FEWEST_BYTES_PER_TOKEN = 3
SYSTEM_ROLES = ("system", "developer")


class Prompt(msgspec.Struct, frozen=True, omit_defaults=True):
    messages: list[Json]
    tools: list[Json] = []
    # Every other field of the request but its model, under its Chat Completions name.
    settings: Json = {}
    # The names of logged settings and blocks that have no Chat Completions form.
    left_out: list[str] = []
    # The values of those that set how much the model thinks. Their own API is sent them again.
    thinking: Json = {}


def text_of(content: object) -> str:
    """The text of a message's content, which is a string, a list of parts or null."""
    if isinstance(content, str):
        return content
    parts = content if isinstance(content, list) else []
    return "\n".join(str(part.get("text") or part.get("refusal") or "") for part in parts)


def last_user_text(messages: Sequence[Json]) -> str | None:
    for message in reversed(messages):
        if message.get("role") == "user":
            return text_of(message.get("content"))
    return None


def without_commentary(items: list[Json]) -> list[Json]:
    """A Responses output without the remarks on its progress, where a final answer follows."""
    has_answer = any(item.get("phase") == "final_answer" for item in items)
    return [item for item in items if not has_answer or item.get("phase") != "commentary"]


def read_prompt(stored: str) -> Prompt:
    return msgspec.json.decode(stored, type=Prompt)


def read_message(stored: str) -> Json:
    return msgspec.json.decode(stored, type=Json)


def answer_bytes(message: Json) -> int:
    """The size of what a model wrote: its text, and its calls' names and arguments."""
    text = text_of(message.get("content"))
    if message.get("tool_calls") or message.get("function_call"):
        text += "".join(
            f"{one.get('name')}{one.get('arguments') or ''}" for one in calls_of(message)
        )
    text = text.strip()
    return len(text) if text.isascii() else len(text.encode())


def system_text(system: list[Json]) -> str | None:
    """The leading system messages as the one text that filters see."""
    if len(system) == 1:
        return text_of(system[0].get("content")) or None
    return "\n\n".join([text_of(message.get("content")) for message in system]) or None


def split_system(messages: list[Json]) -> tuple[list[Json], list[Json]]:
    """The leading system messages, and the turns after them."""
    for index, message in enumerate(messages):
        if message.get("role") not in SYSTEM_ROLES:
            return messages[:index], messages[index:]
    return messages, []


def calls_of(message: Json) -> list[Json]:
    """The functions that an assistant message calls, each with its name and arguments."""
    calls = [call.get("function") or call.get("custom") for call in message.get("tool_calls") or []]
    return [call for call in [*calls, message.get("function_call")] if call]


def tools_of(prompt: Prompt) -> list[Json]:
    """The tools on offer, each with its name and parameters."""
    offered = [*prompt.tools, *(prompt.settings.get("functions") or [])]
    return [tool.get("function") or tool.get("custom") or tool for tool in offered]


def pieces_of(message: Json) -> tuple[str, list[tuple[str, str]]]:
    """All that a message says: its text or refusal, and each call's name and arguments."""
    text = text_of(message.get("content")) or text_of(message.get("refusal"))
    return text, [(str(call.get("name")), _arguments(call)) for call in calls_of(message)]


def _arguments(call: Json) -> str:
    # A custom tool takes free text, as its input.
    given = call.get("arguments", call.get("input")) or ""
    return given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)


def chat_request(messages: list[Json], tools: list[Json], settings: Json) -> Json:
    """A request for an extension to read. It is a copy, so nothing done to it is replayed."""
    return deepcopy({"messages": messages, "tools": tools, **settings})


def prompt_bytes(prompt: Prompt) -> int:
    return len(msgspec.json.encode([prompt.messages, prompt.tools, prompt.settings]))
