"""OpenAI's Responses API, for the models that take no other, or take tools on no other."""

from collections.abc import Iterator

from switchgate.providers import azure, clouds
from switchgate.providers.draft import Draft, functions_of, tidy_tool_calls
from switchgate.providers.replies import Fault, Reply, answer_of, reports, tokens, tool_call
from switchgate.schemas.base import Json
from switchgate.schemas.model import Model, Usage
from switchgate.schemas.prompt import text_of, without_commentary

AS_THEY_ARE = {"temperature", "top_p", "parallel_tool_calls", "user", "safety_identifier"}
REWRITTEN = {"tool_choice", "response_format", "reasoning_effort", "verbosity"}
LEAST_CAP = 16


def url(model: Model) -> str:
    is_azure = model.entry.host == "azure"
    return azure.responses_url(model) if is_azure else f"{clouds.compatible_root(model)}/responses"


def write(draft: Draft) -> Json:
    tidy_tool_calls(draft)
    draft.keep_only(AS_THEY_ARE | REWRITTEN | {"prompt_cache_key"})
    draft.note("sent through the Responses API")
    if draft.cap < LEAST_CAP:
        draft.cap = LEAST_CAP
        draft.note(f"raised the output cap to {LEAST_CAP}")
    # Here tools are strict unless told otherwise, which in Chat Completions they are not.
    defaults = {"type": "function", "strict": False, "parameters": None}
    tools = [defaults | function for function in functions_of(draft)]
    is_azure = draft.model.entry.host == "azure"
    return {
        **({"model": azure.deployment_of(draft.model)} if is_azure else {}),
        "input": [item for message in draft.messages for item in _items(message)],
        **({"tools": tools} if tools else {}),
        **_settings(draft.settings),
        "max_output_tokens": draft.cap,
        "store": False,
    }


def read(body: Json) -> Reply | Fault:
    items = without_commentary(body["output"])
    texts = [text_of(item["content"]) for item in items if item["type"] == "message"]
    calls = [
        tool_call(item["call_id"], item["name"], item.get("arguments"))
        for item in items
        if item["type"] == "function_call"
    ]
    reason = (body.get("incomplete_details") or {}).get("reason")
    return answer_of(
        "\n".join(texts) or None,
        calls,
        usage(body.get("usage")),
        was_cut=reason not in (None, "content_filter"),
        filtered=reason == "content_filter",
    )


def usage(counts: object) -> Usage | None:
    if not tokens(counts, "input_tokens") or not reports(counts, "output_tokens"):
        return None
    return Usage(
        input=tokens(counts, "input_tokens"),
        output=tokens(counts, "output_tokens"),
        cached=tokens(counts, "input_tokens_details", "cached_tokens"),
        cache_written=tokens(counts, "input_tokens_details", "cache_write_tokens"),
    )


def _items(message: Json) -> Iterator[Json]:
    text = text_of(message.get("content")) or text_of(message.get("refusal"))
    calls = message.get("tool_calls") or []
    if message["role"] == "tool":
        yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": text}
    elif text or not calls:
        phase = {"phase": message["phase"]} if message.get("phase") else {}
        yield {"type": "message", "role": message["role"], "content": text, **phase}
    for call in calls:
        name, arguments = call["function"]["name"], call["function"].get("arguments") or "{}"
        yield {"type": "function_call", "call_id": call["id"], "name": name, "arguments": arguments}


def _settings(given: Json) -> Json:
    settings = {name: value for name, value in given.items() if name not in REWRITTEN}
    if choice := given.get("tool_choice"):
        settings["tool_choice"] = _flattened(choice)
    if effort := given.get("reasoning_effort"):
        settings["reasoning"] = {"effort": effort}
    text = {"format": _flattened(given.get("response_format")), "verbosity": given.get("verbosity")}
    if any(text.values()):
        settings["text"] = {name: value for name, value in text.items() if value}
    return settings


def _flattened(value: object) -> object:
    """Chat Completions nests the details under the type's own name; this API does not."""
    if not isinstance(value, dict):
        return value
    details = dict(value.get(value.get("type")) or {})
    if "tools" in details:
        details["tools"] = [_flattened(tool) for tool in details["tools"]]
    return {"type": value.get("type"), **details}
