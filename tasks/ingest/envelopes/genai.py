"""OpenTelemetry's GenAI conventions: the current ones, numbered attributes, and events."""

from typing import Any

from switchgate.schemas.base import Json
from switchgate.tasks.ingest.envelopes.base import Call
from switchgate.tasks.ingest.envelopes.numbered import numbered, with_gaps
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

OPERATIONS = ("chat", "generate_content", "text_completion", "completion", "responses")
SIGNS_OF_A_CALL = ("gen_ai.request.model", "gen_ai.input.messages", "gen_ai.prompt.0.content")
CACHED = ("cache_read.input_tokens", "cache_read_input_tokens")
EVENT_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}


def is_call(attributes: Json) -> bool:
    if operation := first(attributes, "gen_ai.operation.name", "llm.request.type"):
        return operation in OPERATIONS
    return bool(
        first(attributes, *SIGNS_OF_A_CALL) or _event_turns(attributes) or _choices(attributes)
    )


def read(attributes: Json) -> Call:
    usage = _under(attributes, "gen_ai.usage")
    return Call(
        requests=[
            _request(attributes),
            at(attributes, "gcp.vertex.agent.llm_request"),
            _under(attributes, "gen_ai.request"),
        ],
        replies=[
            at(attributes, "gen_ai.output.messages"),
            [_answer(item) for item in numbered(attributes, "gen_ai.completion").values()],
            _choices(attributes),
            first(attributes, "gcp.vertex.agent.llm_response", "gen_ai.completion"),
        ],
        requested_model=at(attributes, "gen_ai.request.model"),
        served_model=at(attributes, "gen_ai.response.model"),
        usage=as_usage(
            first(usage, "input_tokens", "prompt_tokens"),
            first(usage, *CACHED),
            first(usage, "output_tokens", "completion_tokens"),
        ),
        conversation_id=first(attributes, "gen_ai.conversation.id", "gcp.vertex.agent.session_id"),
    )


def _under(attributes: Json, prefix: str) -> Json:
    names = (name for name in attributes if name.startswith(f"{prefix}."))
    flat = {name.removeprefix(f"{prefix}."): attributes[name] for name in names}
    return as_dict(at(attributes, prefix)) | flat


def _request(attributes: Json) -> Json:
    turns = {n: _message(item) for n, item in numbered(attributes, "gen_ai.prompt").items()}
    return {
        "system": decoded(at(attributes, "gen_ai.system_instructions")),
        "messages": first(attributes, "gen_ai.input.messages", "gen_ai.prompt")
        or with_gaps(turns, start=0)
        or _event_turns(attributes),
        "tools": at(attributes, "gen_ai.tool.definitions")
        or list(numbered(attributes, "llm.request.functions").values())
        or _pydantic_ai_tools(attributes),
    }


def _pydantic_ai_tools(attributes: Json) -> list[Any]:
    parameters = as_dict(decoded(attributes.get("model_request_parameters")))
    return as_list(parameters.get("function_tools")) + as_list(parameters.get("output_tools"))


def _message(item: Json) -> Json:
    calls = list(numbered(item, "tool_calls").values())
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
