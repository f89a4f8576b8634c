"""A request's settings, as Anthropic's Messages API takes them."""

import re

from switchgate.providers.draft import Draft
from switchgate.providers.hosts import HOSTS
from switchgate.providers.keys import ANTHROPIC_VERSION
from switchgate.schemas.base import Json
from switchgate.schemas.model import Model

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


def claude_version(model: Model) -> tuple[int, int] | None:
    """(4, 5) for claude-haiku-4-5-20251001; None for a model that is no Claude."""
    found = re.search(r"claude-(?:[a-z]+-)?(\d+)(?:[-.](\d{1,2})(?!\d))?", model.entry.model)
    return (int(found[1]), int(found[2] or 0)) if found else None


def write_settings(draft: Draft) -> Json:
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
    version = claude_version(draft.model) or (0, 0)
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
    is_older = (claude_version(model) or (0, 0)) < FIRST_WITHOUT_FORCED_TOOLS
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
