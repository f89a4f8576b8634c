"""OpenAI's models, here and on Azure: the settings that each refuses, and the API that it needs."""

import re

from switchgate.providers.draft import Draft

HOSTS = ("openai", "azure")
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
    return entry.host in HOSTS and bool(is_needed)


def _can_reason(draft: Draft) -> bool:
    entry = draft.model.entry
    return entry.host in HOSTS and bool(REASONING_MODEL.match(entry.model))


def _is_reasoning(draft: Draft) -> bool:
    usual = "none" if REASONS_ONLY_IF_ASKED.fullmatch(draft.model.entry.model) else None
    return _can_reason(draft) and (draft.settings.get("reasoning_effort") or usual) != "none"


def _tools_need_responses(draft: Draft) -> bool:
    model_id, effort = draft.model.entry.model, draft.settings.get("reasoning_effort")
    has_tools = draft.tools or draft.settings.get("functions")
    by_effort = effort and TOOLS_WITH_EFFORT_NEED_RESPONSES.match(model_id)
    is_refused = by_effort or TOOLS_NEED_RESPONSES.match(model_id)
    return bool(has_tools and is_refused) and _is_reasoning(draft)
