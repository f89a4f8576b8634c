"""The OpenInference conventions, which Phoenix uses."""

from typing import Any

from switchgate.schemas.base import Json
from switchgate.tasks.ingest.dialects.base import MEDIA
from switchgate.tasks.ingest.envelopes.base import Call
from switchgate.tasks.ingest.envelopes.numbered import numbered, with_gaps
from switchgate.tasks.ingest.values import as_text, as_usage, at, first

COUNTS = ("prompt", "prompt_details.cache_read", "completion")


def is_call(attributes: Json) -> bool | None:
    kind = as_text(at(attributes, "openinference.span.kind")).upper()
    return None if kind in ("", "UNKNOWN") else kind == "LLM"


def read(attributes: Json) -> Call:
    turns, answers = (_messages(attributes, f"llm.{side}_messages") for side in ("input", "output"))
    tools = [at(tool, "tool.json_schema") for tool in numbered(attributes, "llm.tools").values()]
    return Call(
        requests=[
            at(attributes, "input.value"),
            # Number 0 is kept for instructions, whether or not the request had any.
            {"messages": with_gaps(turns, start=1), "tools": tools},
            at(attributes, "llm.invocation_parameters"),
        ],
        replies=[list(answers.values()), at(attributes, "output.value")],
        requested_model=at(attributes, "llm.request.model_name"),
        served_model=first(attributes, "llm.response.model_name", "llm.model_name"),
        usage=as_usage(*(at(attributes, f"llm.token_count.{name}") for name in COUNTS)),
        conversation_id=at(attributes, "session.id"),
    )


def _messages(attributes: Json, prefix: str) -> dict[int, Json]:
    return {number: _message(item) for number, item in numbered(attributes, prefix).items()}


def _message(item: Json) -> Json:
    message = {name: at(item, f"message.{name}") for name in ("role", "name", "tool_call_id")}
    parts = [_part(part) for part in numbered(item, "message.contents").values()]
    calls = [_call(call) for call in numbered(item, "message.tool_calls").values()]
    if not calls and (name := at(item, "message.function_call_name")):
        calls = [{"name": name, "arguments": at(item, "message.function_call_arguments_json")}]
    return message | {"content": parts or at(item, "message.content"), "tool_calls": calls}


def _part(part: Json) -> Any:
    kind = at(part, "message_content.type")
    if kind in ("image", "audio") or first(part, "message_content.image.image.url"):
        return MEDIA
    if kind == "tool_use":
        # The call itself stands under tool_calls.
        return ""
    return {"type": kind or "text", "text": as_text(at(part, "message_content.text"))}


def _call(call: Json) -> Json:
    function = {name: at(call, f"tool_call.function.{name}") for name in ("name", "arguments")}
    return {"id": at(call, "tool_call.id"), "function": function}
