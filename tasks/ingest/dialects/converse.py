"""Amazon Bedrock Converse."""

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
    named_tool,
    schema_format,
)
from switchgate.tasks.ingest.dialects.chat import function_tool
from switchgate.tasks.ingest.values import (
    as_count,
    as_dict,
    as_text,
    as_usage,
    at,
    decoded,
    dicts,
    first,
)


def _field(name: str, value: Any) -> Json | Blocked | None:
    match name, value:
        case "model_id", _:
            return {"model": value}
        case "inference_config" | "additional_model_request_fields", dict():
            return dict(value)
        case "schema_version", "messages-v1":
            return {}
        case "max_new_tokens", _:
            return {"max_tokens": value}
        case "tool_choice", {"tool": {"name": function}}:
            return {"tool_choice": named_tool(function)}
        case "tool_choice", {"auto": _} | {"any": _}:
            return {"tool_choice": "auto" if "auto" in value else "required"}
        case "output_text_format", {"structure": {"jsonSchema": {"schema": schema}}}:
            return {"response_format": schema_format(decoded(schema))}
        case "prompt_variables", _:
            return SERVER_STATE
    return None


def _block(block: Json) -> list[Block] | None:
    match block:
        case {"toolUse": {"type": "server_tool_use"}}:
            return [BUILTIN_TOOL]
        case {"toolUse": dict(call)}:
            return [ToolCall(call.get("toolUseId"), call.get("name"), call.get("input"))]
        case {"toolResult": dict(result)}:
            failed: list[Block] = [LeftOut("is_error")] if result.get("status") == "error" else []
            return [ToolResult(result.get("toolUseId"), None, result.get("content")), *failed]
        case {"json": value} if block.keys() <= {"json", "type"}:
            return [as_text(value)]
        case {"guardContent": {"text": {"text": str(text)}}}:
            return [text, LeftOut("guard_content")]
        case {"citationsContent": {"content": pieces}}:
            return [as_text(piece.get("text")) for piece in dicts(pieces)]
        case {"reasoningContent": _} | {"type": "reasoning_content"}:
            return [REASONING]
        case {"cachePoint": _}:
            return [LeftOut("cache_control")]
    kinds = ("image", "document", "video", "audio", "searchResult", "guardContent")
    return [MEDIA] if any(isinstance(block.get(kind), dict) for kind in kinds) else None


def _tool(tool: Json) -> list[Json | Blocked] | None:
    match tool:
        case {"toolSpec": dict(spec)}:
            return [function_tool(spec | {"inputSchema": at(spec, "inputSchema.json")})]
        case {"systemTool": _}:
            return [BUILTIN_TOOL]
        case {"cachePoint": _}:
            return []
    return None


def _reply(body: Json) -> LoggedReply | None:
    message = as_dict(body.get("output")).get("message")
    return None if message is None else _measured(message, body)


def _measured(message: object, body: Json) -> LoggedReply:
    usage = as_dict(body.get("usage"))
    # Nova's own API has these shapes too, but ends the names of its cache counts otherwise.
    cached = first(usage, "cacheReadInputTokens", "cacheReadInputTokenCount")
    written = first(usage, "cacheWriteInputTokens", "cacheWriteInputTokenCount")
    read = as_count(usage.get("inputTokens"), cached, written)
    counts = as_usage(read, cached, usage.get("outputTokens"), written)
    return LoggedReply(message, usage=counts, latency_ms=at(body, "metrics.latencyMs"))


def _stream(events: list[Json]) -> LoggedReply | None:
    last = {name: value for event in events for name, value in event.items()}
    if "messageStart" not in last:
        return None
    answer = LoggedTurn("assistant", _streamed_blocks(events)) if "messageStop" in last else None
    return _measured(answer, as_dict(last.get("metadata")))


def _streamed_blocks(events: list[Json]) -> list[Block]:
    texts: list[Block] = []
    calls: dict[str, tuple[Json, list[str]]] = {}
    for event in events:
        step = as_dict(event.get("contentBlockStart") or event.get("contentBlockDelta"))
        place = as_text(step.get("contentBlockIndex"))
        match step:
            case {"start": {"toolUse": dict(call)}}:
                calls[place] = call, []
            case {"delta": {"toolUse": {"input": str(piece)}}} if place in calls:
                calls[place][1].append(piece)
            case {"delta": {"text": str(text)}}:
                texts.append(text)
    return texts + [
        ToolCall(call.get("toolUseId"), call.get("name"), decoded("".join(pieces)))
        for call, pieces in calls.values()
    ]


DIALECT = Dialect(field=_field, block=_block, tool=_tool, reply=_reply, stream=_stream)
