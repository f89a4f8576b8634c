"""The message parts of OpenTelemetry's GenAI conventions, and those of Vercel's AI SDK.

The AI SDK's parts reach Langfuse and OpenTelemetry as they are.
"""

from typing import Any

from switchgate.schemas.base import Json
from switchgate.tasks.ingest.dialects.base import (
    BUILTIN_TOOL,
    MEDIA,
    Block,
    Dialect,
    LoggedReply,
    LoggedTurn,
    ToolCall,
    ToolResult,
    schema_format,
)
from switchgate.tasks.ingest.dialects.chat import read_call
from switchgate.tasks.ingest.values import as_list, as_text, at, dicts, first


def _genai_block(part: Json) -> list[Block] | None:
    match part:
        case {"type": "text", "content": str(text)}:
            return [text]
        case {"type": "server_tool_call" | "server_tool_call_response"} | {"builtin": True}:
            return [BUILTIN_TOOL]
        case {"type": "tool_call"}:
            return [read_call(part)]
        case {"type": "tool_call_response"}:
            return [ToolResult(part.get("id"), part.get("name"), first(part, "response", "result"))]
        case {"type": "blob" | "uri" | "binary"}:
            return [MEDIA]
        case {"type": "image-url" | "audio-url" | "video-url" | "document-url"}:
            return [MEDIA]
    return None


GENAI = Dialect(block=_genai_block)


def _ai_sdk_field(name: str, value: Any) -> Json | None:
    match name, value:
        case "response_format", {"type": "json", "schema": dict(schema)}:
            named = {key: value[key] for key in ("name", "description") if value.get(key)}
            return {"response_format": schema_format(schema, **named)}
        case "response_format", {"type": "json"}:
            return {"response_format": {"type": "json_object"}}
    return None


def _ai_sdk_block(part: Json) -> list[Block] | None:
    match part:
        case {"providerExecuted": True}:
            return [BUILTIN_TOOL]
        case {"toolCallId": call, "type": "tool-result"}:
            return [ToolResult(call, part.get("toolName"), _result(part))]
        case {"toolCallId": call, "toolName": name}:
            return [ToolCall(call, name, first(part, "input", "args"))]
        case {"type": "image-data" | "image-file-id" | "file-data" | "file-url" | "file-id"}:
            return [MEDIA]
    return None


def _result(part: Json) -> Any:
    return first(part, "output.value", "output.reason", "output", "result")


def _ai_sdk_reply(body: Json) -> LoggedReply | None:
    if "finishReason" not in body or not body.keys() & {"content", "text", "object", "toolCalls"}:
        return None
    said = [as_text(first(body, "text", "object")), *as_list(body.get("toolCalls"))]
    blocks = dicts(body.get("content")) or said
    return LoggedReply(LoggedTurn("assistant", blocks), at(body, "response.modelId"))


AI_SDK = Dialect(field=_ai_sdk_field, block=_ai_sdk_block, reply=_ai_sdk_reply)
