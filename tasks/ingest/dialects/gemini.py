"""Gemini generateContent, in the REST API's camelCase or the Python SDK's snake_case."""

import re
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
from switchgate.tasks.ingest.dialects.chat import function_tool
from switchgate.tasks.ingest.values import (
    as_count,
    as_dict,
    as_list,
    as_text,
    as_usage,
    dicts,
    snake_keys,
    without,
)

RENAMED = {"candidate_count": "n", "response_modalities": "modalities", "speech_config": "audio"}
MODES = {"AUTO": "auto", "VALIDATED": "auto", "NONE": "none", "ANY": "required"}
HOSTED_TOOLS = re.compile(
    "google_|code_execution|url_context|file_search|computer_use|retrieval|enterprise_web_search"
    "|parallel_ai_search|exa_ai_search|mcp_servers"
)


def _field(name: str, value: Any) -> Json | Blocked | LeftOut | None:
    match name, value:
        case "contents", _:
            contents = blocks_of(value)
            in_turns = any("parts" in item or "role" in item for item in dicts(contents))
            return {"messages": contents if in_turns else [LoggedTurn("user", contents)]}
        case "system_instruction", _:
            return {"system": as_dict(value).get("parts", value)}
        case "config" | "generation_config" | "tool_config", dict():
            return _config(snake_keys(value))
        case "function_calling_config", dict():
            return _tool_choice(snake_keys(value))
        case "thinking_config", dict():
            thinking = snake_keys(value)
            level = as_text(thinking.pop("thinking_level", None)).lower()
            return thinking | {"reasoning_effort": level}
        case "thinking_budget" | "safety_settings", _:
            return LeftOut(name)
        case "cached_content", _:
            return SERVER_STATE
    return {RENAMED[name]: value} if name in RENAMED else None


def _config(config: Json) -> Json:
    schema = _json_schema(config.pop("response_schema", None))
    if schema := config.pop("response_json_schema", schema):
        return without(config, "response_mime_type") | {"response_format": schema_format(schema)}
    if config.get("response_mime_type") == "application/json":
        return without(config, "response_mime_type") | {"response_format": {"type": "json_object"}}
    return config


def _tool_choice(config: Json) -> Json:
    mode = MODES.get(as_text(config.get("mode")).upper())
    allowed = as_list(config.get("allowed_function_names"))
    if mode == "required" and len(allowed) == 1:
        return {"tool_choice": named_tool(allowed[0])}
    return without(config, "mode") | {"tool_choice": mode}


def _json_schema(schema: Any) -> Json:
    """Gemini's own schemas have upper-case types, `nullable`, and bounds written as text."""
    plain = {_camel(name): value for name, value in as_dict(schema).items() if value is not None}
    if "defs" in plain:
        plain["$defs"] = plain.pop("defs")
    if "ref" in plain:
        plain["$ref"] = as_text(plain.pop("ref")).replace("#/defs/", "#/$defs/")
    for name, value in plain.items():
        if name in ("properties", "$defs"):
            plain[name] = {key: _json_schema(inner) for key, inner in as_dict(value).items()}
        elif name == "anyOf":
            plain[name] = [_json_schema(inner) for inner in as_list(value)]
        elif name in ("items", "additionalProperties") and isinstance(value, dict):
            plain[name] = _json_schema(value)
        elif re.fullmatch("(min|max)(Items|Length|Properties)", name):
            plain[name] = as_count(value)
        elif name == "type" and isinstance(value, str):
            plain[name] = [value.lower(), "null"] if plain.get("nullable") else value.lower()
    return without(plain, "nullable", "propertyOrdering")


def _camel(name: str) -> str:
    return re.sub("_([a-z])", lambda found: found[1].upper(), name)


def _message(content: Json) -> LoggedTurn | None:
    if content.get("parts") is None:
        return None
    return LoggedTurn(content.get("role") or "user", blocks_of(content["parts"]))


def _block(logged: Json) -> list[Block] | None:
    part = {} if "type" in logged else snake_keys(logged)
    signed: list[Block] = [REASONING] if "thought_signature" in part else []
    match part:
        case {"thought": True}:
            return [REASONING]
        case {"function_call": dict(call)}:
            return [ToolCall(call.get("id"), call.get("name"), call.get("args")), *signed]
        case {"function_response": dict(result)}:
            media: list[Block] = [MEDIA] if result.get("parts") else []
            response = as_text(result.get("response"))
            return [ToolResult(result.get("id"), result.get("name"), response), *media]
        case {"inline_data": _} | {"file_data": _}:
            return [MEDIA]
        case {"executable_code": _} | {"code_execution_result": _}:
            return [BUILTIN_TOOL]
        case {"tool_call": {}} | {"tool_response": {}}:
            return [BUILTIN_TOOL]
        case {"text": str(text)}:
            return [text, *signed]
    return signed or None


def _tool(logged: Json) -> list[Json | Blocked] | None:
    tool = snake_keys(logged)
    hosted = [BUILTIN_TOOL for name in tool if HOSTED_TOOLS.match(name)]
    declared = [
        _declared(snake_keys(each)) for each in blocks_of(tool.get("function_declarations"))
    ]
    if "name" in tool and as_dict(tool.get("parameters")).get("type") == "OBJECT":
        declared.append(_declared(tool))
    return [*declared, *hosted] or None


def _declared(function: Json) -> Json:
    return function_tool(
        function | {"parameters": _json_schema(function.get("parameters")) or None}
    )


def _reply(logged: Json) -> LoggedReply | None:
    body = snake_keys(logged)
    if not (body.keys() & {"candidates", "prompt_feedback"} or "parts" in _content(body)):
        return None
    usage = snake_keys(body.get("usage_metadata"))
    written = as_count(usage.get("candidates_token_count"), usage.get("thoughts_token_count"))
    return LoggedReply(
        LoggedTurn("assistant", as_list(_content(body).get("parts"))),
        body.get("model_version"),
        as_usage(usage.get("prompt_token_count"), usage.get("cached_content_token_count"), written),
        body.get("create_time"),
    )


def _candidate(body: Json) -> Json:
    """Google's agent kit logs the first candidate's fields in the body itself."""
    return snake_keys(next(iter(dicts(body.get("candidates"))), body))


def _content(body: Json) -> Json:
    return as_dict(_candidate(body).get("content"))


def _stream(chunks: list[Json]) -> LoggedReply | None:
    if not any("candidates" in chunk for chunk in chunks):
        return None
    whole = any(_candidate(chunk).get("finish_reason") for chunk in chunks)
    parts = [part for chunk in chunks for part in as_list(_content(chunk).get("parts"))]
    last = {name: value for chunk in chunks for name, value in chunk.items() if value}
    return _reply(last | {"candidates": [{"content": {"parts": parts if whole else []}}]})


DIALECT = Dialect(_field, _message, _block, _tool, _reply, _stream)
