"""Reads a logged reply, whole or streamed, down to the assistant message."""

import re
from typing import Any

from switchgate.schemas.base import Json
from switchgate.schemas.corpus import LoggedRequest
from switchgate.schemas.prompt import text_of
from switchgate.tasks.ingest.dialects import DIALECTS, read_as
from switchgate.tasks.ingest.dialects.base import LoggedReply, LoggedTurn
from switchgate.tasks.ingest.exclusions import ends_cut, is_printed, marked_loss
from switchgate.tasks.ingest.records.conversation import pair_calls, read_messages
from switchgate.tasks.ingest.values import as_text, decoded, dicts, is_cut, without

_EVENT_DATA = re.compile(r"^data: ?(\{.*)", re.MULTILINE)
_AT_CAP = re.compile(r'[rR]eason": ?"(length|max_tokens|MAX_TOKENS|max_output_tokens)"')
_OPENS_EVENTS = re.compile(r"\s*(data: ?\{|event: ?[\w.]+\s+data:|: ?[\w -]+\s+data:)")


def read_reply(logged: Any, *, as_sent: bool = False) -> LoggedReply:
    body = decoded(logged)
    if isinstance(body, str):
        return _from_text(body)
    if not body:
        return LoggedReply()
    reply = _from_object(body) if isinstance(body, dict) else _from_list(dicts(body))
    if reply or as_sent:
        return reply or LoggedReply()
    # A tracer that keeps only the answer's text has parsed it, where that text was JSON.
    return LoggedReply(LoggedTurn("assistant", [as_text(logged)]))


def _from_text(text: str) -> LoggedReply:
    if _OPENS_EVENTS.match(text):
        return (
            _from_list(dicts([decoded(data) for data in _EVENT_DATA.findall(text)]))
            or LoggedReply()
        )
    return (
        LoggedReply()
        if is_cut(text) or text == "null"
        else LoggedReply(LoggedTurn("assistant", [text]))
    )


def _from_object(body: Json) -> LoggedReply | None:
    # Chat Completions is asked first only because it is by far the most common.
    if reply := DIALECTS["chat"].reply(body) or read_as("reply", body):
        return reply
    if body.get("error"):
        return LoggedReply()
    if read_as("message", body):
        return LoggedReply(body)
    if body.get("tool_calls"):
        return LoggedReply(body | {"role": "assistant"})
    if _are_blocks(blocks := dicts(body.get("content"))):
        return LoggedReply(LoggedTurn("assistant", blocks))
    wrapped = body.get("output") or body.get("message")
    is_wrapper = isinstance(wrapped, dict) or body.keys() <= {"output", "usage_metadata"}
    return read_reply(wrapped, as_sent=True) if wrapped and is_wrapper else None


def _from_list(items: list[Json]) -> LoggedReply | None:
    reply: LoggedReply | None = read_as("stream", items)
    if reply:
        return reply
    if items and all(read_as("message", item) for item in items):
        return LoggedReply(items)
    if items and all(item.keys() >= {"message", "finish_reason"} for item in items):
        return DIALECTS["chat"].reply({"choices": items})
    return LoggedReply(LoggedTurn("assistant", items)) if _are_blocks(items) else None


def _are_blocks(items: list[Json]) -> bool:
    return bool(items) and all(
        item.keys() & {"type", "toolCallId"} and read_as("block", item) for item in items
    )


def ended_at_cap(logged: Any) -> bool:
    """As each API says it, in a whole reply or in one of the last events of a stream."""
    match logged:
        case {"choices": [{"finish_reason": reason}, *_]}:
            return bool(reason == "length")
        case str():
            return _AT_CAP.search(logged) is not None
        case list():
            return any(map(ended_at_cap, logged[-3:]))
        case {"delta": dict(inner)} | {"messageStop": dict(inner)} | {"response": dict(inner)}:
            return ended_at_cap(inner)
        case (
            {"stop_reason": "max_tokens"}
            | {"stopReason": "max_tokens"}
            | {"incomplete_details": {"reason": "max_output_tokens"}}
            | {"candidates": [{"finishReason": "MAX_TOKENS"} | {"finish_reason": "MAX_TOKENS"}, *_]}
        ):
            return True
    return False


def answer_of(reply: LoggedReply, request: LoggedRequest) -> Json | None:
    """The usable assistant message, or None. Marks the request if the answer used a hosted tool."""
    if (message := reply.message) is None:
        return None
    if _is_only_text(message):
        answer = {"role": "assistant", "content": message["content"]}
    else:
        answer = _translated(message if isinstance(message, list) else [message], request)
    text = answer.get("content") or ""
    is_empty = not answer.get("tool_calls") and not text.strip()
    return (
        None if is_empty or is_printed(text) or marked_loss(answer) or ends_cut(answer) else answer
    )


def _is_only_text(message: Any) -> bool:
    if not isinstance(message, dict) or not isinstance(message.get("content"), str):
        return False
    has_more = len(message) > 2 and any(without(message, "role", "content").values())
    return message.get("role") == "assistant" and not has_more


def _translated(logged: list[Any], request: LoggedRequest) -> Json:
    found = LoggedRequest()
    messages = pair_calls(read_messages(logged, found), found)
    request.reasons |= found.reasons & {"builtin_tool"}
    answers = [message for message in messages if message["role"] == "assistant"]
    if not answers or found.reasons - {"builtin_tool"}:
        return {}
    content = answers[0]["content"]
    # Streams and citations split one text anywhere, so nothing goes between its pieces.
    pieces = content if isinstance(content, list) else [{"text": text_of(content)}]
    text = "".join(piece["text"] for piece in pieces)
    return without(answers[0], "phase") | {"content": text or None}
