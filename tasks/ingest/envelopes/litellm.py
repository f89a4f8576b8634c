"""LiteLLM's standard logging payloads and spend logs."""

from switchgate.schemas.base import Json
from switchgate.tasks.ingest.dialects.chat import CACHE_WRITES
from switchgate.tasks.ingest.envelopes.base import Envelope, LoggedCall, has_any
from switchgate.tasks.ingest.envelopes.plain import http_body
from switchgate.tasks.ingest.values import as_usage, first


def _read(row: Json) -> LoggedCall:
    # Spend logs leave `messages` empty, and standard payloads have no proxy_server_request.
    request = http_body(row.get("proxy_server_request")) or row.get("messages")
    cached = first(row, "metadata.usage_object.prompt_tokens_details.cached_tokens")
    written = first(row, *(f"metadata.usage_object.{name}" for name in CACHE_WRITES))
    return LoggedCall(
        requests=[request, row.get("model_parameters")],
        replies=[row.get("response")],
        failed=row.get("status") == "failure",
        operation=row["call_type"],
        requested_model=first(row, "model_group", "model"),
        served_model=row.get("model"),
        usage=as_usage(row.get("prompt_tokens"), cached, row.get("completion_tokens"), written),
        started=row.get("startTime"),
        ended=row.get("endTime"),
        call_id=first(row, "request_id", "id"),
        # LiteLLM's trace_id groups calls, and is no address in a tracing platform.
        conversation_id=first(row, "session_id", "trace_id"),
    )


ENVELOPE = Envelope(
    has_any("call_type"), _read, "a LiteLLM log of embeddings, or other work that is not chat"
)
