"""The span attributes of Vercel's AI SDK."""

from switchgate.schemas.base import Json
from switchgate.schemas.corpus import LoggedUsage
from switchgate.tasks.ingest.envelopes.base import Call
from switchgate.tasks.ingest.values import as_list, as_text, as_usage, at, decoded, first


def is_call(attributes: Json) -> bool | None:
    operation = as_text(at(attributes, "ai.operationId"))
    return operation.endswith((".doGenerate", ".doStream")) if operation else None


def read(attributes: Json) -> Call:
    request = {name: at(attributes, f"ai.prompt.{name}") for name in ("messages", "tools")}
    text = as_text(first(attributes, "ai.response.text", "ai.response.object"))
    calls = as_list(decoded(at(attributes, "ai.response.toolCalls")))
    return Call(
        requests=[request | {"tool_choice": at(attributes, "ai.prompt.toolChoice")}],
        replies=[{"role": "assistant", "content": [text, *calls]}],
        requested_model=at(attributes, "ai.model.id"),
        served_model=at(attributes, "ai.response.model"),
        usage=_usage(attributes),
    )


def _usage(attributes: Json) -> LoggedUsage | None:
    """The GenAI attributes beside these have no cached count. Version 6 is the first with this."""
    cached = at(attributes, "ai.usage.inputTokenDetails.cacheReadTokens")
    if cached is None:
        return None
    read, written = (at(attributes, f"ai.usage.{side}Tokens") for side in ("input", "output"))
    return as_usage(read, cached, written)
