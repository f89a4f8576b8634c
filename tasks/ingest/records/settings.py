"""A request's fields under their Chat Completions names, and never its credentials."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Any

import msgspec

from switchgate.schemas.base import Json
from switchgate.schemas.corpus import LoggedRequest
from switchgate.tasks.ingest.dialects import read_as
from switchgate.tasks.ingest.dialects.base import Blocked, LeftOut
from switchgate.tasks.ingest.values import as_dict, as_text, decoded, snake_case, ungrouped

Positive = Annotated[int, msgspec.Meta(gt=0)]
Finite = Annotated[float, msgspec.Meta(ge=-100, le=100)]

# The Chat Completions settings that can shape an answer.
SETTINGS: dict[str, Any] = {
    "frequency_penalty": Finite,
    "logit_bias": dict[str, Finite],
    "max_completion_tokens": Positive,
    "max_tokens": Positive,
    "n": Positive,
    "parallel_tool_calls": bool,
    "prediction": Json,
    "presence_penalty": Finite,
    "reasoning_effort": str,
    "response_format": Json,
    "seed": int,
    "stop": str | list[str],
    "temperature": Finite,
    "tool_choice": str | Json,
    "top_p": Finite,
    "verbosity": str,
}
# Anthropic's and Gemini's, which no other API takes.
THINKING: dict[str, Any] = {"thinking": dict[str, str | int], "thinking_budget": int}
# The flag of a request that asked for JSON of some schema. It stands unless the schema is found.
SCHEMA_MISSING = "response_schema_missing"
CONVERSATION = ("messages", "system", "tools", "model")

# These cannot shape an answer, so to leave them out is not worth a word.
_BOOKKEEPING = re.compile(
    r"stream|store$|user$|metadata|service_tier|safety_identifier|prompt_cache|include$|labels"
    r"|anthropic_version|litellm_|proxy_server|request_metadata|additional_model_response"
)
# Credentials, and what else an SDK takes for the connection rather than the request.
_CLIENT_ONLY = re.compile(
    r"api_?key|authorization|headers|secret|password|credential|access_key|cookie"
    r"|(^|access_|session_|auth_|bearer_|ad_|api_)token$"
    r"|^(http_options|extra_query|timeout|api_base|base_url)$"
)
# Text in these stays text, even if it looks like JSON.
_MAY_BE_TEXT = (
    "system",
    "instructions",
    "system_instruction",
    "system_prompt",
    "system_message",
    "input",
    "contents",
    "prompt",
    "stop",
)
# Their keys are the user's own names, such as a schema's "password" property.
_HOLD_SCHEMAS = ("response_format", "tool_choice", "functions", "guided_json")
_HOLDERS = {
    *("metadata", "params", "parameters", "options", "kwargs", "settings", "extra", "extra_body"),
    *("config", "model_parameters", "model_params", "model_kwargs", "invocation_params"),
}
_SOUNDS_SENT = re.compile(
    r"(^|_)(sys|system|instructions?|persona|tools|schema|contexts?|history|documents|prompt)(_|$)"
)
# A value no longer than this is more likely a version or an id than what was sent.
LONGEST_ID = 40


def settings_as_sent(body: Json) -> Json:
    """Every field beside the model, messages and tools, as it went over the wire."""
    fields = {name: value for name, value in body.items() if name not in CONVERSATION}
    # An SDK sends the fields of extra_body among the others.
    return as_dict(_without_credentials(as_dict(fields.pop("extra_body", None)) | fields))


def _without_credentials(logged: Any) -> Any:
    if isinstance(logged, list):
        return [_without_credentials(item) for item in logged]
    if not isinstance(logged, dict):
        return logged
    return {
        name: value if name in _HOLD_SCHEMAS else _without_credentials(value)
        for name, value in logged.items()
        if not _is_client_only(name)
    }


@lru_cache(maxsize=4096)
def _is_client_only(name: str) -> bool:
    return _CLIENT_ONLY.search(snake_case(name).replace("-", "_")) is not None


def translate_fields(body: Json, request: LoggedRequest) -> tuple[Json, set[str]]:
    """Fill in the request's settings. Returns its conversation, and the names nobody knows."""
    conversation: Json = {}
    unknown = set()
    for name, value in _translated(body, request):
        if name in CONVERSATION:
            conversation.setdefault(name, value)
        elif name == "response_format" and "type" not in as_dict(value):
            # Tracers log the class that stood for the schema by its name.
            request.flags.add(SCHEMA_MISSING)
        elif name in SETTINGS:
            request.settings |= _checked(name, value, SETTINGS)
        elif not _BOOKKEEPING.match(name):
            unknown.add(name)
    return conversation, unknown


def fields_beside(entry: Json, *, names_model: bool = False) -> tuple[Json, list[str]]:
    """The parts of a request that stand among other data, beside its turns or in metadata.

    The second value names the keys that sound like such a part, and that nobody knows.
    """
    fields: Json = {}
    unread: list[str] = []
    names_model = names_model or bool(entry.get("model"))
    for logged_name, value in entry.items():
        name = snake_case(logged_name)
        if name in _HOLDERS and (inside := as_dict(decoded(value))):
            inner, inner_unread = fields_beside(inside, names_model=names_model)
            fields, unread = inner | fields, unread + inner_unread
        elif _is_unset(name, value) or _BOOKKEEPING.match(name) or _is_turns(name, value):
            continue
        elif _is_field(name, value, names_model):
            fields[name] = value
        elif _SOUNDS_SENT.search(name) and len(as_text(value)) > LONGEST_ID:
            unread.append(name)
    return fields, unread


def _is_turns(name: str, value: Any) -> bool:
    is_stored_prompt = as_text(as_dict(value).get("id")).startswith("pmpt_")
    return name in ("messages", "input", "contents", "prompt", "prompts") and not is_stored_prompt


def _is_field(name: str, value: Any, names_model: bool) -> bool:
    if name in SETTINGS or name in CONVERSATION:
        return True
    # In a set of examples, these may be for whoever grades them.
    if name == "instructions":
        return names_model
    # Other data often has a body, a container or a conversation of its own.
    if name in ("body", "container", "conversation") and isinstance(value, str):
        return value.startswith(("container_", "conv_"))
    return read_as("field", name, value if name in _MAY_BE_TEXT else decoded(value)) is not None


def _translated(fields: Json, request: LoggedRequest) -> Iterator[tuple[str, Any]]:
    for logged_name, logged in fields.items():
        name = snake_case(logged_name)
        value = logged if name in _MAY_BE_TEXT else decoded(logged)
        if _is_client_only(name) or _is_unset(name, value):
            continue
        match value if name == "extra_body" else read_as("field", name, value):
            case Blocked(reason):
                request.reasons.add(reason)
            case LeftOut(left_out):
                request.left_out.add(left_out)
                if left_out in THINKING:
                    request.thinking |= _checked(left_out, value, THINKING)
            case dict(others):
                yield from _translated(others, request)
            case _:
                yield name, value


def _is_unset(name: str, value: Any) -> bool:
    # Empty options still turn the search on.
    return value in (None, "", []) or (value == {} and name != "web_search_options")


def _checked(name: str, value: Any, types: dict[str, Any]) -> Json:
    """Tracers log numbers as text, and fill settings that were not given with -1 or "inf"."""
    if types[name] is Positive:
        value = ungrouped(value)
    elif types[name] is Finite and isinstance(value, str):
        value = value.replace(",", ".")
    try:
        return {name: msgspec.convert(value, types[name], strict=False)}
    except msgspec.ValidationError:
        return {}
