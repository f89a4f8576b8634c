"""The plain traffic line: a request and its response, with ids beside them.

A log format that an extension adds turns each of its entries into such a line.
"""

import re
from typing import Any
from urllib.parse import unquote

from switchgate.schemas.base import Json
from switchgate.schemas.errors import InputError
from switchgate.schemas.extension import LogFormat
from switchgate.schemas.outside_code import call_outside
from switchgate.tasks.ingest.envelopes.base import Envelope, LoggedCall
from switchgate.tasks.ingest.envelopes.cells import parsed_if_printed
from switchgate.tasks.ingest.records.settings import fields_beside
from switchgate.tasks.ingest.values import (
    as_count,
    as_dict,
    as_text,
    decoded,
    first,
    parse_json,
    strict_json,
)

# Gemini, Bedrock and Azure's dated API name the requested model only in the URL.
_MODEL_IN_URL = re.compile(
    r"/models/([^/:]+):|/model/(.+)/(?:converse|invoke)|/openai/deployments/([^/]+)/"
)


def model_in(url: Any) -> str | None:
    found = _MODEL_IN_URL.search(as_text(url)) if url else None
    return unquote(found[1] or found[2] or found[3]) if found else None


def http_body(message: Any) -> Any:
    """The body, where a whole HTTP message was logged."""
    message = parsed_if_printed(decoded(message))
    return decoded(message.get("body", message)) if isinstance(message, dict) else message


def _is_error(response: Any) -> bool:
    return (as_count(first(response, "status_code", "status.code", "status")) or 200) >= 400


def _read(line: Json) -> LoggedCall | None:
    request, reply = http_body(line["request"]), http_body(line.get("response"))
    # Embeddings, reranking and moderation take a model and an input too, but answer with these.
    if isinstance(as_dict(reply).get("data") or as_dict(reply).get("results"), list):
        return None
    url = line.get("url") or as_dict(line["request"]).get("url")
    # A list of turns is no whole request, and the rest may stand beside it.
    fields, unread = ({}, []) if isinstance(request, dict) else fields_beside(line)
    return LoggedCall(
        requests=[request, fields] if fields else [request],
        unread=unread,
        replies=[reply],
        as_sent=True,
        # A body of text that is no answer, such as a proxy's error page, shows only by its status.
        failed=isinstance(reply, str) and _is_error(line["response"]),
        doubtful=bool(request) and "messages" not in as_dict(request),
        operation=url,
        requested_model=line.get("model") or model_in(url),
        started=line.get("timestamp"),
        latency_ms=line.get("latency_ms"),
        call_id=line.get("id"),
        conversation_id=line.get("conversation_id"),
        trace_id=line.get("trace_id"),
        span_id=line.get("span_id"),
    )


ENVELOPE = Envelope(
    lambda line: "request" in line,
    _read,
    "a log of requests, none of which asks a model for an answer",
)


def outside_envelope(name: str, log_format: LogFormat) -> Envelope:
    culprit, keys = f'The format "{name}"', set(log_format.keys)

    def as_json(entry: Json) -> object:
        return parse_json(strict_json(log_format.read(entry)))

    def read(entry: Json) -> LoggedCall | None:
        line = call_outside(culprit, as_json, entry)
        if line is None:
            return None
        if not isinstance(line, dict) or "request" not in line:
            raise InputError(f'{culprit} must return None, or a line with a "request".')
        return ENVELOPE.read(line)

    return Envelope(
        lambda entry: entry.keys() >= keys, read, f'a log of the format "{name}", with no calls'
    )
