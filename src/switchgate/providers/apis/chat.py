"""Chat Completions: OpenAI, Azure, Gemini, OpenRouter, Ollama and every compatible server."""

from dataclasses import replace

from switchgate.providers import azure, clouds
from switchgate.providers.draft import Draft, tidy_tool_calls
from switchgate.providers.hosts import host_for
from switchgate.providers.quirks import OPENAI_HOSTS, fit_to_gemini, fit_to_ollama, gemini_settings
from switchgate.providers.replies import (
    Fault,
    Reply,
    answer_of,
    fault_in_body,
    reports,
    tokens,
    tool_call,
)
from switchgate.schemas.base import Json
from switchgate.schemas.model import Model, Usage
from switchgate.schemas.prompt import calls_of, text_of

MESSAGE_FIELDS = ("role", "content", "name", "tool_calls", "tool_call_id")
MAY_LACK_MESSAGE = ("content_filter", "function_call_filter", "length")
THOUGHTS = ("thinking", "reasoning")
ONLY_REASONING = (
    "an empty answer, with text only in reasoning_content; turn off the server's reasoning"
)
FITTINGS = {"gemini": fit_to_gemini, "ollama": fit_to_ollama}


def url(model: Model) -> str:
    is_azure = model.entry.host == "azure"
    return (
        azure.chat_url(model) if is_azure else f"{clouds.compatible_root(model)}/chat/completions"
    )


def write(draft: Draft) -> Json:
    host_name = draft.model.entry.host
    host = host_for(draft.model.entry)
    _drop_phases(draft)
    if host.settings is not None:
        tidy_tool_calls(draft)
        draft.keep_only(host.settings)
        draft.messages = [_known_fields(message, draft) for message in draft.messages]
    if host_name not in OPENAI_HOSTS:
        _rename_developer(draft)
    if fit := FITTINGS.get(host_name):
        fit(draft)
    required = azure.cap_field(draft.model) if host_name == "azure" else host.cap_field
    cap_field = required or draft.logged_cap_field or "max_tokens"
    if draft.logged_cap_field not in (None, cap_field):
        draft.note(f"renamed {draft.logged_cap_field} to {cap_field}")
    tools = {"tools": draft.tools} if draft.tools else {}
    settings = gemini_settings(draft.settings) if host_name == "gemini" else draft.settings
    return {"messages": draft.messages, **tools, **settings, cap_field: draft.cap}


def read(body: Json) -> Reply | Fault:
    choice = body["choices"][0]
    if choice.get("error") or choice.get("finish_reason") == "error":
        return fault_in_body(choice.get("error") or "The host failed while generating.")
    # Gemini appends its reason, as in "content_filter: RECITATION", and may send no message.
    finish = str(choice.get("finish_reason")).partition(":")[0]
    message = (choice.get("message") or {}) if finish in MAY_LACK_MESSAGE else choice["message"]
    calls = [
        tool_call(f"call{index}", call["name"], call.get("arguments", call.get("input")))
        for index, call in enumerate(calls_of(message))
    ]
    result = answer_of(
        _text(message.get("content")) or text_of(message.get("refusal")) or None,
        calls,
        usage(body.get("usage")),
        was_cut=finish == "length",
        filtered=finish == "content_filter",
    )
    if isinstance(result, Fault) and result.kind == "empty" and (text := _misplaced(message)):
        return replace(result, what=ONLY_REASONING, misplaced=text)
    return result


def usage(counts: object) -> Usage | None:
    given = tokens(counts, "prompt_tokens")
    if not given or not reports(counts, "completion_tokens", "total_tokens"):
        return None
    return Usage(
        input=given,
        # Gemini can count thinking in the total alone.
        output=max(tokens(counts, "completion_tokens"), tokens(counts, "total_tokens") - given),
        cached=tokens(counts, "prompt_tokens_details", "cached_tokens"),
        cache_written=tokens(counts, "prompt_tokens_details", "cache_write_tokens"),
        charged_usd=_charged(counts),
    )


def _charged(counts: Json) -> float | None:
    """With the user's own upstream key, OpenRouter's `cost` is only its fee on top of that bill."""
    cost = _dollars(counts, "cost")
    if not counts.get("is_byok"):
        return cost or None
    upstream = _dollars(counts.get("cost_details"), "upstream_inference_cost")
    return cost + upstream if upstream else None


def _dollars(holder: object, name: str) -> float:
    amount = holder.get(name) if isinstance(holder, dict) else None
    return max(0.0, float(amount)) if isinstance(amount, int | float) else 0.0


def _text(content: object) -> str:
    """Reasoning may come between the pieces of one text, so nothing is put in its place."""
    parts = content if isinstance(content, list) else [{"text": text_of(content)}]
    return "".join(text_of([part]) for part in parts if part.get("type") not in THOUGHTS)


def _misplaced(message: Json) -> str | None:
    found = (message.get(name) for name in ("reasoning_content", "reasoning"))
    return next((text for text in found if isinstance(text, str) and text.strip()), None)


def _known_fields(message: Json, draft: Draft) -> Json:
    """Clients echo whole replies into the history, with fields that a strict host refuses."""
    known = {name: message[name] for name in MESSAGE_FIELDS if message.get(name) not in (None, [])}
    unknown = {name for name in message.keys() - MESSAGE_FIELDS if message[name]}
    if isinstance(parts := known.get("content"), list):
        known["content"] = [{"type": "text", "text": text_of([part])} for part in parts]
        unknown |= {name for part in parts for name in part.keys() - {"type", "text", "refusal"}}
    if "content" not in known:
        known["content"] = message.get("refusal") or (None if "tool_calls" in known else "")
    for name in sorted(unknown):
        draft.note(f"dropped {name} from messages")
    return known


def _drop_phases(draft: Draft) -> None:
    """Only the Responses API tells an assistant's commentary from its final answer."""
    for index, message in enumerate(draft.messages):
        if "phase" in message:
            draft.messages[index] = {name: message[name] for name in message if name != "phase"}
            draft.note("dropped phase from messages")


def _rename_developer(draft: Draft) -> None:
    if any(message.get("role") == "developer" for message in draft.messages):
        draft.messages = [
            message | {"role": "system"} if message.get("role") == "developer" else message
            for message in draft.messages
        ]
        draft.note("renamed the developer role to system")
