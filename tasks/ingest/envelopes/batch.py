"""Batch files of OpenAI and Anthropic. A line holds a request or a reply, never both."""

from switchgate.schemas.base import Json
from switchgate.tasks.ingest.envelopes.base import Call, Envelope
from switchgate.tasks.ingest.values import first


def _recognises(line: Json) -> bool:
    return "custom_id" in line and bool(line.keys() & {"body", "params", "response", "result"})


def _read(line: Json) -> Call:
    request = first(line, "body", "params")
    return Call(
        requests=[request],
        replies=[first(line, "response.body", "result.message")],
        as_sent="params" not in line,
        failed=bool(line.get("error")),
        operation=first(line, "url", "response.body.data.0.object"),
        batch_id=line["custom_id"],
    )


ENVELOPE = Envelope(_recognises, _read, "a batch of embeddings, or other work that is not chat")
