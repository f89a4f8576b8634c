"""The spans of Braintrust and Opik, which split a request between its input and its metadata."""

from typing import Any

from switchgate.schemas.base import Json
from switchgate.tasks.ingest.envelopes.attributes import attributes_of, read_attributes
from switchgate.tasks.ingest.envelopes.base import Envelope, LoggedCall, has_any
from switchgate.tasks.ingest.records.settings import fields_beside
from switchgate.tasks.ingest.values import (
    as_dict,
    as_text,
    as_usage,
    at,
    decoded,
    dicts,
    first,
    without,
)

BRAINTRUST_COUNTS = (
    *("prompt_tokens", "prompt_cached_tokens"),
    *("completion_tokens", "prompt_cache_creation_tokens"),
)
OPIK_TYPES = ("llm", "general", "tool", "guardrail")
OPIK_CACHED = (
    *("prompt_tokens_details.cached_tokens", "input_tokens_details.cached_tokens"),
    *("cache_read_input_tokens", "cacheReadInputTokens", "cached_content_token_count"),
)
OTHER_WORK = ("Embedding", "Moderation", "Transcription", "Speech", "doEmbed", "embed_content")
THREADS = ("metadata.thread_id", "metadata.session_id", "metadata.conversation_id")


def _split_call(given: Any, span: Json) -> LoggedCall:
    metadata = as_dict(decoded(span.get("metadata")))
    fields, unread = fields_beside(metadata, names_model=True)
    is_body = isinstance(given, dict) and "role" not in given
    call = LoggedCall(
        requests=[fields | given if is_body else given, fields],
        replies=[span.get("output")],
        unread=unread,
        requested_model=first(span, "model", "metadata.model", "metadata.ls_model_name"),
        call_id=span.get("id"),
        conversation_id=first(span, *THREADS),
        project_id=span.get("project_id"),
    )
    # Of a span that came over OpenTelemetry, the attributes are kept as metadata.
    return call.completed_by(read_attributes(attributes_of(metadata) or metadata))


def _operation(name: Any) -> str | None:
    """The wrappers' own names for other work. A user's name, such as "rerank", may be a chat's."""
    return as_text(name) if as_text(name) in OTHER_WORK else None


def _read_braintrust(span: Json) -> LoggedCall | None:
    kind = as_dict(decoded(span["span_attributes"]))
    # A scorer's calls judge production, and are no part of it.
    if kind.get("type") != "llm" or kind.get("purpose") == "scorer":
        return None
    metrics = as_dict(decoded(span.get("metrics")))
    own = LoggedCall(
        failed=bool(span.get("error")),
        operation=_operation(kind.get("name")),
        usage=as_usage(*map(metrics.get, BRAINTRUST_COUNTS)),
        started=metrics.get("start") or span.get("created"),
        ended=metrics.get("end"),
        platform="braintrust",
        trace_id=span.get("root_span_id"),
        span_id=span.get("span_id"),
        parent_id=at(span, "span_parents.0"),
    )
    return own.completed_by(_split_call(_system_first(decoded(span.get("input"))), span))


def _system_first(given: Any) -> Any:
    """Braintrust's wrapper of Anthropic appends the system prompt to the turns."""
    roles = [turn.get("role") for turn in dicts(given)]
    is_appended = roles[-1:] == ["system"] and roles.count("system") == 1
    return [given[-1], *given[:-1]] if is_appended else given


def _braintrust_page(page: Json) -> list[Any] | None:
    events = dicts(page.get("events"))
    return events if events and "span_attributes" in events[0] else None


BRAINTRUST = Envelope(
    has_any("span_attributes"),
    _read_braintrust,
    'a Braintrust export with no span of type "llm". Export all spans, not only roots',
    _braintrust_page,
)


def _is_opik(entry: Json) -> bool:
    """Langfuse has the same keys, so a table's headings pass as its own."""
    return entry.get("type") in OPIK_TYPES and "trace_id" in entry and "span_id" not in entry


def _read_opik(span: Json) -> LoggedCall | None:
    if span["type"] != "llm":
        return None
    given, answer, usage = (decoded(span.get(name)) for name in ("input", "output", "usage"))
    cached = first(usage, *(f"original_usage.{name}" for name in OPIK_CACHED))
    own = LoggedCall(
        failed=bool(span.get("error_info")),
        operation=_operation(span.get("name")),
        reasons=["truncated"] if at(given, "opik_truncated") else [],
        usage=as_usage(at(usage, "prompt_tokens"), cached, at(usage, "completion_tokens")),
        started=span.get("start_time"),
        ended=span.get("end_time"),
        platform="opik",
        trace_id=span["trace_id"],
        span_id=span.get("id"),
        parent_id=span.get("parent_span_id"),
    )
    whole = without(span, "output") if at(answer, "opik_truncated") else span
    return own.completed_by(_split_call(None if own.reasons else given, whole))


def _opik_page(page: Json) -> list[Any] | None:
    spans = dicts(page.get("content"))
    return spans if spans and _is_opik(spans[0]) else None


OPIK = Envelope(
    _is_opik,
    _read_opik,
    'an Opik export with no span of type "llm". Export spans, not only traces',
    _opik_page,
)
