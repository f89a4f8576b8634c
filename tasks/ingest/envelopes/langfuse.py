"""Langfuse observations, from any of its exports and APIs."""

from typing import Any

from switchgate.schemas.base import Json
from switchgate.schemas.corpus import LoggedUsage
from switchgate.tasks.ingest.dialects.base import schema_format
from switchgate.tasks.ingest.envelopes.attributes import attributes_of, outer_span, read_attributes
from switchgate.tasks.ingest.envelopes.base import Envelope, LoggedCall, OuterSpan
from switchgate.tasks.ingest.values import (
    as_count,
    as_dict,
    as_text,
    as_usage,
    at,
    decoded,
    dicts,
    first,
    is_cut,
    snake_keys,
    without,
)

# The API cuts each metadata value here unless told otherwise, and leaves no mark.
METADATA_CUT = 200
CACHED = (
    *("input_cached_tokens", "input_cache_read", "cache_read_input_tokens"),
    *("input_priority_cache_read", "input_flex_cache_read"),
)
IN_INPUT = {"input", "instructions", "messages", "tools", "functions"}
IN_METADATA = ("tools", "instructions", "system_prompt", "system_instruction")
BESIDE_INPUT = {"tool_choice", "parallel_tool_calls", "function_call"}
# The LangChain handler leaves these in the counts that they are parts of.
COUNTED_TWICE = ("input_priority", "output_priority", "cache_creation_ephemeral")


def _recognises(entry: Json) -> bool:
    keys = entry.keys()
    is_observation = "type" in keys and keys & {"traceId", "trace_id"} and "messages" not in keys
    is_trace = "input" in keys and keys & {"bookmarked", "htmlPath", "release"}
    return bool(is_observation or is_trace) and "span_id" not in keys


def _unbundle(entry: Json) -> list[Any] | None:
    observations = dicts(entry.get("observations")) or dicts(at(entry, "trace.observations"))
    of_trace = {name: first(entry, f"trace.{name}", name) for name in ("sessionId", "userId")}
    return [of_trace | each for each in observations] or None


def _read(entry: Json) -> LoggedCall | None:
    if as_text(entry.get("type")).strip().upper() != "GENERATION":
        return None
    row = snake_keys(entry)
    metadata = as_dict(decoded(row.get("metadata")))
    # The AI SDK logs the provider's name as "system".
    parameters = without(as_dict(decoded(row.get("model_parameters"))), "system")
    wanted = decoded(first(metadata, "response_format", "text_format"))
    settings = _format(wanted) | parameters
    call = LoggedCall(
        requests=[
            _with_settings(row.get("input"), settings),
            settings,
            {name: metadata.get(name) for name in IN_METADATA},
        ],
        reasons=["truncated"] if is_cut(wanted) else [],
        replies=[row.get("output")],
        failed=row.get("level") == "ERROR",
        requested_model=first(row, "metadata.ls_model_name", "provided_model_name", "model"),
        usage=_usage(row),
        started=row.get("start_time"),
        ended=row.get("end_time"),
        call_id=row.get("id"),
        conversation_id=first(row, "session_id", "metadata.thread_id"),
        platform="langfuse",
        project_id=row.get("project_id"),
        trace_id=row.get("trace_id"),
        span_id=row.get("id"),
        parent_id=row.get("parent_observation_id"),
    )
    call.completed_by(read_attributes(_marked_where_cut(attributes_of(metadata))))
    return call.completed_by(LoggedCall(requests=[{"tools": _definitions(row)}]))


def _outer(entry: Json) -> OuterSpan:
    row = snake_keys(entry)
    kind = {"openinference.span.kind": row.get("type")}
    attributes = kind | _marked_where_cut(attributes_of(as_dict(decoded(row.get("metadata")))))
    return outer_span(attributes, *map(row.get, ("trace_id", "id", "parent_observation_id")))


def _with_settings(logged: Any, settings: Json) -> Any:
    """The OpenAI wrapper puts a few settings in the input, which would pass for all of them."""
    body = decoded(logged)
    names = as_dict(body).keys()
    is_partial = names & BESIDE_INPUT and names <= BESIDE_INPUT | IN_INPUT
    return settings | body if is_partial else logged


def _format(wanted: Any) -> Json:
    """The OpenAI wrapper keeps it in the metadata: as it was sent, or a class's bare schema."""
    match wanted:
        case {"type": "json_schema" | "json_object"}:
            return {"response_format": wanted}
        case {"type": "object"}:
            return {"response_format": schema_format(wanted)}
    return {}


def _marked_where_cut(attributes: Json) -> Json:
    sizes = {name: len(value) for name, value in attributes.items() if isinstance(value, str)}
    if max(sizes.values(), default=0) != METADATA_CUT:
        return attributes
    cut = (name for name, size in sizes.items() if size == METADATA_CUT)
    return attributes | {name: f"{attributes[name]}...[truncated]" for name in cut}


def _definitions(row: Json) -> list[Json]:
    by_name = as_dict(decoded(row.get("tool_definitions")))
    return [{"name": name} | as_dict(decoded(tool)) for name, tool in by_name.items()]


def _usage(row: Json) -> LoggedUsage | None:
    """Langfuse keeps cached and reasoning tokens apart from `input` and `output`."""
    details = as_dict(decoded(row.get("usage_details")))
    apart = {name: count for name, count in details.items() if not name.startswith(COUNTED_TWICE)}
    by_modality = [count for name, count in apart.items() if name.startswith("cached_modality_")]
    read = [count for name, count in apart.items() if "input" in name] + by_modality
    cached = as_count(first(details, *CACHED)) if not by_modality else as_count(*by_modality)
    written = [count for name, count in apart.items() if "output" in name]
    stored = first(details, "input_cache_creation", "cache_creation_input_tokens")
    return as_usage(as_count(*read), cached, as_count(*written), stored) or as_usage(
        first(row, "input_usage", "usage.input", "prompt_tokens"),
        None,
        first(row, "output_usage", "usage.output", "completion_tokens"),
    )


ENVELOPE = Envelope(
    _recognises,
    _read,
    "a Langfuse export with no generations. Traces hold only your application's input and output: "
    "export observations of type GENERATION",
    _unbundle,
    _outer,
)
