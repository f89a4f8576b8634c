"""Makes a record of a logged call, and one record of several that stand for the same call."""

import re
from datetime import datetime
from functools import lru_cache

from switchgate.schemas.corpus import LoggedRequest, Record
from switchgate.tasks.ingest.dialects.base import Reply
from switchgate.tasks.ingest.envelopes.base import Call
from switchgate.tasks.ingest.exclusions.rules import ROLES
from switchgate.tasks.ingest.records.replies import answer_of, read_reply
from switchgate.tasks.ingest.records.requests import most_complete, read_request
from switchgate.tasks.ingest.times import read_time
from switchgate.tasks.ingest.values import as_count, as_name, as_text

_OTHER_WORK = re.compile(
    r"embed|rerank|moderation|whisper|dall-e|stable-diffusion|nova-canvas|titan-image"
    r"|transcription|speech$|image_generation|/images/|count_?tokens|call_mcp_tool",
    re.IGNORECASE,
)
_COMPLETED_FROM_COPIES = (
    "output",
    "requested_model",
    "served_model",
    "usage",
    "timestamp",
    "latency_ms",
    "label",
    "conversation_id",
)


def record_of(call: Call) -> Record | None:
    """None when the entry is no call that generates an answer."""
    replies = [read_reply(each, as_sent=call.as_sent) for each in call.replies if each is not None]
    reply = replies[0] if len(replies) == 1 else max(replies, key=_has_facts, default=Reply())
    request = _request(call, reply)
    answers = (answer_of(each, request) for each in replies if not call.failed)
    started = read_time(call.started)
    record = Record(
        request=request,
        output=next(filter(None, answers), None),
        requested_model=request.model or as_name(call.requested_model),
        served_model=as_name(reply.model) or as_name(call.served_model),
        usage=reply.usage or call.usage,
        timestamp=started or read_time(reply.created),
        latency_ms=_latency(call, reply, started),
        label=as_name(call.label),
        flags={"unreadable_time"} if call.started and not started else set(),
        call_id=as_name(call.call_id),
        batch_id=as_name(call.batch_id),
        conversation_id=as_name(call.conversation_id),
        platform=call.platform,
        project_id=as_name(call.project_id),
        trace_id=as_name(call.trace_id),
        span_id=as_name(call.span_id),
        parent_id=as_name(call.parent_id),
    )
    model = record.requested_model or record.served_model
    if "bare_text" in request.flags and not model:
        # Without a model, this is the argument of some function that was traced.
        record.request = request = LoggedRequest(reasons={"unstructured"})
    if _is_other_work(f"{model} {as_text(call.operation)}"):
        return None
    return None if call.doubtful and not model and not _shows_a_call(record) else record


def _has_facts(reply: Reply) -> bool:
    return bool(reply.model or reply.usage)


def _request(call: Call, reply: Reply) -> LoggedRequest:
    logged, *pieces = call.requests or [None]
    # A plain Anthropic request looks like one of Chat Completions. Its reply does not.
    request = read_request(logged, as_sent=call.as_sent and not reply.rules_out_chat)
    if not call.as_sent:
        pieces.append(reply.echo)
    if pieces:
        request = most_complete([request, *(read_request(p, whole=False) for p in pieces if p)])
    request.reasons.update(call.reasons)
    if not call.as_sent:
        _drop_refused_settings(request)
    return request


def _drop_refused_settings(request: LoggedRequest) -> None:
    """Tracers fill in defaults, in combinations that the API itself would refuse."""
    if not request.tools:
        request.settings.pop("tool_choice", None)
        request.settings.pop("parallel_tool_calls", None)
    if "max_completion_tokens" in request.settings:
        request.settings.pop("max_tokens", None)


def _latency(call: Call, reply: Reply, started: datetime | None) -> float | None:
    if started and (ended := read_time(call.ended)) and ended >= started:
        return (ended - started).total_seconds() * 1000
    return as_count(call.latency_ms or reply.latency_ms)


@lru_cache(maxsize=1024)
def _is_other_work(model_and_operation: str) -> bool:
    return _OTHER_WORK.search(model_and_operation) is not None


def _shows_a_call(record: Record) -> bool:
    has_turns = any(message["role"] in ROLES for message in record.request.messages)
    return has_turns or bool(record.usage or record.request.reasons - {"unstructured"})


def absorb(record: Record, copies: list[Record]) -> None:
    """Complete a record from other copies of its call. It keeps its own identity."""
    record.request = most_complete([record.request, *(copy.request for copy in copies)])
    for copy in copies:
        copy.merged = True
        record.wanted |= copy.wanted
        for name in _COMPLETED_FROM_COPIES:
            setattr(record, name, getattr(record, name) or getattr(copy, name))
