"""Ollama's compatible endpoint."""

from switchgate.providers.draft import Draft
from switchgate.schemas.prompt import text_of


def fit(draft: Draft) -> None:
    """Ollama makes a message of each part, and a tool's result then loses its call's id."""
    for index, message in enumerate(draft.messages):
        if isinstance(parts := message["content"], list):
            draft.messages[index] = message | {"content": text_of(parts)}
            if len(parts) > 1:
                draft.note("joined the parts of messages")
