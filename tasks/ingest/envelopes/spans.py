"""Spans of OpenTelemetry, Phoenix and MLflow, however the exporter spells their fields."""

import base64
import re
from typing import Any

from switchgate.schemas.base import Json
from switchgate.tasks.ingest.envelopes.attributes import (
    attributes_of,
    is_call,
    outer_span,
    read_attributes,
)
from switchgate.tasks.ingest.envelopes.base import Envelope, LoggedCall, OuterSpan
from switchgate.tasks.ingest.values import (
    as_count,
    as_dict,
    as_text,
    at,
    decoded,
    dicts,
    first,
    snake_keys,
)

# JavaScript's SDK has the ids under spanContext, and its console exporter has a plain id.
SPAN_ID = (
    *("spanId", "spanID", "span_id", "context.span_id"),
    *("spanContext.spanId", "_spanContext.spanId", "id"),
)
TRACE_ID = (
    *("traceId", "traceID", "trace_id", "context.trace_id"),
    *("spanContext.traceId", "_spanContext.traceId"),
)
PARENT_ID = ("parentSpanId", "parent_span_id", "parent_id", "parentSpanContext.spanId", "parentId")
STARTED = ("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", "timestamp")
ENDED = ("endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")
_ID_KEYS = {"spanId", "spanID", "span_id", "context.span_id", "context", "traceId"}
STATUS = ("status.code", "status.status_code", "status_code", "attributes.otel.status_code")
_BASE64_ID = re.compile(r"[A-Za-z0-9+/]{11}=|[A-Za-z0-9+/]{22}==")
_HEX_ID = re.compile(r"(?:[0-9a-fA-F]{16}){1,2}")


def _recognises(entry: Json) -> bool:
    has_attributes = any(name.startswith("attributes") for name in entry)
    ids = {*_ID_KEYS, "spanContext", "_spanContext"} if has_attributes else {"spanId", "spanID"}
    return bool(entry.keys() & ids)


def _read(logged: Json) -> LoggedCall | None:
    span = _plain_span(logged)
    attributes = _attributes(span)
    if not is_call(attributes):
        return None
    span_id = _hex(first(span, *SPAN_ID))
    call = LoggedCall(
        failed=first(span, *STATUS) in (2, "ERROR", "STATUS_CODE_ERROR"),
        reasons=["truncated"] if _lost_attributes(span, attributes) else [],
        started=_time(first(span, *STARTED)),
        ended=_time(first(span, *ENDED)),
        # Jaeger gives a duration in microseconds, and no end.
        latency_ms=(as_count(span.get("duration")) or 0) / 1000 if "spanID" in span else None,
        call_id=span_id,
        platform="phoenix" if at(attributes, "openinference.span.kind") else "opentelemetry",
        trace_id=_hex(first(span, *TRACE_ID)),
        span_id=span_id,
        parent_id=_hex(first(span, *PARENT_ID)),
    )
    call.completed_by(read_attributes(attributes))
    return call.completed_by(LoggedCall(conversation_id=span.get("session_id")))


def _outer(logged: Json) -> OuterSpan:
    span = _plain_span(logged)
    ids = (_hex(first(span, *names)) for names in (TRACE_ID, SPAN_ID, PARENT_ID))
    return outer_span(_attributes(span), *ids)


def _time(logged: Any) -> Any:
    """JavaScript's is a pair of seconds and nanoseconds."""
    match logged:
        case [int(seconds), int(nanoseconds)]:
            return seconds * 10**9 + nanoseconds
    return logged


def _attributes(span: Json) -> Json:
    """The span's attributes, with what its events hold."""
    events = [_event(event) for event in dicts(decoded(first(span, "events", "span_events")))]
    of_events = {name: value for event in events for name, value in event.items()}
    kind = {"openinference.span.kind": span.get("span_kind")} if span.get("span_kind") else {}
    attributes = attributes_of(span)
    if as_text(attributes.get("mlflow.spanType")).startswith('"'):
        # MLflow writes each value as JSON, names and numbers too.
        attributes = {name: decoded(value) for name, value in attributes.items()}
    return kind | of_events | {"events": events} | attributes


def _event(event: Json) -> Json:
    name = first(event, "name", "event_name")
    return {"event.name": name} | _plain_attributes(event.get("attributes"))


