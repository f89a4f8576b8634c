"""LangChain messages: serialized, flat, or as tracing handlers rewrite them."""

from typing import Any

from switchgate.schemas.base import Json
from switchgate.tasks.ingest.dialects.base import (
    MEDIA,
    Block,
    Dialect,
    LoggedReply,
    LoggedTurn,
    ToolCall,
    ToolOffer,
    ToolResult,
    blocks_of,
)
from switchgate.tasks.ingest.dialects.chat import read_call
from switchgate.tasks.ingest.values import as_count, as_dict, as_text, as_usage, at, dicts, first

KINDS = ("human", "ai", "system", "tool", "function", "chat")
TOOL_BLOCKS = ("tool_use", "tool_call", "invalid_tool_call", "function_call")
CACHE_WRITES = "input_token_details.cache_creation"


def _message(message: Json) -> LoggedTurn | None:
    match message:
        case {"lc": _, "id": [*_, kind], "kwargs": dict(fields)}:
            return _turn(_kind(kind), fields)
        case {"type": kind, "data": dict(fields)} if _kind(kind) in KINDS:
            return _turn(_kind(kind), fields)
        case {"role": "tool", "content": content} if _is_definition(content, message):
            return LoggedTurn("system", [ToolOffer([content])])
        case {"type": kind, "content": _} if _kind(kind) in KINDS:
            return _turn(_kind(kind), message)
        case {"role": str(role), "additional_kwargs": _}:
            return _turn(role, message)
    return None


def _kind(name: object) -> str:
    return as_text(name).lower().removesuffix("chunk").removesuffix("message")


def _is_definition(content: Any, message: Json) -> bool:
    """Langfuse's handler appends each tool's definition as a tool message that answers no call."""
    schema = first(as_dict(content), "function.name", "input_schema", "parameters", "toolSpec")
    return schema is not None and not message.get("tool_call_id")


def _turn(kind: str, fields: Json) -> LoggedTurn:
    content = fields.get("content")
    if kind in ("tool", "function"):
        call = first(fields, "tool_call_id", "additional_kwargs.tool_call_id")
        return LoggedTurn("tool", [ToolResult(call, fields.get("name"), content)])
    blocks = blocks_of(content)
    if calls := _calls(fields):
        # The provider's own blocks for the same calls may stand in the content too.
        blocks = [block for block in blocks if as_dict(block).get("type") not in TOOL_BLOCKS]
    role = fields.get("role") if kind == "chat" else kind
    if kind == "system":
        # A developer message is kept as a system message that remembers its role.
        role = at(fields, "additional_kwargs.__openai_role__") or kind
    return LoggedTurn(role, [*blocks, *calls], fields.get("name"))


def _calls(fields: Json) -> list[ToolCall]:
    extra = as_dict(fields.get("additional_kwargs"))
    parsed = dicts(fields.get("tool_calls")) + dicts(fields.get("invalid_tool_calls"))
    calls = dicts(extra.get("tool_calls")) or parsed or dicts([extra.get("function_call")])
    return [read_call(call) for call in calls]


def _block(block: Json) -> list[Block] | None:
    return [MEDIA] if block.get("type") in ("audio", "video", "media", "text-plain") else None


def _reply(body: Json) -> LoggedReply | None:
    if "generations" not in body:
        return None
    generation = as_dict(first(body, "generations.0.0", "generations.0"))
    message = generation.get("message") or LoggedTurn(
        "assistant", [as_text(generation.get("text"))]
    )
    fields = first(message, "kwargs", "data") or message
    model = first(fields, "response_metadata.model_name", "response_metadata.model")
    usage = at(fields, "usage_metadata")
    return LoggedReply(
        message,
        model
        or first(body, "llm_output.model_name")
        or at(generation, "generation_info.model_name"),
        as_usage(
            at(usage, "input_tokens"),
            cache_read(usage),
            at(usage, "output_tokens"),
            at(usage, CACHE_WRITES),
        ),
    )


def cache_read(usage: Any) -> int | None:
    """Cached tokens are counted by their price: OpenAI's service tier, or Gemini's long context."""
    details = as_dict(at(usage, "input_token_details"))
    return as_count(*(count for name, count in details.items() if "cache_read" in name))


DIALECT = Dialect(message=_message, block=_block, reply=_reply)
