"""ShareGPT conversations, as FastChat, LLaMA-Factory and Axolotl keep them."""

import re
from typing import Any

from switchgate.schemas.base import Json
from switchgate.tasks.ingest.dialects.base import (
    MEDIA,
    REASONING,
    Blocked,
    Dialect,
    LoggedTurn,
    ToolResult,
    blocks_of,
)
from switchgate.tasks.ingest.dialects.chat import read_call
from switchgate.tasks.ingest.values import decoded, dicts

# The original ShareGPT files name the assistant after its product.
ASSISTANTS = ("gpt", "chatgpt", "bing", "bard")
RESULTS = ("observation", "ipython")
_THOUGHT = re.compile(r"\s*<think>.*?</think>", re.DOTALL)


def _field(name: str, value: Any) -> Json | Blocked | None:
    if name == "conversations":
        return {"messages": value}
    return MEDIA if name in ("images", "audios", "videos", "image", "video") else None


def _message(message: Json) -> LoggedTurn | None:
    match message:
        case {"from": role, "value": said}:
            return _turn(role, said)
        case {"role": role, "value": said} if "content" not in message:
            return _turn(role, said)
        case {"role": "function_call" | "observation" | "ipython" as role, "content": said}:
            return _turn(role, said, message.get("tool_call_id"))
    return None


def _turn(role: Any, said: Any, call_id: Any = None) -> LoggedTurn:
    if role == "function_call":
        return LoggedTurn("assistant", _calls(said))
    if role in RESULTS:
        return LoggedTurn("tool", [ToolResult(call_id, None, said)])
    return LoggedTurn("assistant" if role in ASSISTANTS else role, blocks_of(said))


def _calls(said: Any) -> list[Any]:
    """One call or several, as JSON. LLaMA-Factory lets a thought come first."""
    if isinstance(said, str) and (thought := _THOUGHT.match(said)):
        return [REASONING, *_calls_in(said[thought.end() :])]
    return _calls_in(said)


def _calls_in(said: Any) -> list[Any]:
    calls = [read_call(call) for call in dicts(blocks_of(decoded(said)))]
    return calls or [Blocked("unstructured")]


DIALECT = Dialect(field=_field, message=_message)
