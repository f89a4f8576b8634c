"""Dialects read each API's requests and replies, whichever envelope holds them."""

from typing import Any

from switchgate.tasks.ingest.dialects import (
    anthropic,
    chat,
    converse,
    gemini,
    langchain,
    responses,
    sharegpt,
)
from switchgate.tasks.ingest.dialects.base import Dialect
from switchgate.tasks.ingest.dialects.tracers import AI_SDK, GENAI

# The first that knows a shape reads it. Chat Completions is last, as the others refine its shapes.
DIALECTS: dict[str, Dialect] = {
    "sharegpt": sharegpt.DIALECT,
    "langchain": langchain.DIALECT,
    "genai": GENAI,
    "ai_sdk": AI_SDK,
    "responses": responses.DIALECT,
    "anthropic": anthropic.DIALECT,
    "gemini": gemini.DIALECT,
    "converse": converse.DIALECT,
    "chat": chat.DIALECT,
}


def read_as(shape: str, *logged: object) -> Any:
    """A field, message, block, tool, reply or stream, read by the first dialect that knows it."""
    for dialect in DIALECTS.values():
        if (found := getattr(dialect, shape)(*logged)) is not None:
            return found
    return None
