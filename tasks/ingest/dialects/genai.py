"""The message parts of OpenTelemetry's GenAI conventions."""

from switchgate.schemas.base import Json
from switchgate.tasks.ingest.dialects.base import BUILTIN_TOOL, MEDIA, Block, Dialect, ToolResult
from switchgate.tasks.ingest.dialects.chat import read_call
from switchgate.tasks.ingest.values import first


def _block(part: Json) -> list[Block] | None:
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


DIALECT = Dialect(block=_block)
