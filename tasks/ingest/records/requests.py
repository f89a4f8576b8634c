"""Reads a logged request, and takes the most complete of its copies."""

from typing import Any, Literal

import msgspec

from switchgate.schemas.base import Json
from switchgate.schemas.corpus import LoggedRequest
from switchgate.schemas.prompt import split_system
from switchgate.tasks.ingest.dialects import read_as
from switchgate.tasks.ingest.dialects.base import LoggedTurn, blocks_of
from switchgate.tasks.ingest.exclusions import ends_cut, fault_of_text, marked_loss, reasons_for
from switchgate.tasks.ingest.records.conversation import (
    has_emptied_turn,
    pair_calls,
    read_messages,
    read_tools,
    read_turn,
)
from switchgate.tasks.ingest.records.settings import (
    SCHEMA_MISSING,
    settings_as_sent,
    translate_fields,
)
from switchgate.tasks.ingest.values import as_dict, as_list, as_name, decoded

# These are true of the call itself, so a copy that lost the sign of one does not clear it.
FACTS = {"media", "media_output", "server_state", "builtin_tool"}


def read_request(logged: Any, *, as_sent: bool = False, whole: bool = True) -> LoggedRequest:
    """`whole` is false for a piece that a logger kept beside the request, among other things."""
    body = decoded(logged)
    if as_sent and isinstance(body, dict) and is_chat(body):
        model = as_name(body.get("model"))
        request = LoggedRequest(
            body["messages"], body.get("tools") or [], settings_as_sent(body), model
        )
    elif isinstance(body, str):
        request = _from_text(body)
    else:
        request = _translated(_as_body(body), whole, as_sent)
    request.reasons |= _marked(request.messages, request.tools)
    return request


def _marked(messages: list[Json], tools: list[Json]) -> set[str]:
    return marked_loss((messages, tools)) or {"truncated" for one in messages if ends_cut(one)}


def _from_text(text: str) -> LoggedRequest:
    if fault := fault_of_text(text):
        return LoggedRequest(reasons={fault})
    if not text.strip() or text == "null":
        return LoggedRequest()
    return LoggedRequest([{"role": "user", "content": text}], flags={"bare_text"})


def _as_body(logged: Any) -> Json:
    is_message = isinstance(logged, dict) and read_as("message", logged) is not None
    return logged if isinstance(logged, dict) and not is_message else {"messages": logged}


def _translated(body: Json, whole: bool, as_sent: bool) -> LoggedRequest:
    request = LoggedRequest()
    conversation, unknown = translate_fields(body, request)
    turns = [read_turn(item) for item in _turns(conversation.get("messages"))]
    if has_emptied_turn(turns, as_sent=as_sent):
        request.reasons.add("no_input")
    system = LoggedTurn("system", blocks_of(conversation.get("system")))
    request.messages = pair_calls(read_messages([system, *turns], request), request)
    read_tools(conversation.get("tools"), request)
    request.model = as_name(conversation.get("model"))
    if whole and turns:
        request.left_out |= unknown
    elif whole and unknown:
        request.reasons.add("unstructured")
    return request


def _turns(logged: Any) -> list[Any]:
    """LangChain logs a batch of one conversation."""
    turns = blocks_of(logged)
    is_batch = len(turns) == 1 and any(as_dict(turn) for turn in as_list(turns[0]))
    return turns[0] if is_batch else turns


def most_complete(copies: list[LoggedRequest]) -> LoggedRequest:
    """The best copy of one request, with what only the others have. Ties go to the first."""
    return fill_in(max(copies, key=_completeness) if len(copies) > 1 else copies[0], copies)


def fill_in(best: LoggedRequest, copies: list[LoggedRequest]) -> LoggedRequest:
    has_settings = bool(best.settings)
    for other in copies:
        if other is best:
            continue
        system, _ = split_system(other.messages)
        if system and best.messages and not split_system(best.messages)[0]:
            best.messages = system + best.messages
            best.reasons |= _marked(system, [])
        if other.tools and not best.tools:
            best.tools = other.tools
            best.reasons |= marked_loss(other.tools)
        best.model = best.model or other.model
        best.reasons |= other.reasons & FACTS
        best.left_out |= other.left_out
        best.thinking = other.thinking | best.thinking
        best.flags |= other.flags & {SCHEMA_MISSING}
        if not has_settings:
            best.settings = other.settings | best.settings
        elif "response_format" in other.settings:
            best.settings.setdefault("response_format", other.settings["response_format"])
    return best


def _completeness(request: LoggedRequest) -> tuple[int, int]:
    turns = split_system(request.messages)[1]
    if not turns and not request.reasons:
        return 0, 0
    # Bare text beside another copy is only a summary of it, even where that copy is faulty.
    if "bare_text" in request.flags:
        return 1, 0
    if reasons := reasons_for(request):
        return 2, bool(turns) and "truncated" not in reasons
    return 3, len(turns)


# Recognises a text-only Chat Completions request, which is kept exactly as it was logged.

# With one of these, a request is in another dialect or is more than text in and text out.
_OTHER_FIELDS = frozenset(
    {"system", "instructions", "stop_sequences", "anthropic_version", "output_config"}
    | {"system_prompt", "systemPrompt"}
    | {"modelId", "inferenceConfig", "toolConfig", "web_search_options", "audio"}
    | {"images", "audios", "videos", "image", "video"}
)


class _TextPart(msgspec.Struct, tag="text"):
    text: str


class _RefusalPart(msgspec.Struct, tag="refusal"):
    refusal: str


class _Named(msgspec.Struct):
    name: str


class _Function(_Named):
    arguments: str


class _Tool(msgspec.Struct):
    function: _Named | None = None
    custom: _Named | None = None

    def __post_init__(self) -> None:
        if not (self.function or self.custom):
            raise ValueError("a tool of another dialect")


class _ChatCall(_Tool, kw_only=True):
    id: str
    function: _Function | None = None


class _Message(msgspec.Struct):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[_TextPart | _RefusalPart] | None = None
    name: str | None = None
    tool_calls: list[_ChatCall] | None = None
    tool_call_id: str | None = None
    function_call: _Function | None = None
    refusal: Any = None
    reasoning_content: Any = None
    # Other dialects and media show as one of these.
    parts: None = None
    additional_kwargs: None = None
    audio: None = None
    images: None = None

    def __post_init__(self) -> None:
        says_else = self.tool_calls or self.function_call or self.refusal or self.reasoning_content
        is_result = self.role in ("tool", "function")
        if self.content in (None, []) and not (says_else or is_result):
            raise ValueError("a turn whose text was not logged")


class _Body(msgspec.Struct):
    messages: list[_Message]
    tools: list[_Tool] | None = None
    functions: list[_Named] | None = None
    modalities: list[Literal["text"]] | None = None


def is_chat(body: Json) -> bool:
    try:
        msgspec.convert(body, _Body)
    except msgspec.ValidationError:
        return False
    return _OTHER_FIELDS.isdisjoint(body)


def has_chat_shape(message: Json) -> bool:
    """Whatever its role, and even if it says nothing."""
    return is_chat({"messages": [message | {"role": "tool"}]})