def _lost_attributes(span: Json, attributes: Json) -> bool:
    """A span over its limit drops attributes. That is harmless if one holds the whole request."""
    dropped = as_count(first(span, "droppedAttributesCount", "dropped_attributes_count"))
    return bool(dropped) and "model" not in as_dict(decoded(at(attributes, "input.value")))


def _hex(logged: Any) -> str:
    """An id as platforms take it back. OTLP allows hex in either case."""
    text = as_text(logged)
    if _BASE64_ID.fullmatch(text):
        return base64.b64decode(text).hex()
    text = text.removeprefix("0x")
    return text.lower() if _HEX_ID.fullmatch(text) else text


# Trace documents of OTLP, Tempo and Jaeger, opened into spans whose attributes are plain.

RESOURCES = ("resourceSpans", "resource_spans", "batches")
SCALARS = ("string_value", "int_value", "double_value", "bool_value", "bytes_value")


def _unbundle(entry: Json) -> list[Any] | None:
    # Version 3 of Jaeger's API and version 2 of Tempo's each wrap the document.
    wrapped = as_dict(entry.get("result") or entry.get("trace"))
    document = wrapped if wrapped.keys() & set(RESOURCES) else entry
    if found := _spans_of(document) + _spans_of_logs(document):
        return found
    if spans := dicts(at(document, "data.spans")):
        session = first(document, "info.trace_metadata.mlflow.trace.session")
        return [{"session_id": session} | span for span in spans]
    return [_plain_span(span) for span in dicts(decoded(document.get("spans")))] or None


def _spans_of(document: Json) -> list[Json]:
    names = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
    resources = dicts(first(document, *RESOURCES))
    scopes = [scope for resource in resources for scope in dicts(first(resource, *names))]
    return [_plain_span(span) for scope in scopes for span in dicts(scope.get("spans"))]


def _plain_span(span: Json) -> Json:
    if "spanID" in span:
        return _from_jaeger(span)
    pairs = first(span, "attributes", "tags")
    return span | {"attributes": _plain_attributes(pairs)} if dicts(pairs) else span


def _from_jaeger(span: Json) -> Json:
    """Jaeger keeps a status among the tags, events as logs, and a parent among the links."""
    tags = _plain_attributes(first(span, "attributes", "tags"))
    logs = [_plain_attributes(log.get("fields")) for log in dicts(span.get("logs"))]
    parents = [one for one in dicts(span.get("references")) if one.get("refType") != "FOLLOWS_FROM"]
    return span | {
        "attributes": tags,
        "events": [{"name": log.get("event"), "attributes": log} for log in logs],
        "parentSpanId": first(span, "parentSpanID") or at(parents, "0.spanID"),
        "status": {"code": "ERROR" if tags.get("error") in (True, "true") else None},
        "droppedAttributesCount": tags.get("otel.dropped_attributes_count"),
    }


def _plain_attributes(pairs: Any) -> Json:
    if isinstance(pairs, dict):
        return pairs
    return {as_text(pair.get("key")): _value(pair.get("value")) for pair in dicts(pairs)}


def _value(tagged: Any) -> Any:
    if not isinstance(tagged, dict):
        return tagged
    match snake_keys(tagged):
        case {"array_value": array}:
            return [_value(item) for item in dicts(at(array, "values"))]
        case {"kvlist_value": pairs}:
            return _plain_attributes(at(pairs, "values"))
        case scalar:
            return first(scalar, *SCALARS)


def _spans_of_logs(document: Json) -> list[Json]:
    """Older instrumentation logs each message as an event, which names its span."""
    spans: dict[str, Json] = {}
    resources = dicts(document.get("resourceLogs"))
    scopes = [scope for resource in resources for scope in dicts(resource.get("scopeLogs"))]
    for log in (log for scope in scopes for log in dicts(scope.get("logRecords"))):
        ids = {"traceId": log.get("traceId"), "spanId": log.get("spanId")}
        time = first(log, "timeUnixNano", "observedTimeUnixNano")
        span = spans.setdefault(as_text(ids), ids | {"startTimeUnixNano": time, "events": []})
        fields = _plain_attributes(log.get("attributes")) | as_dict(_value(log.get("body")))
        span["events"].append({"name": log.get("eventName"), "attributes": fields})
    return [span | {"attributes": {}} for span in spans.values()]


ENVELOPE = Envelope(
    _recognises,
    _read,
    "a trace with no model span. Turn on a GenAI or OpenInference instrumentation",
    _unbundle,
    _outer,
)
