"""Anthropic Messages."""

from typing import Any

from switchgate.schemas.base import Json
from switchgate.tasks.ingest.dialects.base import (
    BUILTIN_TOOL,
    MEDIA,
    REASONING,
    SERVER_STATE,
    Block,
    Blocked,
    Dialect,
    LeftOut,
    LoggedReply,
    LoggedTurn,
    ToolCall,
    ToolResult,
    blocks_of,
    named_tool,
    schema_format,
)
from switchgate.tasks.ingest.values import as_count, as_dict, as_text, as_usage, decoded, first

CHOICES = {"auto": "auto", "none": "none", "any": "required", "required": "required"}


def _field(name: str, value: Any) -> Json | Blocked | LeftOut | None:
    match name, value:
        case "stop_sequences", _:
            return {"stop": decoded(value)}
        case "tool_choice", {"type": "auto" | "none" | "any" | "required" | "tool"}:
            return _tool_choice(value)
        case "output_config", dict():
            return {f"output_{part}": setting for part, setting in value.items()}
        case "output_effort", _:
            return {"reasoning_effort": value}
        case "output_format", {"schema": schema}:
            return {"response_format": schema_format(schema)}
        case "thinking" | "top_k" | "context_management", _:
            return LeftOut(name)
        case "container", _:
            return SERVER_STATE
        case "mcp_servers", _:
            return BUILTIN_TOOL
    return None


def _tool_choice(choice: Json) -> Json:
    forced = named_tool(first(choice, "name", "toolName"))
    one_at_a_time = (
        {"parallel_tool_calls": False} if choice.get("disable_parallel_tool_use") else {}
    )
    return {"tool_choice": CHOICES.get(choice["type"], forced)} | one_at_a_time


def _block(block: Json) -> list[Block] | None:
    match block:
        case {"type": "text", "text": str(text), "cache_control": dict()}:
            return [text, LeftOut("cache_control")]
        case {"type": "tool_use", "name": name}:
            return [ToolCall(block.get("id"), name, block.get("input"))]
        case {"type": "tool_result"}:
            result = ToolResult(block.get("tool_use_id"), None, block.get("content"))
            return [result, LeftOut("is_error")] if block.get("is_error") else [result]
        case {"type": "thinking" | "redacted_thinking"}:
            return [REASONING]
        case {"type": "image" | "document" | "container_upload" | "search_result"}:
            return [MEDIA]
        case {"type": str(kind)} if kind.endswith(("_tool_use", "_tool_result", "tool_reference")):
            return [BUILTIN_TOOL]
    return None


def _reply(body: Json) -> LoggedReply | None:
    if "content" not in body or not (body.get("type") == "message" or "stop_reason" in body):
        return None
    usage = as_dict(body.get("usage"))
    cached, written = usage.get("cache_read_input_tokens"), usage.get("cache_creation_input_tokens")
    read = as_count(usage.get("input_tokens"), cached, written)
    failed = body.get("stop_reason") == "schema_enforcement_failed"
    answer = None if failed else LoggedTurn("assistant", blocks_of(body["content"]))
    counts = as_usage(read, cached, usage.get("output_tokens"), written)
    return LoggedReply(answer, body.get("model"), counts, rules_out_chat=True)


def _stream(events: list[Json]) -> LoggedReply | None:
    by_type = {as_text(event.get("type")): event for event in events}
    if "message_start" not in by_type:
        return None
    body = as_dict(by_type["message_start"].get("message"))
    final = as_dict(by_type.get("message_delta", {}).get("usage"))
    usage = as_dict(body.get("usage")) | {name: count for name, count in final.items() if count}
    whole = "error" not in by_type and by_type.keys() & {"message_delta", "message_stop"}
    content = _streamed_blocks(events) if whole else None
    ending = as_dict(by_type.get("message_delta", {}).get("delta"))
    return _reply(body | ending | {"type": "message", "content": content, "usage": usage})


def _streamed_blocks(events: list[Json]) -> list[Json]:
    blocks: dict[str, tuple[Json, list[str]]] = {}
    for event in events:
        place = as_text(event.get("index"))
        if event.get("type") == "content_block_start":
            blocks[place] = as_dict(event.get("content_block")), []
        elif event.get("type") == "content_block_delta":
            piece = as_text(first(event, "delta.text", "delta.partial_json"))
            blocks.setdefault(place, ({"type": "text"}, []))[1].append(piece)
    return [_filled(block, "".join(pieces)) for block, pieces in blocks.values()]


def _filled(block: Json, streamed: str) -> Json:
    if block.get("type") == "text":
        return block | {"text": as_text(block.get("text")) + streamed}
    return block | {"input": decoded(streamed) or block.get("input")}


DIALECT = Dialect(field=_field, block=_block, reply=_reply, stream=_stream)
