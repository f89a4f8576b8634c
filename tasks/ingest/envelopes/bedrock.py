"""Amazon Bedrock's model invocation logs, from S3 or CloudWatch."""

import re
from typing import Any

from switchgate.schemas.base import Json
from switchgate.schemas.corpus import LoggedUsage
from switchgate.tasks.ingest.envelopes.base import Envelope, LoggedCall
from switchgate.tasks.ingest.values import (
    as_count,
    as_dict,
    as_list,
    as_text,
    as_usage,
    at,
    decoded,
    dicts,
    first,
)

# Amazon's other models for images and embeddings are told apart as any host's are.
_MAKES_MEDIA = re.compile(r"stability\.|luma\.|nova-reel|nova-.*sonic")


def _unbundle(entry: Json) -> list[Any] | None:
    """CloudWatch holds each record as a string, in an event, in a page of events."""
    if "schemaType" in as_dict(record := decoded(first(entry, "message", "@message"))):
        return [record]
    if isinstance(at(entry, "results.0.0.field"), str):
        return [_insights_row(row) for row in as_list(decoded(entry.get("results")))]
    events = first(entry, "logEvents", "events")
    return events if isinstance(at(events, "0.message"), str) else None


def _insights_row(cells: Any) -> Json:
    return {as_text(cell.get("field")): cell.get("value") for cell in dicts(cells)}


def _read(record: Json) -> LoggedCall | None:
    if _MAKES_MEDIA.search(as_text(record["modelId"])):
        return None
    request, reply = at(record, "input.inputBodyJson"), at(record, "output.outputBodyJson")
    last_event = (dicts(decoded(reply)) or [{}])[-1]
    return LoggedCall(
        requests=[request],
        replies=[reply],
        failed=bool(record.get("errorCode")),
        operation=record.get("operation"),
        # A body of over 100 KB is moved to a file of its own.
        reasons=["truncated"] if not request and at(record, "input.inputBodyS3Path") else [],
        requested_model=record["modelId"],
        usage=_usage(record),
        started=record.get("timestamp"),
        latency_ms=at(last_event, "amazon-bedrock-invocationMetrics.invocationLatency"),
        call_id=record.get("requestId"),
    )


def _usage(record: Json) -> LoggedUsage | None:
    cached = at(record, "input.cacheReadInputTokenCount")
    written = at(record, "input.cacheWriteInputTokenCount")
    read = as_count(cached, at(record, "input.inputTokenCount"), written)
    return as_usage(read, cached, at(record, "output.outputTokenCount"), written)


ENVELOPE = Envelope(
    lambda entry: "schemaType" in entry and "modelId" in entry,
    _read,
    "a Bedrock invocation log of embeddings or images only",
    _unbundle,
)
