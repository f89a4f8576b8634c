"""Span attributes, under whichever conventions wrote them. One span often follows several."""

import re
from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

from switchgate.schemas.base import Json
from switchgate.schemas.corpus import LoggedUsage
from switchgate.tasks.ingest.dialects.base import MEDIA, TRUNCATED, LoggedTurn
from switchgate.tasks.ingest.envelopes.base import LoggedCall, OuterSpan
from switchgate.tasks.ingest.records.settings import SCHEMA_MISSING
from switchgate.tasks.ingest.values import (
    as_dict,
    as_list,
    as_text,
    as_usage,
    at,
    decoded,
    dicts,
    first,
)


class _Convention(NamedTuple):
    # None where it cannot tell.
    is_call: Callable[[Json], bool | None]
    read: Callable[[Json], LoggedCall]


def attributes_of(holder: Json) -> Json:
    """Those under `attributes`, and those that a table keeps as `attributes.NAME` columns."""
    columns = {
        name.removeprefix("attributes."): value
        for name, value in holder.items()
        if name.startswith("attributes.") and value not in (None, "")
    }
    return as_dict(decoded(holder.get("attributes"))) | columns


def is_call(attributes: Json) -> bool:
    verdicts = (convention.is_call(attributes) for convention in CONVENTIONS)
    return next((verdict for verdict in verdicts if verdict is not None), False)


def read_attributes(attributes: Json) -> LoggedCall:
    calls = (convention.read(attributes) for convention in CONVENTIONS if attributes)
    return reduce(LoggedCall.completed_by, calls, LoggedCall())


# Kinds of span and names of operations whose model and messages are not those of one call.
_OTHER_KIND = re.compile(
    "agent|tool|embed|retriev|rerank|workflow|memory|guardrail|evaluat", re.IGNORECASE
)
KINDS = ("gen_ai.operation.name", "openinference.span.kind", "mlflow.spanType", "ai.operationId")
SYSTEM_PROMPTS = ("gen_ai.system_instructions", "system_prompt")


def _has_model_and_messages(attributes: Json) -> bool:
    call = read_attributes(attributes)
    bodies = [as_dict(decoded(request)) for request in call.requests]
    has_model = call.requested_model or call.served_model or any(one.get("model") for one in bodies)
    return bool(has_model) and any(body.get("messages") for body in bodies)


def outer_span(attributes: Json, trace_id: Any, span_id: Any, parent_id: Any) -> OuterSpan:
    """An agent's span may have the system prompt and tools, and the AI SDK's has the schema."""
    kind = " ".join(as_text(at(attributes, name)) for name in KINDS)
    held = _ai_sdk_format(attributes)
    if "agent" in kind.lower():
        held["system"] = decoded(first(attributes, *SYSTEM_PROMPTS))
        held["tools"] = at(attributes, "gen_ai.tool.definitions")
    held = {name: value for name, value in held.items() if value}
    return OuterSpan(
        trace_id=trace_id,
        span_id=span_id,
        parent_id=parent_id,
        request=None if not held and _OTHER_KIND.search(kind) else held,
        answer=at(attributes, "ai.response.object"),
    )


# Lists that a span holds as numbered attributes, such as gen_ai.prompt.0.role.

# Stands for a message whose number is missing.
LOST_TURN = LoggedTurn("assistant", [TRUNCATED])


def _numbered(attributes: Json, prefix: str) -> dict[int, Json]:
    """The items under this prefix, in order, each with the rest of its attributes' names."""
    items = dict(enumerate(dicts(decoded(at(attributes, prefix)))))
    pattern = re.compile(rf"{re.escape(prefix)}\.(\d{{1,9}})\.(.+)")
    for name, value in attributes.items():
        if found := pattern.fullmatch(name):
            items.setdefault(int(found[1]), {})[found[2]] = value
    return dict(sorted(items.items()))


