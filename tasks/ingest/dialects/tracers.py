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
    ToolCall,
    ToolResult,
)
from switchgate.tasks.ingest.dialects.chat import read_call
from switchgate.tasks.ingest.values import first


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


def _ai_sdk_block(part: Json) -> list[Block] | None:
    match part:
        case {"providerExecuted": True}:
            return [BUILTIN_TOOL]
        case {"toolCallId": call, "type": "tool-result"}:
            return [ToolResult(call, part.get("toolName"), _result(part))]
        case {"toolCallId": call, "toolName": name}:
            return [ToolCall(call, name, first(part, "input", "args"))]
    return None


def _result(part: Json) -> Any:
    return first(part, "output.value", "output", "result")


AI_SDK = Dialect(block=_ai_sdk_block)
