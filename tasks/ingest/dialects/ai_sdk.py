"""The message parts of Vercel's AI SDK, which reach Langfuse and OpenTelemetry as they are."""

from typing import Any

from switchgate.schemas.base import Json
from switchgate.tasks.ingest.dialects.base import BUILTIN_TOOL, Block, Dialect, ToolCall, ToolResult
from switchgate.tasks.ingest.values import first


def _block(part: Json) -> list[Block] | None:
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


DIALECT = Dialect(block=_block)
