"""Anthropic's Messages API."""

import re
from collections.abc import Iterator

import msgspec

from switchgate.providers.apis.messages_settings import claude_version, write_settings
from switchgate.providers.draft import NO_PREFILL, Draft, Unsendable
from switchgate.providers.replies import Fault, Reply, answer_of, reports, tokens, tool_call
from switchgate.providers.tool_calls import functions_of, tidy_tool_calls
from switchgate.schemas.base import Json
from switchgate.schemas.model import Model, Usage
from switchgate.schemas.prompt import text_of

LAST_WITH_PREFILL = (4, 5)


def url(model: Model) -> str:
    return re.sub(r"(/v1(/messages)?)?$", "", model.base_url, count=1) + "/v1/messages"


def write(draft: Draft) -> Json:
    tidy_tool_calls(draft)
    tools = [_tool(function, draft) for function in functions_of(draft)]
    blocks = [block for message in draft.take_system_messages() for block in _text_blocks(message)]
    return {
        **({"system": blocks} if blocks else {}),
        "messages": _turns(draft),
        **({"tools": tools} if tools else {}),
        **write_settings(draft),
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
        tool_call(block["id"], block["name"], msgspec.json.encode(block["input"]).decode())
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
    if function.get("strict"):
        draft.note("dropped strict from tools")
    schema = {"type": "object"} | (function.get("parameters") or {})
    described = {"description": function["description"]} if function.get("description") else {}
    return {"name": function["name"], **described, "input_schema": schema}


def _turns(draft: Draft) -> list[Json]:
    """Tool results are blocks of a user turn, and neighbours of one role are one turn."""
    turns: list[Json] = []
    for message in draft.messages:
        role = "assistant" if message["role"] == "assistant" else "user"
        if message.get("name") and message["role"] != "tool":
            draft.note("dropped name from messages")
        if not (blocks := list(_blocks(message))):
            draft.note("dropped empty turns")
        elif turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        else:
            turns.append({"role": role, "content": blocks})
    if not turns:
        raise Unsendable("has only empty turns")
    if turns[-1]["role"] == "assistant":
        _fit_prefill(turns[-1]["content"][-1], draft)
    return turns


def _fit_prefill(last: Json, draft: Draft) -> None:
    if (claude_version(draft.model) or (0, 0)) > LAST_WITH_PREFILL:
        raise Unsendable(NO_PREFILL)
    if last.get("text", "") != last.get("text", "").rstrip():
        last["text"] = last["text"].rstrip()
        draft.note("trimmed the space after a prefill")


def _blocks(message: Json) -> Iterator[Json]:
    if message["role"] == "tool":
        result = text_of(message.get("content"))
        yield {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": result}
        return
    yield from _text_blocks(message)
    for call in message.get("tool_calls") or []:
        name, given = call["function"]["name"], _input(call["function"].get("arguments"))
        yield {"type": "tool_use", "id": call["id"], "name": name, "input": given}


def _text_blocks(message: Json) -> list[Json]:
    content = message.get("content") or message.get("refusal")
    texts = [text_of([part]) for part in content] if isinstance(content, list) else [content]
    return [{"type": "text", "text": text} for text in texts if text and text.strip()]


def _input(arguments: object) -> Json:
    if isinstance(arguments, dict):
        return arguments
    try:
        return msgspec.json.decode(str(arguments or "{}"), type=Json)
    except msgspec.DecodeError:
        raise Unsendable("has tool arguments that are not a JSON object") from None
