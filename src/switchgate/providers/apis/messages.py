"""Anthropic's Messages API: its turns and tools, and the settings that each Claude model takes."""

import re

from switchgate.providers import clouds
from switchgate.providers.closed_schema import answer_schema, tool_schema
from switchgate.providers.draft import NO_PREFILL, Draft, Unsendable, functions_of, tidy_tool_calls
from switchgate.providers.hosts import ANTHROPIC_VERSION, HOSTS
from switchgate.providers.replies import Fault, Reply, answer_of, reports, tokens, tool_call
from switchgate.providers.thinking import fit_claude_thinking
from switchgate.providers.turns import system_texts, turns_of
from switchgate.schemas.base import Json
from switchgate.schemas.model import Model, Usage

LAST_WITH_PREFILL = (4, 5)

SAMPLING = ("temperature", "top_p", "top_k")
FIRST_WITHOUT_SAMPLING = (4, 7)
FIRST_WITHOUT_FORCED_TOOLS = (5, 1)
EFFORTS = ("low", "medium", "high", "xhigh", "max")
CHOICES = {"auto": "auto", "none": "none", "required": "any"}


def url(model: Model) -> str:
    if model.entry.cloud == "bedrock":
        return clouds.bedrock_url(model, "invoke")
    if model.entry.cloud == "vertex":
        return clouds.vertex_url(model, "anthropic", "rawPredict")
    return re.sub(r"(/v1(/messages)?)?$", "", model.base_url, count=1) + "/v1/messages"


def write(draft: Draft) -> Json:
    tidy_tool_calls(draft)
    tools = [_tool(function, draft) for function in functions_of(draft)]
    blocks = [{"type": "text", "text": text} for text in system_texts(draft)]
    turns = turns_of(draft)
    if turns[-1]["role"] == "assistant":
        _fit_prefill(turns[-1]["content"][-1], draft)
    entry = draft.model.entry
    return {
        # The clouds take the version here, where Anthropic takes a header.
        **({"anthropic_version": entry.api_version or ANTHROPIC_VERSION} if entry.cloud else {}),
        **({"system": blocks} if blocks else {}),
        "messages": turns,
        **({"tools": tools} if tools else {}),
        **_write_settings(draft),
        "max_tokens": draft.cap,
    }


def read(body: Json) -> Reply | Fault:
    blocks, reason = body["content"], body.get("stop_reason")
    counts = usage(body.get("usage"))
    if reason == "schema_enforcement_failed":
        return Fault(
            "garbled", "an answer that the host could not hold to its schema", usage=counts
        )
    calls = [
        tool_call(block["id"], block["name"], block["input"])
        for block in blocks
        if block["type"] == "tool_use"
    ]
    return answer_of(
        "".join(block["text"] for block in blocks if block["type"] == "text") or None,
        calls,
        counts,
        was_cut=reason in ("max_tokens", "model_context_window_exceeded"),
        filtered=reason == "refusal",
    )


def usage(counts: object) -> Usage | None:
    cached = tokens(counts, "cache_read_input_tokens")
    written = tokens(counts, "cache_creation_input_tokens")
    # Unlike OpenAI's, this input count leaves out the cache.
    given = tokens(counts, "input_tokens") + cached + written
    if not given or not reports(counts, "output_tokens"):
        return None
    return Usage(given, tokens(counts, "output_tokens"), cached, written)


def _tool(function: Json, draft: Draft) -> Json:
    given = {
        name: function[name] for name in ("name", "description", "strict") if function.get(name)
    }
    return given | {"input_schema": tool_schema(draft, function)}


def _fit_prefill(last: Json, draft: Draft) -> None:
    if (_claude_version(draft.model) or (0, 0)) > LAST_WITH_PREFILL:
        raise Unsendable(NO_PREFILL)
    if last.get("text", "") != last.get("text", "").rstrip():
        last["text"] = last["text"].rstrip()
        draft.note("trimmed the space after a prefill")


def _claude_version(model: Model) -> tuple[int, int] | None:
    """(4, 5) for claude-haiku-4-5-20251001; None for a model that is no Claude."""
    found = re.search(r"claude-(?:[a-z]+-)?(\d+)(?:[-.](\d{1,2})(?!\d))?", model.entry.model)
    return (int(found[1]), int(found[2] or 0)) if found else None


def _write_settings(draft: Draft) -> Json:
    draft.keep_only({"thinking", *(HOSTS["anthropic"].settings or ())})
    drop_what_claude_refuses(draft, draft.model.entry.api_version or ANTHROPIC_VERSION)
    settings = dict(draft.settings)
    if stop := settings.pop("stop", None):
        settings["stop_sequences"] = [stop] if isinstance(stop, str) else stop
    choice, parallel = settings.pop("tool_choice", None), settings.pop("parallel_tool_calls", None)
    if choice or parallel is False:
        settings["tool_choice"] = _tool_choice(choice or "auto", parallel is False, draft)
    schema = answer_schema(draft, settings.pop("response_format", None))
    output = {
        "effort": settings.pop("reasoning_effort", None),
        "format": schema and {"type": "json_schema", "schema": schema},
    }
    if any(output.values()):
        settings["output_config"] = {name: value for name, value in output.items() if value}
    return {name: value for name, value in settings.items() if value is not None}


def drop_what_claude_refuses(draft: Draft, api_version: str) -> None:
    version = _claude_version(draft.model) or (0, 0)
    # The clouds' older versions have their name before the date, as in "bedrock-2023-05-31".
    if api_version[-10:] >= ANTHROPIC_VERSION or version >= FIRST_WITHOUT_SAMPLING:
        draft.drop(SAMPLING)
    fit_claude_thinking(draft)
    if draft.settings.get("reasoning_effort") not in EFFORTS:
        draft.drop(["reasoning_effort"])
    if (draft.settings.get("response_format") or {}).get("type") == "json_object":
        draft.drop(["response_format"])


def _tool_choice(choice: str | Json, one_call_only: bool, draft: Draft) -> Json:
    written: Json = {"type": "auto"}
    if isinstance(choice, str):
        written = {"type": CHOICES.get(choice, "auto")}
    elif "function" in choice:
        written = {"type": "tool", "name": choice["function"]["name"]}
    else:
        draft.note("changed tool_choice to auto")
    if written["type"] in ("any", "tool") and not _takes_forced_tools(draft.model):
        written = {"type": "auto"}
        draft.note("changed tool_choice to auto")
    if one_call_only and written["type"] != "none":
        written["disable_parallel_tool_use"] = True
    return written


def _takes_forced_tools(model: Model) -> bool:
    """A model that always thinks cannot be forced. Haiku 5.5 need not think."""
    is_older = (_claude_version(model) or (0, 0)) < FIRST_WITHOUT_FORCED_TOOLS
    return is_older or "claude-haiku-5-5" in model.entry.model
