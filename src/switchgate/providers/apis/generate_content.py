"""Google's own API for Gemini, as Vertex AI serves it."""

from collections.abc import Iterator

from pydantic.alias_generators import to_camel

from switchgate.providers import clouds
from switchgate.providers.draft import Draft, functions_of, tidy_tool_calls
from switchgate.providers.hosts import COMMON, PENALTIES
from switchgate.providers.quirks import BEFORE_GEMINI_3, fit_to_gemini_model, signature_of
from switchgate.providers.replies import Fault, Reply, answer_of, reports, tokens, tool_call
from switchgate.providers.turns import system_texts, turns_of
from switchgate.schemas.base import Json
from switchgate.schemas.model import Model, Usage

MODES = {"auto": "AUTO", "none": "NONE", "required": "ANY"}
# Before Gemini 3, thinking is set in tokens.
BUDGETS = {"none": 0, "minimal": 1024, "low": 1024, "medium": 8192, "high": 24576}
LEVELS = ("minimal", "low", "medium", "high")
FILTERS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR")


def url(model: Model) -> str:
    return clouds.vertex_url(model, "google", "generateContent")


def write(draft: Draft) -> Json:
    tidy_tool_calls(draft)
    draft.keep_only(COMMON | PENALTIES | {"tool_choice", "thinking_budget"})
    declared = [_declaration(function, draft) for function in functions_of(draft)]
    system = [{"text": text} for text in system_texts(draft)]
    fit_to_gemini_model(draft)
    fields = {
        "systemInstruction": system and {"role": "user", "parts": system},
        "contents": list(_contents(draft)),
        "tools": declared and [{"functionDeclarations": declared}],
        "toolConfig": _tool_config(draft),
        "generationConfig": _generation(draft) | {"maxOutputTokens": draft.cap},
    }
    return {name: value for name, value in fields.items() if value}


def read(body: Json) -> Reply | Fault:
    counts = usage(body.get("usageMetadata"))
    if (body.get("promptFeedback") or {}).get("blockReason"):
        return answer_of(None, [], counts, was_cut=False, filtered=True)
    candidate = body["candidates"][0]
    parts = (candidate.get("content") or {}).get("parts") or []
    called = [part["functionCall"] for part in parts if "functionCall" in part]
    return answer_of(
        "".join(part.get("text", "") for part in parts if not part.get("thought")) or None,
        [tool_call(f"call{at}", call["name"], call.get("args")) for at, call in enumerate(called)],
        counts,
        was_cut=candidate.get("finishReason") == "MAX_TOKENS",
        filtered=candidate.get("finishReason") in FILTERS,
    )


def usage(counts: object) -> Usage | None:
    given = tokens(counts, "promptTokenCount")
    if not given or not reports(counts, "candidatesTokenCount", "totalTokenCount"):
        return None
    written = tokens(counts, "candidatesTokenCount") + tokens(counts, "thoughtsTokenCount")
    output = max(written, tokens(counts, "totalTokenCount") - given)
    return Usage(given, output, tokens(counts, "cachedContentTokenCount"))


def _contents(draft: Draft) -> Iterator[Json]:
    """Results have no ids here. They stand in a turn of their own, in the order of their calls."""
    calls = {call["id"]: call for one in draft.messages for call in one.get("tool_calls") or []}
    for turn in turns_of(draft):
        results = {one["tool_use_id"]: one for one in turn["content"] if "tool_use_id" in one}
        if results:
            answered = [(calls[id_], results[id_]) for id_ in calls if id_ in results]
            yield {"role": "user", "parts": [_response(*pair) for pair in answered]}
        if parts := [_part(one, calls) for one in turn["content"] if "tool_use_id" not in one]:
            yield {"role": "model" if turn["role"] == "assistant" else "user", "parts": parts}


def _response(call: Json, result: Json) -> Json:
    response = {"output": result["content"]}
    return {"functionResponse": {"name": call["function"]["name"], "response": response}}


def _part(block: Json, calls: Json) -> Json:
    if block["type"] == "text":
        return {"text": block["text"]}
    part = {"functionCall": {"name": block["name"], "args": block["input"]}}
    signature = signature_of(calls[block["id"]])
    return part | ({"thoughtSignature": signature} if signature else {})


def _declaration(function: Json, draft: Draft) -> Json:
    if function.get("strict"):
        draft.note("dropped strict from tools")
    names = {"name": "name", "description": "description", "parameters": "parametersJsonSchema"}
    return {theirs: function[ours] for ours, theirs in names.items() if function.get(ours)}


def _tool_config(draft: Draft) -> Json:
    match draft.settings.get("tool_choice"):
        case None:
            return {}
        case str(choice) if choice in MODES:
            return {"functionCallingConfig": {"mode": MODES[choice]}}
        case {"function": {"name": name}}:
            return {"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": [name]}}
    draft.note("changed tool_choice to auto")
    return {}


def _generation(draft: Draft) -> Json:
    config = _thinking(draft)
    settings = {name: value for name, value in draft.settings.items() if value is not None}
    if stop := settings.pop("stop", None):
        config["stopSequences"] = [stop] if isinstance(stop, str) else stop
    wanted = settings.pop("response_format", {})
    if wanted.get("type") in ("json_object", "json_schema"):
        config["responseMimeType"] = "application/json"
    if schema := (wanted.get("json_schema") or {}).get("schema"):
        config["responseJsonSchema"] = schema
    others = settings.keys() - {"tool_choice", "reasoning_effort", "thinking_budget"}
    return config | {to_camel(name): settings[name] for name in sorted(others)}


def _thinking(draft: Draft) -> Json:
    if (budget := draft.settings.get("thinking_budget")) is not None:
        return {"thinkingConfig": {"thinkingBudget": budget}}
    by_budget = BEFORE_GEMINI_3.search(draft.model.entry.model)
    if draft.settings.get("reasoning_effort") not in (BUDGETS if by_budget else LEVELS):
        draft.drop(["reasoning_effort"])
    if not (effort := draft.settings.get("reasoning_effort")):
        return {}
    if by_budget:
        return {"thinkingConfig": {"thinkingBudget": BUDGETS[effort]}}
    return {"thinkingConfig": {"thinkingLevel": effort.upper()}}