def _with_gaps(messages: dict[int, Any], start: int) -> list[Any]:
    """The messages, and a lost turn if their numbers begin after `start` or skip one."""
    skips = any(after - before > 1 for before, after in pairwise(messages))
    lost = skips or min(messages, default=start) > start
    return [*messages.values(), LOST_TURN] if lost else list(messages.values())


# The OpenInference conventions, which Phoenix uses.

COUNTS = ("prompt", "prompt_details.cache_read", "completion", "prompt_details.cache_write")


def _is_openinference_call(attributes: Json) -> bool | None:
    kind = as_text(at(attributes, "openinference.span.kind")).upper()
    return None if kind in ("", "UNKNOWN") else kind == "LLM"


def _read_openinference(attributes: Json) -> LoggedCall:
    turns, answers = (
        _openinference_messages(attributes, f"llm.{side}_messages") for side in ("input", "output")
    )
    tools = [at(tool, "tool.json_schema") for tool in _numbered(attributes, "llm.tools").values()]
    return LoggedCall(
        requests=[
            at(attributes, "input.value"),
            # Number 0 is kept for instructions, whether or not the request had any.
            {"messages": _with_gaps(turns, start=1), "tools": tools},
            at(attributes, "llm.invocation_parameters"),
        ],
        replies=[list(answers.values()), at(attributes, "output.value")],
        requested_model=at(attributes, "llm.request.model_name"),
        served_model=first(attributes, "llm.response.model_name", "llm.model_name"),
        usage=as_usage(*(at(attributes, f"llm.token_count.{name}") for name in COUNTS)),
        conversation_id=at(attributes, "session.id"),
    )


def _openinference_messages(attributes: Json, prefix: str) -> dict[int, Json]:
    return {
        number: _openinference_message(item)
        for number, item in _numbered(attributes, prefix).items()
    }


def _openinference_message(item: Json) -> Json:
    message = {name: at(item, f"message.{name}") for name in ("role", "name", "tool_call_id")}
    parts = [_openinference_part(part) for part in _numbered(item, "message.contents").values()]
    calls = [_openinference_call(call) for call in _numbered(item, "message.tool_calls").values()]
    if not calls and (name := at(item, "message.function_call_name")):
        calls = [{"name": name, "arguments": at(item, "message.function_call_arguments_json")}]
    return message | {"content": parts or at(item, "message.content"), "tool_calls": calls}


def _openinference_part(part: Json) -> Any:
    kind = at(part, "message_content.type")
    if kind in ("image", "audio") or first(part, "message_content.image.image.url"):
        return MEDIA
    if kind == "tool_use":
        # The call itself stands under tool_calls.
        return ""
    return {"type": kind or "text", "text": as_text(at(part, "message_content.text"))}


def _openinference_call(call: Json) -> Json:
    function = {name: at(call, f"tool_call.function.{name}") for name in ("name", "arguments")}
    return {"id": at(call, "tool_call.id"), "function": function}


# The span attributes of Vercel's AI SDK.


def _is_ai_sdk_call(attributes: Json) -> bool | None:
    operation = as_text(at(attributes, "ai.operationId"))
    return operation.endswith((".doGenerate", ".doStream")) if operation else None


def _read_ai_sdk(attributes: Json) -> LoggedCall:
    request = {name: at(attributes, f"ai.prompt.{name}") for name in ("messages", "tools")}
    text = as_text(first(attributes, "ai.response.text", "ai.response.object"))
    calls = as_list(decoded(at(attributes, "ai.response.toolCalls")))
    return LoggedCall(
        requests=[
            request | {"tool_choice": at(attributes, "ai.prompt.toolChoice")},
            _under(attributes, "ai.settings"),
        ],
        flags=[SCHEMA_MISSING] if "Object." in as_text(at(attributes, "ai.operationId")) else [],
        replies=[{"role": "assistant", "content": [text, *calls]}],
        requested_model=at(attributes, "ai.model.id"),
        served_model=at(attributes, "ai.response.model"),
        usage=_ai_sdk_usage(attributes),
    )


