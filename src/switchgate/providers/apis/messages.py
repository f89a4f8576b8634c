"""Anthropic's Messages API: its turns and tools, and the settings that each Claude model takes."""

import re
from collections.abc import Iterator

import msgspec

from switchgate.providers.draft import NO_PREFILL, Draft, Unsendable, functions_of, tidy_tool_calls
from switchgate.providers.hosts import ANTHROPIC_VERSION, HOSTS
from switchgate.providers.replies import Fault, Reply, answer_of, reports, tokens, tool_call
from switchgate.schemas.base import Json
from switchgate.schemas.model import Model, Usage
from switchgate.schemas.prompt import text_of

LAST_WITH_PREFILL = (4, 5)

SAMPLING = ("temperature", "top_p", "top_k")
FIRST_WITHOUT_SAMPLING = (4, 7)
FIRST_WITHOUT_FORCED_TOOLS = (5, 1)
EFFORTS = ("low", "medium", "high", "xhigh", "max")
CHOICES = {"auto": "auto", "none": "none", "required": "any"}
SCHEMA_KEYWORDS = {"type", "enum", "const", "title", "description", "required", "$ref", "items"}
# The only constraints that the host enforces, with the values that it takes for each.
ENFORCED: dict[str, tuple[object, ...]] = {
    "format": (
        *("date-time", "time", "date", "duration", "email"),
        *("hostname", "uri", "ipv4", "ipv6", "uuid"),
    ),
    "minItems": (0, 1),
}


def url(model: Model) -> str:
    return re.sub(r"(/v1(/messages)?)?$", "", model.base_url, count=1) + "/v1/messages"


def write(draft: Draft) -> Json:
    tidy_tool_calls(draft)
    tools = [_tool(function, draft) for function in functions_of(draft)]
    blocks = [block for message in draft.take_system_messages() for block in _text_blocks(message)]
    return {
        **({"system": blocks} if blocks else {}),
        "messages": _turns(draft),
        **({"tools": tools} if tools else {}),
        **_write_settings(draft),
        "max_tokens": draft.cap,
    }


def read(body: Json) -> Reply | Fault:
    blocks, reason = body["content"], body.get("stop_reason")
    counts = usage(body.get("usage"))
    if reason == "schema_enforcement_failed":
        return Fault(
            "garbled", "an answer that the host could not hold to its schema", usage=counts
        )
    calls = [
        tool_call(block["id"], block["name"], msgspec.json.encode(block["input"]).decode())
        for block in blocks
        if block["type"] == "tool_use"
    ]
    return answer_of(
        "".join(block["text"] for block in blocks if block["type"] == "text") or None,
        calls,
        counts,
        was_cut=reason in ("max_tokens", "model_context_window_exceeded"),
        filtered=reason == "refusal",
    )


def usage(counts: object) -> Usage | None:
    cached = tokens(counts, "cache_read_input_tokens")
    written = tokens(counts, "cache_creation_input_tokens")
    # Unlike OpenAI's, this input count leaves out the cache.
    given = tokens(counts, "input_tokens") + cached + written
    if not given or not reports(counts, "output_tokens"):
        return None
    return Usage(given, tokens(counts, "output_tokens"), cached, written)


def _tool(function: Json, draft: Draft) -> Json:
    if function.get("strict"):
        draft.note("dropped strict from tools")
    schema = {"type": "object"} | (function.get("parameters") or {})
    described = {"description": function["description"]} if function.get("description") else {}
    return {"name": function["name"], **described, "input_schema": schema}


def _turns(draft: Draft) -> list[Json]:
    """Tool results are blocks of a user turn, and neighbours of one role are one turn."""
    turns: list[Json] = []
    for message in draft.messages:
        role = "assistant" if message["role"] == "assistant" else "user"
        if message.get("name") and message["role"] != "tool":
            draft.note("dropped name from messages")
        if not (blocks := list(_blocks(message))):
            draft.note("dropped empty turns")
        elif turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        else:
            turns.append({"role": role, "content": blocks})
    if not turns:
        raise Unsendable("has only empty turns")
    if turns[-1]["role"] == "assistant":
        _fit_prefill(turns[-1]["content"][-1], draft)
    return turns


def _fit_prefill(last: Json, draft: Draft) -> None:
    if (_claude_version(draft.model) or (0, 0)) > LAST_WITH_PREFILL:
        raise Unsendable(NO_PREFILL)
    if last.get("text", "") != last.get("text", "").rstrip():
        last["text"] = last["text"].rstrip()
        draft.note("trimmed the space after a prefill")


