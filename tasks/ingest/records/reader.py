"""Reads a file's entries, makes a record of each logged call, and counts those that are none."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, partial
from itertools import islice
from typing import Any
from unicodedata import normalize

from switchgate.schemas.base import Json
from switchgate.schemas.corpus import ANSWER_CUT, LoggedRequest, Record, Row
from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor import Columns
from switchgate.schemas.prompt import pieces_of
from switchgate.schemas.source import LineCounts
from switchgate.tasks.ingest.containers import Entry, Malformed, container_of
from switchgate.tasks.ingest.dialects.base import LoggedReply
from switchgate.tasks.ingest.duplicates import identify, is_nameless
from switchgate.tasks.ingest.envelopes import Envelopes, plain
from switchgate.tasks.ingest.envelopes.base import LoggedCall, OuterSpan
from switchgate.tasks.ingest.exclusions import ROLES, is_other_work
from switchgate.tasks.ingest.files import LogFile
from switchgate.tasks.ingest.limits import FREE_ENTRIES
from switchgate.tasks.ingest.privacy import user_of
from switchgate.tasks.ingest.records.ordinary import OrdinaryCall, ordinary_call, ordinary_record
from switchgate.tasks.ingest.records.replies import answer_of, ended_at_cap, read_reply
from switchgate.tasks.ingest.records.requests import most_complete, read_request
from switchgate.tasks.ingest.records.surroundings import completed
from switchgate.tasks.ingest.values import (
    as_count,
    as_list,
    as_name,
    as_text,
    at,
    day_is_first,
    decoded,
    read_time,
)

TOO_MANY = (
    f"it holds over {FREE_ENTRIES:,} entries, and more than it has bytes. If it is a real log, "
    "unpack it, or export it as JSON Lines"
)
# So many dates that can only be read one way are enough to tell how a file writes them.
TELLING_DATES = 1000

# Is offered each entry first, with its line. It returns True if it has stored or counted the entry.
Taker = Callable[[int, Any], bool]


@dataclass(frozen=True)
class Reader:
    """Gives each call as its own entry has it, before any merging."""

    envelopes: Envelopes = field(default_factory=lambda: Envelopes(Columns()))
    where: Json = field(default_factory=dict)
    category_field: str | None = None
    truth_field: str | None = None
    user_field: str | None = None

    def entries(self, log: LogFile) -> Iterator[Entry]:
        room = max(FREE_ENTRIES, log.stored_size)
        for line, bundle in container_of(log).entries(log, self.envelopes.is_heading):
            for entry in self.envelopes.unbundled(bundle):
                if (room := room - 1) < 0:
                    raise log.refused(TOO_MANY)
                yield line, entry

    def is_batch(self, log: LogFile) -> bool:
        formats = (self.envelopes.format_of(entry) for _, entry in self.entries(log))
        return next(filter(None, formats), None) == "batch"

    def calls(
        self,
        log: LogFile,
        tally: LineCounts,
        lineage: str,
        occurrences: Counter[int],
        takes: Taker | None = None,
    ) -> Iterator[Record]:
        return completed(self._found(log, tally, lineage, occurrences, takes))

    def _found(
        self,
        log: LogFile,
        tally: LineCounts,
        lineage: str,
        occurrences: Counter[int],
        takes: Taker | None,
    ) -> Iterator[Record | OuterSpan]:
        day_first = cache(partial(self._has_day_first, log))
        for line, entry in self.entries(log):
            if takes and takes(line, entry):
                continue
            if isinstance(entry, Malformed):
                tally.add_malformed(line, entry.cause)
            elif record := self.record_at(entry, log.name, line):
                identify(record, lineage, occurrences)
                # Only now, so that its key stays the same when later rows settle the order.
                if "unreadable_time" in record.flags:
                    _settle_time(record, day_first)
                tally.calls += 1
                tally.nameless += is_nameless(record)
                tally.unwanted += not record.wanted
                tally.batch_lines += record.batch_id is not None
                if record.span_id:
                    # Records now wait for their outer spans, and no later line may overtake them.
                    takes = None
                yield record
            else:
                tally.not_model_calls += 1
                name = self.envelopes.format_of(entry)
                if name and (span := self.envelopes.known[name].outer(entry)):
                    yield span

    def _has_day_first(self, log: LogFile) -> bool | None:
        """What the file's other dates say, if they agree."""
        records = (self.record_at(entry, log.name, n) for n, entry in self.entries(log.whole()))
        orders = (day_is_first(record.logged_time) for record in records if record)
        told = set(islice((order for order in orders if order is not None), TELLING_DATES))
        return told.pop() if len(told) == 1 else None

    def record_at(self, entry: Any, source: str, line: int) -> Record | None:
        try:
            record = self._record(entry)
        except InputError as fault:
            raise InputError(f"{source}:{line}: {fault}") from None
        if record:
            record.source, record.line = source, line
        return record

    def _record(self, entry: Any) -> Record | None:
        name = self.envelopes.format_of(entry)
        if not name:
            return None
        envelope = self.envelopes.known[name]
        record = ordinary_record(entry) if envelope is plain.ENVELOPE else None
        if not record and not ((call := envelope.read(entry)) and (record := record_of(call))):
            return None
        record.format, record.wanted = name, self.wants(entry)
        self.annotate(record, entry)
        return record

    def ordinary(self, entry: Any) -> OrdinaryCall | None:
        name = self.envelopes.format_of(entry)
        is_plain = name and self.envelopes.known[name] is plain.ENVELOPE
        return ordinary_call(entry) if is_plain else None

    def wants(self, entry: Json) -> bool:
        return not self.where or _matches(entry, self.where)

    def annotate(self, call: Record | Row, entry: Json) -> None:
        """Set what the fields that the Monitor names say of a call."""
        call.user = user_of(entry, call.format, self.user_field)
        if self.category_field:
            call.label = _label(at(entry, self.category_field)) or call.label
        if self.truth_field:
            call.truth = as_text(at(entry, self.truth_field)).strip() or None


