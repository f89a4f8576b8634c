"""Amazon Bedrock's model invocation logs, from S3 or CloudWatch."""

from typing import Any

from switchgate.schemas.base import Json
from switchgate.tasks.ingest.envelopes.base import Call, Envelope
from switchgate.tasks.ingest.values import as_count, as_dict, as_usage, at, decoded, first


def _unbundle(entry: Json) -> list[Any] | None:
    """CloudWatch holds each record as a string, in an event, in a page of events."""
    if "schemaType" in as_dict(record := decoded(first(entry, "message", "@message"))):
        return [record]
    events = first(entry, "logEvents", "events")
    return events if isinstance(at(events, "0.message"), str) else None


def _read(record: Json) -> Call:
    cached = at(record, "input.cacheReadInputTokenCount")
    uncached = at(record, "input.inputTokenCount"), at(record, "input.cacheWriteInputTokenCount")
    return Call(
        requests=[at(record, "input.inputBodyJson")],
        replies=[at(record, "output.outputBodyJson")],
        failed=bool(record.get("errorCode")),
        operation=record.get("operation"),
        requested_model=record.get("modelId"),
        usage=as_usage(as_count(cached, *uncached), cached, at(record, "output.outputTokenCount")),
        started=record.get("timestamp"),
        call_id=record.get("requestId"),
    )


ENVELOPE = Envelope(
    lambda entry: "schemaType" in entry and "modelId" in entry,
    _read,
    "a Bedrock invocation log of embeddings or images only",
    _unbundle,
)
