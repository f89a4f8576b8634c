"""Where a host departs from its API, or its models do, and how a request is fitted to that."""

import re

from switchgate.providers.draft import NO_PREFILL, Draft, Unsendable, functions_of
from switchgate.providers.retirements import answered_by
from switchgate.schemas.base import Json
from switchgate.schemas.model import Model
from switchgate.schemas.prompt import text_of

# OpenAI's models, here and on Azure: the settings that each refuses, and the API that it needs.

OPENAI_HOSTS = ("openai", "azure")
# On Azure, gpt-35 and gpt-41 stand for 3.5 and 4.1.
REASONING_MODEL = re.compile(r"(o\d|gpt-([5-9]|[12]\d))(?!.*-chat)")
# Their effort is "none" unless the request gives another.
REASONS_ONLY_IF_ASKED = re.compile(r"gpt-5\.[124](-mini|-nano)?(-[\d-]+)?")
REFUSED_BY_REASONING_MODELS = ("frequency_penalty", "presence_penalty", "logit_bias", "stop")
REFUSED_WHILE_REASONING = ("temperature", "top_p", "logprobs", "top_logprobs")
RESPONSES_ONLY = re.compile(
    r"-pro\b|codex|deep-research|computer-use"
    r"|^gpt-.*\b(daybreak|rosalind|cyber|law|healthcare)\b"
)
TOOLS_NEED_RESPONSES = re.compile(r"gpt-(5\.[6-9]|[6-9])")
TOOLS_WITH_EFFORT_NEED_RESPONSES = re.compile(r"gpt-5\.[45]")


def drop_refused_settings(draft: Draft) -> None:
    if _can_reason(draft):
        draft.drop(REFUSED_BY_REASONING_MODELS)
    if _is_reasoning(draft):
        draft.drop(REFUSED_WHILE_REASONING)


def needs_responses(draft: Draft) -> bool:
    entry = draft.model.entry
    is_needed = RESPONSES_ONLY.search(entry.model) or _tools_need_responses(draft)
    return entry.host in OPENAI_HOSTS and bool(is_needed)


def _can_reason(draft: Draft) -> bool:
    entry = draft.model.entry
    return entry.host in OPENAI_HOSTS and bool(REASONING_MODEL.match(entry.model))


def _is_reasoning(draft: Draft) -> bool:
    usual = "none" if REASONS_ONLY_IF_ASKED.fullmatch(draft.model.entry.model) else None
    return _can_reason(draft) and (draft.settings.get("reasoning_effort") or usual) != "none"


def _tools_need_responses(draft: Draft) -> bool:
    model_id, effort = draft.model.entry.model, draft.settings.get("reasoning_effort")
    has_tools = draft.tools or draft.settings.get("functions")
    by_effort = effort and TOOLS_WITH_EFFORT_NEED_RESPONSES.match(model_id)
    is_refused = by_effort or TOOLS_NEED_RESPONSES.match(model_id)
    return bool(has_tools and is_refused) and _is_reasoning(draft)


# Gemini's compatible endpoint, which rewrites each request for Google's own API.

# Gemini 3 refuses an earlier tool call without its signature, which other makers' logs never have.
STAND_IN_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
BEFORE_GEMINI_3 = re.compile(r"gemini-[12]\b")
# These refuse a prefill, and pass over sampling settings in silence.
RECENT = re.compile(r"gemini-(3\.5-flash-lite|3\.[6-9]|[4-9]|flash(-lite)?-latest)")


def fit_to_gemini(draft: Draft) -> None:
    functions_of(draft)
    _join_system_messages(draft)
    _name_results(draft)
    fit_to_gemini_model(draft)


def gemini_settings(settings: Json) -> Json:
    """Google's own settings stand in a table of their own."""
    plain = {name: value for name, value in settings.items() if name != "thinking_budget"}
    if (budget := settings.get("thinking_budget")) is None:
        return plain
    return plain | {"extra_body": {"google": {"thinking_config": {"thinking_budget": budget}}}}


def fit_to_gemini_model(draft: Draft) -> None:
    """What holds in Google's own API too."""
    entry = draft.model.entry
    # Any older id may come to be answered by a newer model, except on Vertex.
    if not (entry.cloud and BEFORE_GEMINI_3.search(entry.model)):
        _sign_calls(draft)
    draft.drop(ignored_settings(draft.model))
    if _is_recent(draft.model) and draft.messages and draft.messages[-1]["role"] == "assistant":
        raise Unsendable(NO_PREFILL)


def ignored_settings(model: Model) -> set[str]:
    return {"temperature", "top_p"} if _is_recent(model) else set()


def signature_of(call: Json) -> str | None:
    return ((call.get("extra_content") or {}).get("google") or {}).get("thought_signature")


def _is_recent(model: Model) -> bool:
    entry = model.entry
    is_googles = entry.host == "gemini" or entry.cloud == "vertex"
    return is_googles and bool(RECENT.search(answered_by(entry)))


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
        if calls and not signature_of(calls[0]):
            signed = [calls[0] | {"extra_content": STAND_IN_SIGNATURE}, *calls[1:]]
            draft.messages[index] = message | {"tool_calls": signed}
            draft.note("added a stand-in thought signature")


# Ollama's compatible endpoint.


def fit_to_ollama(draft: Draft) -> None:
    """Ollama makes a message of each part, and a tool's result then loses its call's id."""
    for index, message in enumerate(draft.messages):
        if isinstance(parts := message["content"], list):
            draft.messages[index] = message | {"content": text_of(parts)}
            if len(parts) > 1:
                draft.note("joined the parts of messages")
