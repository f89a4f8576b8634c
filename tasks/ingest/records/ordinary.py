"""A short way to read the commonest line: a plain one of Chat Completions, all text.

Its shape is checked in one call, where the general readers ask each piece what it is. Any other
line is left to them, and a test holds both ways to the same result.
"""

from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec

from switchgate.schemas.base import Json
from switchgate.schemas.corpus import ANSWER_CUT, LoggedRequest, LoggedUsage, Record
from switchgate.tasks.ingest.exclusions import is_other_work, is_printed, may_hold_mark
from switchgate.tasks.ingest.values import MAX_COUNT, as_name, read_time

_Count = Annotated[int, msgspec.Meta(ge=0, lt=MAX_COUNT)]
_Text = Annotated[str, msgspec.Meta(min_length=1)]


class _Shape(msgspec.Struct, gc=False):
    pass


class Turn(_Shape, forbid_unknown_fields=True):
    role: Literal["system", "developer", "user", "assistant"]
    content: str


class _Request(_Shape, forbid_unknown_fields=True):
    model: str
    messages: list[Turn]
    # No credential can stand in one of these.
    temperature: float | None = None
    top_p: float | None = None
    frequency_penalty: float | None = None
    presence_penalty: float | None = None
    max_tokens: int | None = None
    max_completion_tokens: int | None = None
    seed: int | None = None
    n: int | None = None
    stop: str | list[str] | None = None
    reasoning_effort: str | None = None
    user: str | None = None
    stream: bool | None = None
    store: bool | None = None
    response_format: Any = None


class _Answer(_Shape, forbid_unknown_fields=True):
    content: _Text
    role: Any = None
    refusal: None = None
    tool_calls: None = None
    function_call: None = None
    audio: None = None
    annotations: tuple[()] | None = None


class _Choice(_Shape):
    message: _Answer
    finish_reason: Literal["stop", "length"] | None = None


class _Details(_Shape, forbid_unknown_fields=True):
    cached_tokens: _Count | None = None
    audio_tokens: Any = None


class _Usage(_Shape, forbid_unknown_fields=True):
    prompt_tokens: Annotated[int, msgspec.Meta(gt=0, lt=MAX_COUNT)]
    completion_tokens: _Count
    total_tokens: _Count = 0
    prompt_tokens_details: _Details | None = None
    completion_tokens_details: Any = None


class _Response(_Shape):
    choices: tuple[_Choice]
    model: str | None = None
    usage: _Usage | None = None
    created: Any = None
    body: msgspec.UnsetType = msgspec.UNSET
    data: None = None
    results: None = None


class _Line(_Shape):
    request: _Request
    response: _Response
    id: str | int | None = None
    timestamp: str | int | float | None = None
    latency_ms: Annotated[float, msgspec.Meta(gt=0, lt=MAX_COUNT)] | None = None
    trace_id: str | None = None
    span_id: _Text | None = None
    conversation_id: _Text | None = None
    url: None = None


class OrdinaryCall(msgspec.Struct, gc=False):
    line: _Line
    messages: list[Json]
    settings: Json
    model: str
    answer: str
    is_cut: bool
    timestamp: datetime | None
    usage: LoggedUsage | None


def ordinary_call(entry: Json) -> OrdinaryCall | None:
    """None for a line that is not that simple."""
    try:
        line = msgspec.convert(entry, _Line)
    except msgspec.ValidationError:
        return None
    response, model = line.response, line.request.model.strip()
    [choice], timestamp = response.choices, read_time(line.timestamp or response.created)
    if not model or is_other_work(model) or (line.timestamp and not timestamp):
        return None
    answer, texts = choice.message.content, [turn.content for turn in line.request.messages]
    if answer.isspace() or is_printed(answer) or may_hold_mark([*texts, answer]):
        return None
    settings = entry["request"].copy()
    del settings["model"]
    messages, is_cut = settings.pop("messages"), choice.finish_reason == "length"
    usage = _usage(response.usage) if response.usage else None
    return OrdinaryCall(line, messages, settings, model, answer, is_cut, timestamp, usage)


def ordinary_record(entry: Json) -> Record | None:
    if not (call := ordinary_call(entry)):
        return None
    line = call.line
    return Record(
        request=LoggedRequest(call.messages, [], call.settings, call.model),
        output={"role": "assistant", "content": call.answer},
        requested_model=call.model,
        served_model=as_name(line.response.model),
        usage=call.usage,
        timestamp=call.timestamp,
        logged_time=line.timestamp,
        latency_ms=line.latency_ms and int(line.latency_ms),
        flags={ANSWER_CUT} if call.is_cut else set(),
        call_id=as_name(line.id),
        conversation_id=line.conversation_id and as_name(line.conversation_id),
        trace_id=as_name(line.trace_id),
        span_id=line.span_id and as_name(line.span_id),
    )


def _usage(usage: _Usage) -> LoggedUsage:
    read, details = usage.prompt_tokens, usage.prompt_tokens_details
    written = max(usage.completion_tokens, usage.total_tokens - read)
    return LoggedUsage(read, details.cached_tokens if details else None, written)
