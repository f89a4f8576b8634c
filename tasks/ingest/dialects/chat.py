"""OpenAI Chat Completions, and the plainest shapes of messages and tools that others borrow."""

from typing import Any

from switchgate.schemas.base import Json
from switchgate.schemas.corpus import LoggedUsage
from switchgate.tasks.ingest.dialects.base import (
    BUILTIN_TOOL,
    MEDIA,
    REASONING,
    Block,
    Blocked,
    Dialect,
    LoggedReply,
    LoggedTurn,
    ToolCall,
    ToolResult,
    blocks_of,
    named_tool,
    schema_format,
)
from switchgate.tasks.ingest.values import (
    as_dict,
    as_list,
    as_text,
    as_usage,
    decoded,
    dicts,
    first,
)

ARGUMENT_FIELDS = ("arguments", "args", "input")
SYSTEM_FIELDS = ("system_prompt", "system_message", "system_instructions", "preamble")
SCHEMA_FIELDS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema")
# As OpenAI counts them, and as LiteLLM does for Claude.
CACHE_WRITES = ("prompt_tokens_details.cache_write_tokens", "cache_creation_input_tokens")


def _field(name: str, value: Any) -> Json | Blocked | None:
    match name, value:
        case "functions", _:
            return {"tools": value}
        case "function_call", {"name": function}:
            return {"tool_choice": named_tool(function)}
        case "function_call", _:
            return {"tool_choice": value}
        case "response_format", {"type": "object"}:
            return {"response_format": schema_format(value)}
        # What Bedrock's InvokeModel was given.
        case "body", dict():
            return value
        case "web_search_options", _:
            return BUILTIN_TOOL
        case "audio", dict():
            return Blocked("media_output")
        case "modalities", list():
            text_only = all(as_text(kind).lower() == "text" for kind in value)
            return {} if text_only else Blocked("media_output")
        # The older Completions API, whose prompt is no list of turns.
        case "prompt" | "prompts", str() | list():
            return {"messages": blocks_of(value)}
    return {"system": value} if name in SYSTEM_FIELDS else None


def _message(message: Json) -> LoggedTurn | None:
    match message:
        case {"role": "tool" | "function"} if not _holds_results(message.get("content")):
            call = message.get("tool_call_id")
            return LoggedTurn(
                "tool", [ToolResult(call, message.get("name"), message.get("content"))]
            )
        case {"role": role}:
            blocks = [*blocks_of(message.get("content")), *_beside_content(message)]
            return LoggedTurn(role, blocks, message.get("name"), message.get("phase"))
    return None


def _holds_results(content: Any) -> bool:
    """Whether a tool message wraps result blocks that carry their own ids."""
    kinds = ("tool-result", "tool_result", "tool_call_response")
    return any(block.get("type") in kinds or "toolResult" in block for block in dicts(content))


def _beside_content(message: Json) -> list[Block]:
    calls = [*as_list(decoded(message.get("tool_calls"))), message.get("function_call")]
    blocks: list[Block] = [read_call(call) for call in dicts([decoded(call) for call in calls])]
    if isinstance(message.get("refusal"), str):
        blocks.append(message["refusal"])
    if message.get("audio") or message.get("images"):
        blocks.append(MEDIA)
    if message.get("reasoning_content") or message.get("thinking_blocks"):
        blocks.append(REASONING)
    return blocks


def read_call(call: Json) -> ToolCall:
    """A tool call, with its name and arguments either under `function` or beside its id."""
    if custom := as_dict(call.get("custom")):
        return ToolCall(call.get("id"), custom.get("name"), custom.get("input"), custom=True)
    function = as_dict(call.get("function")) or call
    name, arguments = first(function, "name", "toolName"), first(function, *ARGUMENT_FIELDS)
    return ToolCall(first(call, "id", "toolCallId"), name, arguments)


def _block(block: Json) -> list[Block] | None:
    match block:
        case {"type": "text", "text": str(text)} | {"type": "refusal", "refusal": str(text)}:
            return [text]
        case {"type": "image_url" | "input_audio" | "file" | "audio_url" | "video_url"}:
            return [MEDIA]
        case {"type": "function", "function": {"name": _, "arguments": _}}:
            return [read_call(block)]
    return None


def _tool(tool: Json) -> list[Json | Blocked] | None:
    match tool:
        case {"type": "custom", "custom": {"name": str()}}:
            return [tool]
        case {"function": {"name": str()} as function}:
            return [function_tool(function)]
        case {"name": str()} if tool.get("type") in (None, "function", "custom"):
            return [function_tool(tool)]
        case {"type": str(kind)} if kind != "function":
            return [BUILTIN_TOOL]
    return None


def function_tool(logged: Json) -> Json:
    function = {
        "name": logged.get("name"),
        "description": logged.get("description"),
        "parameters": as_dict(decoded(first(logged, *SCHEMA_FIELDS))) or None,
        "strict": logged.get("strict"),
    }
    given = {name: value for name, value in function.items() if value is not None}
    return {"type": "function", "function": given}


def _reply(body: Json) -> LoggedReply | None:
    if not isinstance(choices := body.get("choices"), list):
        return None
    answer = _answer(as_dict(choices[0])) if choices else None
    return LoggedReply(
        answer, body.get("model"), _usage(as_dict(body.get("usage"))), body.get("created")
    )


def _answer(choice: Json) -> Json | None:
    message = as_dict(choice.get("message")) or {"content": choice.get("text")}
    finish = choice.get("finish_reason")
    if finish == "error" or (finish == "tool_calls" and not message.get("tool_calls")):
        return None
    return message | {"role": "assistant"}


def _usage(usage: Json) -> LoggedUsage | None:
    cached = as_dict(usage.get("prompt_tokens_details")).get("cached_tokens")
    read, written = usage.get("prompt_tokens"), usage.get("completion_tokens")
    if isinstance(read, int) and isinstance(total := usage.get("total_tokens"), int):
        # Gemini can count thinking in the total alone.
        written = max(written, total - read) if isinstance(written, int) else written
    return as_usage(read, cached, written, first(usage, *CACHE_WRITES))


def _stream(chunks: list[Json]) -> LoggedReply | None:
    if not any("choices" in chunk for chunk in chunks):
        return None
    choices = [c for chunk in chunks for c in dicts(chunk.get("choices")) if not c.get("index")]
    deltas = [as_dict(choice.get("delta")) for choice in choices]
    text = "".join(as_text(delta.get("content") or delta.get("refusal")) for delta in deltas)
    last = {name: value for chunk in chunks for name, value in chunk.items() if value}
    whole = "error" not in last and any(choice.get("finish_reason") for choice in choices)
    answer = LoggedTurn("assistant", [text, *_streamed_calls(deltas)]) if whole else None
    return LoggedReply(
        answer, last.get("model"), _usage(as_dict(last.get("usage"))), last.get("created")
    )


def _streamed_calls(deltas: list[Json]) -> list[ToolCall]:
    pieces: dict[str, list[ToolCall]] = {}
    for delta in deltas:
        for piece in dicts([*as_list(delta.get("tool_calls")), delta.get("function_call")]):
            place = as_text(first(piece, "index", "id"))
            pieces.setdefault(place, []).append(read_call(piece))
    return [
        ToolCall(call[0].id, call[0].name, "".join(as_text(piece.arguments) for piece in call))
        for call in pieces.values()
    ]


DIALECT = Dialect(_field, _message, _block, _tool, _reply, _stream)