def _settle_time(record: Record, day_first: Callable[[], bool | None]) -> None:
    if read_time(record.logged_time, day_first=True) and day_first() is not None:
        record.timestamp = read_time(record.logged_time, day_first=day_first())
        record.flags.remove("unreadable_time")


def _label(logged: Any) -> str | None:
    """Of a list of tags, the first."""
    tags = logged if isinstance(logged, str) and logged[:1].isalnum() else decoded(logged)
    return as_name(tags[0] if tags and isinstance(tags, list) else logged)


def _matches(entry: Any, where: Json) -> bool:
    return all(_is_among(at(entry, path), wanted) for path, wanted in where.items())


def _is_among(logged: Any, wanted: Any) -> bool:
    """A list on either side needs one value in common. Tables hold numbers as text."""
    if isinstance(wanted, dict):
        return _matches(logged, wanted)
    return not _choices(logged).isdisjoint(_choices(wanted))


def _choices(value: Any) -> set[str]:
    return {normalize("NFC", as_text(one)) for one in as_list(decoded(value)) or [value]}


def record_of(call: LoggedCall) -> Record | None:
    """None when the entry is no call that generates an answer."""
    replies = [read_reply(each, as_sent=call.as_sent) for each in call.replies if each is not None]
    reply = replies[0] if len(replies) == 1 else max(replies, key=_has_facts, default=LoggedReply())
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
        logged_time=call.started,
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
    if _ends_in_its_answer(record):
        request.messages = request.messages[:-1]
    if any(map(ended_at_cap, call.replies)):
        record.flags.add(ANSWER_CUT)
    model = record.requested_model or record.served_model
    if "bare_text" in request.flags and not model:
        # Without a model, this is the argument of some function that was traced.
        record.request = request = LoggedRequest(reasons={"unstructured"})
    if is_other_work(f"{model} {as_text(call.operation)}"):
        return None
    return None if call.doubtful and not model and not _shows_a_call(record) else record


def _ends_in_its_answer(record: Record) -> bool:
    """Applications add the answer to their list of messages, and some log that list only then."""
    turns, answer = record.request.messages, record.output
    if not (answer and turns and turns[-1]["role"] == "assistant"):
        return False
    return pieces_of(turns[-1]) == pieces_of(answer)


def _has_facts(reply: LoggedReply) -> bool:
    return bool(reply.model or reply.usage)


def _request(call: LoggedCall, reply: LoggedReply) -> LoggedRequest:
    logged, *pieces = call.requests or [None]
    # A plain Anthropic request looks like one of Chat Completions. Its reply does not.
    request = read_request(logged, as_sent=call.as_sent and not reply.rules_out_chat)
    if not call.as_sent:
        pieces.append(reply.echo)
    if pieces:
        request = most_complete([request, *(read_request(p, whole=False) for p in pieces if p)])
    request.reasons.update(call.reasons)
    request.flags.update(call.flags)
    if call.unread:
        request.left_out.update(call.unread)
        request.flags.add("unread_fields")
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


def _latency(call: LoggedCall, reply: LoggedReply, started: datetime | None) -> float | None:
    if started and (ended := read_time(call.ended)) and ended >= started:
        return (ended - started).total_seconds() * 1000
    return as_count(call.latency_ms or reply.latency_ms)


def _shows_a_call(record: Record) -> bool:
    has_turns = any(message["role"] in ROLES for message in record.request.messages)
    return has_turns or bool(record.usage or record.request.reasons - {"unstructured"})
