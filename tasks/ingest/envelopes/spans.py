"""Spans of OpenTelemetry and Phoenix, however the exporter spells their fields."""

import base64
import re
from typing import Any

from switchgate.schemas.base import Json
from switchgate.tasks.ingest.envelopes import otlp
from switchgate.tasks.ingest.envelopes.attributes import attributes_of, is_call, read_attributes
from switchgate.tasks.ingest.envelopes.base import Call, Envelope
from switchgate.tasks.ingest.values import as_count, as_dict, as_text, at, decoded, dicts, first

SPAN_ID = ("spanId", "spanID", "span_id", "context.span_id")
TRACE_ID = ("traceId", "traceID", "trace_id", "context.trace_id")
PARENT_ID = ("parentSpanId", "parent_span_id", "parent_id")
STATUS = ("status.code", "status.status_code", "status_code", "attributes.otel.status_code")
_BASE64_ID = re.compile(r"[A-Za-z0-9+/]{11}=|[A-Za-z0-9+/]{22}==")
_HEX_ID = re.compile(r"(?:[0-9a-fA-F]{16}){1,2}")


def _recognises(entry: Json) -> bool:
    has_attributes = any(name.startswith("attributes") for name in entry)
    return bool(entry.keys() & ({*SPAN_ID, "context"} if has_attributes else {"spanId", "spanID"}))


def _read(logged: Json) -> Call | None:
    span = otlp.plain_span(logged)
    attributes = _attributes(span)
    if not is_call(attributes):
        return None
    span_id = _hex(first(span, *SPAN_ID))
    call = Call(
        failed=first(span, *STATUS) in (2, "ERROR", "STATUS_CODE_ERROR"),
        reasons=["truncated"] if _lost_attributes(span, attributes) else [],
        started=first(span, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime"),
        ended=first(span, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime"),
        # Jaeger gives a duration in microseconds, and no end.
        latency_ms=(as_count(span.get("duration")) or 0) / 1000 if "spanID" in span else None,
        call_id=span_id,
        platform="phoenix" if at(attributes, "openinference.span.kind") else "opentelemetry",
        trace_id=_hex(first(span, *TRACE_ID)),
        span_id=span_id,
        parent_id=_hex(first(span, *PARENT_ID)),
    )
    return call.completed_by(read_attributes(attributes))


def _attributes(span: Json) -> Json:
    """The span's attributes, with what its events hold."""
    events = [_event(event) for event in dicts(decoded(first(span, "events", "span_events")))]
    of_events = {name: value for event in events for name, value in event.items()}
    kind = {"openinference.span.kind": span.get("span_kind")} if span.get("span_kind") else {}
    return kind | of_events | {"events": events} | attributes_of(span)


def _event(event: Json) -> Json:
    name = first(event, "name", "event_name")
    return {"event.name": name} | otlp.plain_attributes(event.get("attributes"))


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


ENVELOPE = Envelope(
    _recognises,
    _read,
    "a trace with no model span. Turn on a GenAI or OpenInference instrumentation",
    otlp.unbundle,
)
