"""Trace documents of OTLP, Tempo and Jaeger, opened into spans whose attributes are plain."""

from typing import Any

from switchgate.schemas.base import Json
from switchgate.tasks.ingest.values import as_dict, as_text, at, dicts, first, snake_keys

RESOURCES = ("resourceSpans", "resource_spans", "batches")
SCALARS = ("string_value", "int_value", "double_value", "bool_value", "bytes_value")


def unbundle(entry: Json) -> list[Any] | None:
    # Version 3 of Jaeger's API and version 2 of Tempo's each wrap the document.
    wrapped = as_dict(entry.get("result") or entry.get("trace"))
    document = wrapped if wrapped.keys() & set(RESOURCES) else entry
    if resources := dicts(first(document, *RESOURCES)):
        names = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
        scopes = [scope for resource in resources for scope in dicts(first(resource, *names))]
        return [plain_span(span) for scope in scopes for span in dicts(scope.get("spans"))]
    if resources := dicts(document.get("resourceLogs")):
        scopes = [scope for resource in resources for scope in dicts(resource.get("scopeLogs"))]
        return _spans_of_logs([log for scope in scopes for log in dicts(scope.get("logRecords"))])
    return [plain_span(span) for span in dicts(document.get("spans"))] or None


def plain_span(span: Json) -> Json:
    if "spanID" in span:
        return _from_jaeger(span)
    pairs = first(span, "attributes", "tags")
    return span | {"attributes": plain_attributes(pairs)} if dicts(pairs) else span


def _from_jaeger(span: Json) -> Json:
    """Jaeger keeps a status among the tags, events as logs, and a parent among the links."""
    tags = plain_attributes(first(span, "attributes", "tags"))
    logs = [plain_attributes(log.get("fields")) for log in dicts(span.get("logs"))]
    parents = [one for one in dicts(span.get("references")) if one.get("refType") != "FOLLOWS_FROM"]
    return span | {
        "attributes": tags,
        "events": [{"name": log.get("event"), "attributes": log} for log in logs],
        "parentSpanId": first(span, "parentSpanID") or at(parents, "0.spanID"),
        "status": {"code": "ERROR" if tags.get("error") in (True, "true") else None},
        "droppedAttributesCount": tags.get("otel.dropped_attributes_count"),
    }


def plain_attributes(pairs: Any) -> Json:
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
            return plain_attributes(at(pairs, "values"))
        case scalar:
            return first(scalar, *SCALARS)


def _spans_of_logs(logs: list[Json]) -> list[Json]:
    """Older instrumentation logs each message as an event, which names its span."""
    spans: dict[str, Json] = {}
    for log in logs:
        ids = {"traceId": log.get("traceId"), "spanId": log.get("spanId")}
        time = first(log, "timeUnixNano", "observedTimeUnixNano")
        span = spans.setdefault(as_text(ids), ids | {"startTimeUnixNano": time, "events": []})
        fields = plain_attributes(log.get("attributes")) | as_dict(_value(log.get("body")))
        span["events"].append({"name": log.get("eventName"), "attributes": fields})
    return [span | {"attributes": {}} for span in spans.values()]