def _ai_sdk_format(attributes: Json) -> Json:
    schema = decoded(at(attributes, "ai.schema"))
    if not as_dict(schema) and at(attributes, "ai.settings.output") != "no-schema":
        return {}
    named = {name: attributes.get(f"ai.schema.{name}") for name in ("name", "description")}
    return {"response_format": {"type": "json", "schema": schema} | named}


def _ai_sdk_usage(attributes: Json) -> LoggedUsage | None:
    """The GenAI attributes beside these have no cached count. Version 6 is the first with this."""
    cached = at(attributes, "ai.usage.inputTokenDetails.cacheReadTokens")
    if cached is None:
        return None
    _read_ai_sdk, written = (
        at(attributes, f"ai.usage.{side}Tokens") for side in ("input", "output")
    )
    return as_usage(
        _read_ai_sdk, cached, written, at(attributes, "ai.usage.inputTokenDetails.cacheWriteTokens")
    )


# MLflow's attributes.

MLFLOW_COUNTS = (
    *("input_tokens", "cache_read_input_tokens"),
    *("output_tokens", "cache_creation_input_tokens"),
)


def _is_mlflow_call(attributes: Json) -> bool | None:
    kind = as_text(decoded(attributes.get("mlflow.spanType")))
    return None if kind in ("", "UNKNOWN") else kind in ("CHAT_MODEL", "LLM")


def _read_mlflow(attributes: Json) -> LoggedCall:
    if not attributes.keys() & {"mlflow.spanInputs", "mlflow.spanType"}:
        return LoggedCall()
    usage = attributes.get("mlflow.chat.tokenUsage")
    return LoggedCall(
        requests=[
            attributes.get("mlflow.spanInputs"),
            attributes.get("invocation_params"),
            {"tools": attributes.get("mlflow.chat.tools")},
        ],
        replies=[attributes.get("mlflow.spanOutputs")],
        requested_model=decoded(attributes.get("mlflow.llm.model")),
        usage=as_usage(*(at(usage, name) for name in MLFLOW_COUNTS)),
    )


# OpenTelemetry's GenAI conventions: the current ones, numbered attributes, and events.

OPERATIONS = ("chat", "generate_content", "text_completion", "completion", "responses")
SIGNS_OF_A_CALL = ("gen_ai.input.messages", "gen_ai.prompt.0.content")
# Some agents name their model on every span, so it takes one of these beside it.
BESIDE_MODEL = (
    "gen_ai.system",
    "gen_ai.usage",
    "gen_ai.response",
    "gen_ai.prompt",
    "gen_ai.output",
)
# With the SDK's upload hook, the span has only the address of each, under its name with _ref.
UPLOADED = ("gen_ai.input.messages", "gen_ai.system_instructions", "gen_ai.tool.definitions")
CACHED = ("cache_read.input_tokens", "cache_read_input_tokens")
EVENT_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}


def _is_genai_call(attributes: Json) -> bool:
    if operation := first(attributes, "gen_ai.operation.name", "llm.request.type"):
        if operation in OPERATIONS or _OTHER_KIND.search(as_text(operation)):
            return operation in OPERATIONS
    elif first(attributes, *SIGNS_OF_A_CALL) or _event_turns(attributes) or _choices(attributes):
        return True
    elif at(attributes, "gen_ai.request.model"):
        return any(at(attributes, name) or _under(attributes, name) for name in BESIDE_MODEL)
    return _has_model_and_messages(attributes)


