"""Batch files of OpenAI and Anthropic. A line holds a request or a reply, never both."""

from typing import Any

from switchgate.schemas.base import Json
from switchgate.tasks.ingest.envelopes.base import Envelope, LoggedCall
from switchgate.tasks.ingest.values import as_dict, dicts, first


def _recognises(line: Json) -> bool:
    return "custom_id" in line and bool(line.keys() & {"body", "params", "response", "result"})


def _unbundle(entry: Json) -> list[Any] | None:
    """Anthropic has no input file. What can be kept is the body that created the batch."""
    requests = dicts(entry.get("requests"))
    return requests if requests and _recognises(requests[0]) else None


def _read(line: Json) -> LoggedCall | None:
    reply = first(line, "response.body", "result.message")
    # An output does not name its endpoint. Embeddings, images and moderation answer with these.
    if as_dict(reply).keys() & {"data", "results"}:
        return None
    return LoggedCall(
        requests=[first(line, "body", "params")],
        replies=[reply],
        as_sent="params" not in line,
        failed=bool(line.get("error")),
        operation=line.get("url"),
        batch_id=line["custom_id"],
    )


ENVELOPE = Envelope(
    _recognises, _read, "a batch of embeddings, or other work that is not chat", _unbundle
)