def _blocks(message: Json) -> Iterator[Json]:
    if message["role"] == "tool":
        result = text_of(message.get("content"))
        yield {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": result}
        return
    yield from _text_blocks(message)
    for call in message.get("tool_calls") or []:
        name, given = call["function"]["name"], _input(call["function"].get("arguments"))
        yield {"type": "tool_use", "id": call["id"], "name": name, "input": given}


def _text_blocks(message: Json) -> list[Json]:
    content = message.get("content") or message.get("refusal")
    texts = [text_of([part]) for part in content] if isinstance(content, list) else [content]
    return [{"type": "text", "text": text} for text in texts if text and text.strip()]


def _input(arguments: object) -> Json:
    if isinstance(arguments, dict):
        return arguments
    try:
        return msgspec.json.decode(str(arguments or "{}"), type=Json)
    except msgspec.DecodeError:
        raise Unsendable("has tool arguments that are not a JSON object") from None


def _claude_version(model: Model) -> tuple[int, int] | None:
    """(4, 5) for claude-haiku-4-5-20251001; None for a model that is no Claude."""
    found = re.search(r"claude-(?:[a-z]+-)?(\d+)(?:[-.](\d{1,2})(?!\d))?", model.entry.model)
    return (int(found[1]), int(found[2] or 0)) if found else None


def _write_settings(draft: Draft) -> Json:
    draft.keep_only(HOSTS["anthropic"].settings or ())
    _drop_what_the_model_refuses(draft)
    settings = dict(draft.settings)
    if stop := settings.pop("stop", None):
        settings["stop_sequences"] = [stop] if isinstance(stop, str) else stop
    choice, parallel = settings.pop("tool_choice", None), settings.pop("parallel_tool_calls", None)
    if choice or parallel is False:
        settings["tool_choice"] = _tool_choice(choice or "auto", parallel is False, draft)
    output = {
        "effort": settings.pop("reasoning_effort", None),
        "format": _format(settings.pop("response_format", None) or {}, draft),
    }
    if any(output.values()):
        settings["output_config"] = {name: value for name, value in output.items() if value}
    return {name: value for name, value in settings.items() if value is not None}


def _drop_what_the_model_refuses(draft: Draft) -> None:
    version = _claude_version(draft.model) or (0, 0)
    api_version = draft.model.entry.api_version or ANTHROPIC_VERSION
    if api_version >= ANTHROPIC_VERSION or version >= FIRST_WITHOUT_SAMPLING:
        draft.drop(SAMPLING)
    if draft.settings.get("reasoning_effort") not in EFFORTS:
        draft.drop(["reasoning_effort"])
    if (draft.settings.get("response_format") or {}).get("type") == "json_object":
        draft.drop(["response_format"])


def _tool_choice(choice: str | Json, one_call_only: bool, draft: Draft) -> Json:
    written: Json = {"type": "auto"}
    if isinstance(choice, str):
        written = {"type": CHOICES.get(choice, "auto")}
    elif "function" in choice:
        written = {"type": "tool", "name": choice["function"]["name"]}
    else:
        draft.note("changed tool_choice to auto")
    if written["type"] in ("any", "tool") and not _takes_forced_tools(draft.model):
        written = {"type": "auto"}
        draft.note("changed tool_choice to auto")
    if one_call_only and written["type"] != "none":
        written["disable_parallel_tool_use"] = True
    return written


def _takes_forced_tools(model: Model) -> bool:
    """A model that always thinks cannot be forced. Haiku 5.5 need not think."""
    is_older = (_claude_version(model) or (0, 0)) < FIRST_WITHOUT_FORCED_TOOLS
    return is_older or "claude-haiku-5-5" in model.entry.model


def _format(response_format: Json, draft: Draft) -> Json | None:
    schema = (response_format.get("json_schema") or {}).get("schema")
    return {"type": "json_schema", "schema": _closed(schema, draft)} if schema else None


def _closed(schema: object, draft: Draft) -> object:
    """The host takes only closed objects and few constraints; the rest become prose."""
    if not isinstance(schema, dict):
        return schema
    closed: Json = {}
    constraints = {}
    for keyword, value in schema.items():
        if keyword in ("properties", "$defs", "definitions"):
            closed[keyword] = {name: _closed(inner, draft) for name, inner in value.items()}
        elif keyword in ("anyOf", "allOf", "oneOf"):
            closed[keyword.replace("oneOf", "anyOf")] = [_closed(inner, draft) for inner in value]
        elif keyword in SCHEMA_KEYWORDS or value in ENFORCED.get(keyword, ()):
            closed[keyword] = _closed(value, draft) if keyword == "items" else value
        elif keyword not in ("additionalProperties", "$schema"):
            constraints[keyword] = value
    if constraints:
        closed["description"] = f"{schema.get('description', '')} {constraints}".strip()
    if "object" in str(schema.get("type")):
        closed["additionalProperties"] = False
    if closed != schema:
        draft.note("fitted the answer's schema to the host")
    return closed