def _read_genai(attributes: Json) -> LoggedCall:
    usage = _under(attributes, "gen_ai.usage")
    return LoggedCall(
        requests=[
            _request(attributes),
            at(attributes, "gcp.vertex.agent.llm_request"),
            _under(attributes, "gen_ai.request"),
            # Logfire's, as is response_data.
            attributes.get("request_data"),
        ],
        reasons=["truncated"] if any(_is_uploaded(attributes, name) for name in UPLOADED) else [],
        flags=[SCHEMA_MISSING] if at(attributes, "gen_ai.output.type") == "json" else [],
        replies=[
            at(attributes, "gen_ai.output.messages"),
            [_answer(item) for item in _numbered(attributes, "gen_ai.completion").values()],
            _choices(attributes),
            first(attributes, "gcp.vertex.agent.llm_response", "gen_ai.completion"),
            at(attributes, "response_data.message"),
        ],
        requested_model=at(attributes, "gen_ai.request.model"),
        served_model=at(attributes, "gen_ai.response.model"),
        usage=as_usage(
            first(usage, "input_tokens", "prompt_tokens"),
            first(usage, *CACHED),
            first(usage, "output_tokens", "completion_tokens"),
            first(usage, "cache_creation.input_tokens", "cache_creation_input_tokens"),
        ),
        conversation_id=first(attributes, "gen_ai.conversation.id", "gcp.vertex.agent.session_id"),
    )


def _is_uploaded(attributes: Json, name: str) -> bool:
    return f"{name}_ref" in attributes and name not in attributes


def _under(attributes: Json, prefix: str) -> Json:
    names = (name for name in attributes if name.startswith(f"{prefix}."))
    flat = {name.removeprefix(f"{prefix}."): attributes[name] for name in names}
    return as_dict(at(attributes, prefix)) | flat


def _request(attributes: Json) -> Json:
    turns = {n: _message(item) for n, item in _numbered(attributes, "gen_ai.prompt").items()}
    return {
        "system": decoded(first(attributes, *SYSTEM_PROMPTS)),
        "messages": first(attributes, "gen_ai.input.messages", "gen_ai.prompt")
        or _with_gaps(turns, start=0)
        or _event_turns(attributes),
        "tools": at(attributes, "gen_ai.tool.definitions")
        or list(_numbered(attributes, "llm.request.functions").values())
        or _pydantic_ai_tools(attributes),
    }


def _pydantic_ai_tools(attributes: Json) -> list[Any]:
    parameters = as_dict(decoded(attributes.get("model_request_parameters")))
    return as_list(parameters.get("function_tools")) + as_list(parameters.get("output_tools"))


def _message(item: Json) -> Json:
    calls = list(_numbered(item, "tool_calls").values())
    return item | {"content": _content(item.get("content")), "tool_calls": calls}


def _content(logged: Any) -> Any:
    """Several parts are logged as one JSON string. Any other JSON is the user's own text."""
    parts = decoded(logged)
    if not as_list(parts) or not all(_is_part(as_dict(part)) for part in parts):
        return logged
    return parts


def _is_part(part: Json) -> bool:
    kinds = ("text", "image_url", "image", "file", "input_audio", "document", "thinking")
    tools = ("tool_use", "tool_result", "input_text", "output_text", "input_image", "input_file")
    is_converse = len(part) == 1 and bool(part.keys() & {"text", "toolUse", "toolResult", "image"})
    return is_converse or part.get("type") in kinds + tools


def _answer(item: Json) -> Json:
    return {"role": "assistant"} | _message(item)


def _events(attributes: Json) -> list[Json]:
    return dicts(decoded(attributes.get("events")))


def _event_turns(attributes: Json) -> list[Json]:
    return [
        {"role": role, "tool_call_id": event.get("id")}
        | event
        | {"content": _content(event.get("content"))}
        for event in _events(attributes)
        if (role := EVENT_ROLES.get(as_text(event.get("event.name"))))
    ]


def _choices(attributes: Json) -> list[Json]:
    choices = [each for each in _events(attributes) if each.get("event.name") == "gen_ai.choice"]
    said = [choice.get("message") for choice in choices]
    return [{"role": "assistant"} | (as_dict(one) or {"content": _content(one)}) for one in said]


# The first that can tell says whether a span is a call. All of them read it.
CONVENTIONS = (
    _Convention(_is_openinference_call, _read_openinference),
    _Convention(_is_ai_sdk_call, _read_ai_sdk),
    _Convention(_is_mlflow_call, _read_mlflow),
    _Convention(_is_genai_call, _read_genai),
)
