"""ShareGPT conversations, as FastChat and LLaMA-Factory keep them."""

from typing import Any

from switchgate.schemas.base import Json
from switchgate.tasks.ingest.dialects.base import (
    MEDIA,
    Blocked,
    Dialect,
    ToolResult,
    Turn,
    blocks_of,
)
from switchgate.tasks.ingest.dialects.chat import read_call
from switchgate.tasks.ingest.values import decoded, dicts


def _field(name: str, value: Any) -> Json | Blocked | None:
    if name == "conversations":
        return {"messages": value}
    return MEDIA if name in ("images", "audios", "videos", "image", "video") else None


def _message(message: Json) -> Turn | None:
    match message:
        case {"from": "function_call", "value": said} | {"role": "function_call", "content": said}:
            calls = [read_call(call) for call in dicts(blocks_of(decoded(said)))]
            return Turn("assistant", calls or [Blocked("unstructured")])
        case {"from": "observation", "value": said} | {"role": "observation", "content": said}:
            return Turn("tool", [ToolResult(None, None, said)])
        case {"from": role, "value": said}:
            return Turn(role, blocks_of(said))
    return None


DIALECT = Dialect(field=_field, message=_message)
