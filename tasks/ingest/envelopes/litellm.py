"""LiteLLM's standard logging payloads and spend logs."""

from typing import Any

from switchgate.providers.served import is_same_model
from switchgate.schemas.base import Json
from switchgate.tasks.ingest.dialects.chat import CACHE_WRITES
from switchgate.tasks.ingest.envelopes.base import Envelope, LoggedCall, has_any
from switchgate.tasks.ingest.envelopes.plain import http_body
from switchgate.tasks.ingest.values import as_dict, as_text, as_usage, first


def _read(row: Json) -> LoggedCall:
    # Spend logs leave `messages` empty, and standard payloads have no proxy_server_request.
    request = http_body(row.get("proxy_server_request")) or row.get("messages")
    cached = first(row, "metadata.usage_object.prompt_tokens_details.cached_tokens")
    written = first(row, *(f"metadata.usage_object.{name}" for name in CACHE_WRITES))
    deployed = as_text(row.get("model")).removeprefix(f"{row.get('custom_llm_provider')}/")
    return LoggedCall(
        requests=[request, row.get("model_parameters")],
        replies=[_as_served(row.get("response"), row.get("model_group"), deployed)],
        failed=row.get("status") == "failure",
        operation=row["call_type"],
        requested_model=first(row, "model_group", "model"),
        served_model=deployed,
        usage=as_usage(row.get("prompt_tokens"), cached, row.get("completion_tokens"), written),
        started=row.get("startTime"),
        ended=row.get("endTime"),
        call_id=first(row, "request_id", "id"),
        # LiteLLM's trace_id groups calls, and is no address in a tracing platform.
        conversation_id=first(row, "session_id", "trace_id"),
    )


def _as_served(reply: Any, group: Any, deployed: str) -> Any:
    """The proxy puts the name that the client asked for in a reply, whichever model gave it."""
    if not (group and deployed and as_dict(reply).get("model") == group):
        return reply
    return reply if is_same_model(as_text(group), deployed) else reply | {"model": deployed}


ENVELOPE = Envelope(
    has_any("call_type"), _read, "a LiteLLM log of embeddings, or other work that is not chat"
)
