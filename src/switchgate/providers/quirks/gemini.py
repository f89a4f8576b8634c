"""Gemini's compatible endpoint, which rewrites each request for Google's own API."""

import re

from switchgate.providers.draft import NO_PREFILL, Draft, Unsendable
from switchgate.providers.tool_calls import functions_of
from switchgate.schemas.base import Json
from switchgate.schemas.model import Model
from switchgate.schemas.prompt import text_of

# Gemini 3 refuses an earlier tool call without its signature, which other makers' logs never have.
STAND_IN_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
WITHOUT_SIGNATURES = re.compile(r"gemini-[12]\b")
# These refuse a prefill, and pass over sampling settings in silence.
RECENT = re.compile(r"gemini-(3\.5-flash-lite|3\.[6-9]|[4-9])")


def fit(draft: Draft) -> None:
    functions_of(draft)
    _join_system_messages(draft)
    _name_results(draft)
    model_id = draft.model.entry.model
    if not WITHOUT_SIGNATURES.search(model_id):
        _sign_calls(draft)
    draft.drop(ignored_settings(draft.model))
    if RECENT.search(model_id) and draft.messages and draft.messages[-1]["role"] == "assistant":
        raise Unsendable(NO_PREFILL)


def ignored_settings(model: Model) -> set[str]:
    is_recent = model.entry.host == "gemini" and RECENT.search(model.entry.model)
    return {"temperature", "top_p"} if is_recent else set()


def _join_system_messages(draft: Draft) -> None:
    """Of several, the host keeps only the last, and says nothing."""
    system = draft.take_system_messages()
    if len(system) > 1:
        texts = (text_of(message["content"]) for message in system)
        system = [{"role": "system", "content": "\n\n".join(texts)}]
        draft.note("joined the system messages")
    draft.messages = system + draft.messages


def _name_results(draft: Draft) -> None:
    """Google's own API knows a result by its function's name, and refuses one without."""
    names: Json = {}
    for index, message in enumerate(draft.messages):
        names |= {call["id"]: call["function"]["name"] for call in message.get("tool_calls", [])}
        if name := names.get(message.get("tool_call_id", "")):
            draft.messages[index] = message | {"name": name}


def _sign_calls(draft: Draft) -> None:
    for index, message in enumerate(draft.messages):
        calls = message.get("tool_calls")
        if calls and not calls[0].get("extra_content"):
            signed = [calls[0] | {"extra_content": STAND_IN_SIGNATURE}, *calls[1:]]
            draft.messages[index] = message | {"tool_calls": signed}
            draft.note("added a stand-in thought signature")
