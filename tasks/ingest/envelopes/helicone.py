"""Helicone's request exports."""

from typing import Any

from switchgate.schemas.base import Json
from switchgate.schemas.corpus import LoggedUsage
from switchgate.tasks.ingest.envelopes.base import Envelope, LoggedCall, has_any
from switchgate.tasks.ingest.envelopes.plain import model_in
from switchgate.tasks.ingest.values import as_count, as_dict, as_text, as_usage, decoded, first

SESSION = ("request_properties.Helicone-Session-Id", "properties.Helicone-Session-Id")
# Of these providers' counts, Helicone takes out what was read from the cache, not what was written.
WRITES_IN_PROMPT = ("openai", "azure")


def _read(row: Json) -> LoggedCall:
    reply, request_id = _body(row.get("response_body")), row.get("request_id")
    url = first(row, "request_path", "target_url")
    return LoggedCall(
        requests=[_body(row.get("request_body"))],
        replies=[reply, as_dict(reply).get("streamed_data")],
        as_sent=True,
        failed=_has_failed(row.get("response_status")),
        operation=url,
        requested_model=first(row, "request_model", "model_override", "model") or model_in(url),
        served_model=row.get("response_model"),
        usage=_usage(row),
        started=first(row, "request_created_at", "created_at"),
        latency_ms=first(row, "delay_ms", "latency"),
        call_id=request_id,
        conversation_id=first(row, *SESSION),
        platform="helicone",
        # Helicone scores a request by its id alone.
        trace_id=request_id,
    )


def _has_failed(status: Any) -> bool:
    """Helicone's own codes, such as that of a cancelled stream, are negative."""
    return as_text(status).startswith("-") or (as_count(status) or 200) >= 400


def _usage(row: Json) -> LoggedUsage | None:
    """Helicone keeps cached and reasoning tokens apart from the prompt's and the completion's."""
    cached = row.get("prompt_cache_read_tokens")
    is_apart = as_text(row.get("provider")).lower() not in WRITES_IN_PROMPT
    cache_written = row.get("prompt_cache_write_tokens") if is_apart else None
    read = as_count(row.get("prompt_tokens"), cached, cache_written)
    written = as_count(row.get("completion_tokens"), row.get("reasoning_tokens"))
    return as_usage(read, cached, written, cache_written)


def _body(logged: Any) -> Any:
    if isinstance(logged, str) and logged.startswith('{""'):
        # The CSV exporter doubles the quotes in objects twice.
        logged = logged.replace('""', '"')
    body = decoded(logged)
    is_notice = as_dict(body).keys() & {"helicone_message", "heliconeMessage"}
    return None if is_notice else body


ENVELOPE = Envelope(
    has_any("request_body", "request_created_at"),
    _read,
    "a Helicone export of embeddings, or other work that is not chat",
)
