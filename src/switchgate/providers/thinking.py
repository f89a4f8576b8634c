"""Models that think before they answer. Their thinking is billed, and counts against the cap.

No list of such models is complete, so only a reply decides whether one gets room to think.
"""

import re

from switchgate.providers.draft import Draft
from switchgate.providers.quirks import REASONING_MODEL, REASONS_ONLY_IF_ASKED
from switchgate.providers.replies import Reply, tokens
from switchgate.schemas.base import Json
from switchgate.schemas.model import Model
from switchgate.schemas.prompt import Prompt, answer_bytes, text_of

# How each API shows thinking, in a reply's JSON. Quotes within an answer are escaped there.
THOUGHT = re.compile(
    r'"(reasoning_tokens|thinking_tokens|thoughtsTokenCount)":\s*[1-9]'
    r'|"reasoning(_content)?":\s*"[^"]|"type":\s*"(redacted_)?thinking"'
    r'|"reasoningContent":|"thought":\s*true'
)
OPENS_THOUGHT = re.compile(r"\s*(<(think|thinking|thought|reasoning|seed:think)>|\[THINK\])")
# What a host counts for the frame of a message or a tool call.
FRAME_TOKENS = 32
THINKS_UNASKED = re.compile(
    r"gemini-(2\.5-(pro|flash(?!-lite))|[3-9]|\w+-latest)|claude-[a-z]+-[5-9]"
    r"|gpt-oss|deepseek-r|qwq|magistral|-thinking|(?<!non)-reasoning"
)
# Anthropic takes no smaller budget.
LEAST_BUDGET = 1024


def spent_on_thinking(reply: Reply, body: Json, text: str) -> bool:
    """Whether part of a cut reply's cap went on something other than its answer."""
    shown, counts = answer_bytes(reply.message), body.get("usage")
    # A token is at least a byte, and Gemini can count thinking in the total alone.
    is_hidden = reply.usage is not None and (
        reply.usage.output > shown + FRAME_TOKENS
        or 0 < tokens(counts, "completion_tokens") < reply.usage.output
    )
    is_inline = OPENS_THOUGHT.match(text_of(reply.message.get("content")))
    return bool(not shown or is_hidden or is_inline or THOUGHT.search(text))


def is_likely_to_think(model: Model, prompt: Prompt) -> bool:
    """A guess from its id and its settings, for the estimate of a Run's cost."""
    model_id = model.entry.model.rpartition("/")[2].lower()
    sent = (
        logged_thinking(model, prompt)
        | prompt.settings
        | model.entry.parameters
        | model.entry.extra_body
    )
    if effort := sent.get("reasoning_effort"):
        return bool(effort != "none")
    if isinstance(thinking := sent.get("thinking"), dict):
        return thinking.get("type") != "disabled"
    by_openai = REASONING_MODEL.match(model_id) and not REASONS_ONLY_IF_ASKED.fullmatch(model_id)
    return bool(by_openai or THINKS_UNASKED.search(model_id))


def logged_thinking(model: Model, prompt: Prompt) -> Json:
    """The logged settings of Anthropic's or Gemini's own API, for a model that takes them."""
    entry = model.entry
    is_googles = entry.host == "gemini" or (entry.cloud == "vertex" and not entry.api)
    # Gemini refuses a budget beside a level.
    has_level = "reasoning_effort" in prompt.settings | entry.parameters
    takes = {
        "thinking": "claude" in entry.model or entry.host == "anthropic",
        "thinking_budget": is_googles and "gemini" in entry.model and not has_level,
    }
    return {name: value for name, value in prompt.thinking.items() if takes[name]}


def fit_claude_thinking(draft: Draft) -> None:
    """A budget must lie under the cap. In mid-task it needs the thinking blocks that logs lose."""
    thinking = draft.settings.get("thinking")
    if not isinstance(thinking, dict) or thinking.get("type") != "enabled":
        return
    is_mid_task = bool(draft.messages) and draft.messages[-1]["role"] == "tool"
    is_under_test = "thinking" in draft.model.entry.parameters
    if is_mid_task or draft.cap <= LEAST_BUDGET:
        draft.drop(["thinking"])
    elif tokens(thinking, "budget_tokens") >= draft.cap and not is_under_test:
        draft.settings["thinking"] = thinking | {"budget_tokens": draft.cap - 1}
        draft.note("lowered the thinking budget to fit the output cap")
