"""Bedrock's Converse API, which every chat model there speaks."""

import msgspec

from switchgate.providers import clouds
from switchgate.providers.apis.messages import drop_what_claude_refuses
from switchgate.providers.closed_schema import answer_schema, tool_schema
from switchgate.providers.draft import Draft, Unsendable, functions_of, tidy_tool_calls
from switchgate.providers.hosts import COMMON
from switchgate.providers.replies import Fault, Reply, answer_of, reports, tokens, tool_call
from switchgate.providers.turns import system_texts, turns_of
from switchgate.schemas.base import Json
from switchgate.schemas.model import Model, Usage

HOTTEST = 1
CUT = ("max_tokens", "model_context_window_exceeded")


def url(model: Model) -> str:
    return clouds.bedrock_url(model, "converse")


def write(draft: Draft) -> Json:
    tidy_tool_calls(draft)
    _fit_settings(draft)
    settings = {name: value for name, value in draft.settings.items() if value is not None}
    tools = _tool_config(draft, settings.pop("tool_choice", None))
    fields = {
        "system": [{"text": text} for text in system_texts(draft)],
        "messages": [
            turn | {"content": list(map(_block, turn["content"]))} for turn in turns_of(draft)
        ],
        "toolConfig": tools,
        "inferenceConfig": _inference(settings) | {"maxTokens": draft.cap},
        "outputConfig": _output(settings, draft),
        # Bedrock hands the rest to the model as it is: thinking, and the entry's own parameters.
        "additionalModelRequestFields": settings,
    }
    return {name: value for name, value in fields.items() if value}


def read(body: Json) -> Reply | Fault:
    blocks, reason = body["output"]["message"]["content"], body.get("stopReason")
    uses = [block["toolUse"] for block in blocks if "toolUse" in block]
    return answer_of(
        "".join(block.get("text", "") for block in blocks) or None,
        [tool_call(use["toolUseId"], use["name"], use.get("input")) for use in uses],
        usage(body.get("usage")),
        was_cut=reason in CUT,
        filtered=reason in ("guardrail_intervened", "content_filtered"),
    )


def usage(counts: object) -> Usage | None:
    cached = tokens(counts, "cacheReadInputTokens")
    written = tokens(counts, "cacheWriteInputTokens")
    # As Anthropic's does, this input count leaves out the cache.
    given = tokens(counts, "inputTokens") + cached + written
    if not given or not reports(counts, "outputTokens"):
        return None
    return Usage(given, tokens(counts, "outputTokens"), cached, written)


def _fit_settings(draft: Draft) -> None:
    is_claude = "claude" in draft.model.entry.model
    draft.keep_only(COMMON | {"tool_choice"} | ({"thinking"} if is_claude else set()))
    if is_claude:
        drop_what_claude_refuses(draft, api_version="")
    if (draft.settings.get("response_format") or {}).get("type") == "json_object":
        draft.drop(["response_format"])
    is_under_test = "temperature" in draft.model.entry.parameters
    if (draft.settings.get("temperature") or 0) > HOTTEST and not is_under_test:
        draft.settings["temperature"] = HOTTEST
        draft.note(f"lowered temperature to {HOTTEST}")


def _block(block: Json) -> Json:
    if block["type"] == "tool_use":
        return {
            "toolUse": {"toolUseId": block["id"], "name": block["name"], "input": block["input"]}
        }
    if block["type"] == "tool_result":
        result = {"toolUseId": block["tool_use_id"], "content": [{"text": block["content"]}]}
        return {"toolResult": result}
    return {"text": block["text"]}


def _tool_config(draft: Draft, choice: str | Json | None) -> Json:
    functions = functions_of(draft)
    if choice == "none" or not functions:
        if any(message.get("tool_calls") for message in draft.messages):
            raise Unsendable("has earlier tool calls and allows none now, which Converse refuses")
        if functions:
            draft.note("dropped tools, since tool_choice is none")
        return {}
    config: Json = {"tools": [{"toolSpec": _spec(function, draft)} for function in functions]}
    # "auto" is the default, and many models refuse the field itself.
    if choice == "required":
        config["toolChoice"] = {"any": {}}
    elif isinstance(choice, dict) and "function" in choice:
        config["toolChoice"] = {"tool": {"name": choice["function"]["name"]}}
    elif isinstance(choice, dict):
        draft.note("changed tool_choice to auto")
    return config


def _spec(function: Json, draft: Draft) -> Json:
    given = {
        name: function[name] for name in ("name", "description", "strict") if function.get(name)
    }
    return given | {"inputSchema": {"json": tool_schema(draft, function)}}


def _inference(settings: Json) -> Json:
    stop = settings.pop("stop", None)
    config = {
        "temperature": settings.pop("temperature", None),
        "topP": settings.pop("top_p", None),
        "stopSequences": [stop] if isinstance(stop, str) else stop,
    }
    return {name: value for name, value in config.items() if value is not None}


def _output(settings: Json, draft: Draft) -> Json:
    effort, wanted = settings.pop("reasoning_effort", None), settings.pop("response_format", None)
    config: Json = {"effort": effort} if effort else {}
    if schema := answer_schema(draft, wanted):
        name = wanted["json_schema"].get("name") or "response"
        described = {"name": name, "schema": msgspec.json.encode(schema).decode()}
        config["textFormat"] = {"type": "json_schema", "structure": {"jsonSchema": described}}
    return config
