"""OpenAI Responses."""

from typing import Any

from switchgate.schemas.base import Json
from switchgate.schemas.prompt import without_commentary
from switchgate.tasks.ingest.dialects.base import (
    BUILTIN_TOOL,
    MEDIA,
    REASONING,
    SERVER_STATE,
    Block,
    Blocked,
    Dialect,
    LoggedReply,
    LoggedTurn,
    ToolCall,
    ToolOffer,
    ToolResult,
    blocks_of,
    named_tool,
)
from switchgate.tasks.ingest.dialects.chat import function_tool
from switchgate.tasks.ingest.values import as_dict, as_list, as_text, as_usage, at, dicts, without

ECHOED = ("instructions", "tools", "previous_response_id", "conversation", "prompt")
LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
# The endings of the types of items that a vendor-run tool leaves behind.
HOSTED = ("_call", "_output", "_list_tools", "_approval_request", "_approval_response", "program")
RENAMED = {
    "max_output_tokens": "max_tokens",
    "text_format": "response_format",
    "text_verbosity": "verbosity",
}


def _field(name: str, value: Any) -> Json | Blocked | None:
    match name, value:
        case "input", str():
            return {"messages": [LoggedTurn("user", [value])]}
        case "input", _:
            return {"messages": value}
        case "instructions", _:
            return {"system": value}
        case ("previous_response_id" | "conversation", _) | ("prompt", {"id": _}):
            return SERVER_STATE
        case "reasoning" | "text", dict():
            return {f"{name}_{part}": setting for part, setting in value.items()}
        case "text_format", {"type": "json_schema"}:
            details = without(value, "type")
            return {"response_format": {"type": "json_schema", "json_schema": details}}
        case "tool_choice", {"type": "function", "name": function}:
            return {"tool_choice": named_tool(function)}
    renamed = RENAMED.get(name)
    return {renamed: value} if renamed else None


def _message(item: Json) -> LoggedTurn | None:
    match item:
        case {"type": "additional_tools"}:
            return LoggedTurn("system", [ToolOffer(as_list(item.get("tools")))])
        case {"role": _}:
            return None
        case {"id": _} if item.keys() <= {"id", "type"}:
            return LoggedTurn("assistant", [SERVER_STATE])
    blocks = _item(item)
    return LoggedTurn("assistant", blocks) if blocks else None


def _item(item: Json) -> list[Block] | None:
    match item:
        case {"type": "function_call", "name": name}:
            return [ToolCall(item.get("call_id"), name, item.get("arguments"))]
        case {"type": "custom_tool_call", "name": name}:
            return [ToolCall(item.get("call_id"), name, item.get("input"), custom=True)]
        case {"type": "function_call_output" | "custom_tool_call_output"}:
            return [ToolResult(item.get("call_id"), None, item.get("output"))]
        case {"type": "reasoning"}:
            return [REASONING]
        case {"type": "item_reference" | "compaction"}:
            return [SERVER_STATE]
        case {"type": str(kind)} if kind.endswith(HOSTED) and kind != "tool_call":
            return [BUILTIN_TOOL]
    return None


def _block(block: Json) -> list[Block] | None:
    match block:
        case {"type": "input_text" | "output_text", "text": str(text)}:
            return [text]
        case {"type": "input_image" | "input_file"}:
            return [MEDIA]
    return _item(block)


def _tool(tool: Json) -> list[Json | Blocked] | None:
    match tool:
        case {"type": "custom", "name": str()} if "input_schema" not in tool:
            custom = {name: tool[name] for name in ("name", "description") if tool.get(name)}
            if (grammar := as_dict(tool.get("format"))).get("type") == "grammar":
                custom["format"] = {"type": "grammar", "grammar": without(grammar, "type")}
            return [{"type": "custom", "custom": custom}]
        case {"type": "namespace", "tools": tools}:
            return [function_tool(inner) for inner in dicts(tools)]
    return None


def _reply(body: Json) -> LoggedReply | None:
    if body.get("object") != "response" and not _is_output(body.get("output")):
        return None
    blocks = [
        block
        for item in without_commentary(dicts(body.get("output")))
        for block in (blocks_of(item.get("content")) if "role" in item else [item])
    ]
    whole = not body.get("error") and body.get("status") in (None, "completed", "incomplete")
    counts = (
        "input_tokens",
        "input_tokens_details.cached_tokens",
        "output_tokens",
        "input_tokens_details.cache_write_tokens",
    )
    return LoggedReply(
        LoggedTurn("assistant", blocks) if whole else None,
        body.get("model"),
        as_usage(*(at(body.get("usage"), name) for name in counts)),
        body.get("created_at"),
        echo={name: body.get(name) for name in ECHOED},
    )


def _is_output(items: Any) -> bool:
    return any(item.get("type") in ("message", "function_call") for item in dicts(items))


def _stream(events: list[Json]) -> LoggedReply | None:
    if any(event.get("phase") and "role" in event for event in events):
        # Langfuse logs the output items alone.
        return _reply({"object": "response", "output": events})
    if not any(as_text(event.get("type")).startswith("response.") for event in events):
        return None
    ends = [as_dict(event.get("response")) for event in events if event.get("type") in LAST_EVENTS]
    return _reply(ends[-1] | {"object": "response"}) if ends else LoggedReply()


DIALECT = Dialect(_field, _message, _block, _tool, _reply, _stream)
