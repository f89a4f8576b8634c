"""When several entries of a log are one call, and how they become one record."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

import msgspec

from switchgate.personal.marks import tombstone
from switchgate.schemas.base import Json
from switchgate.schemas.corpus import MARK_DIGITS, Record
from switchgate.tasks.ingest.limits import MIB
from switchgate.tasks.ingest.records.requests import most_complete
from switchgate.tasks.ingest.values import short_hash

_COMPLETED_FROM_COPIES = (
    "output",
    "requested_model",
    "served_model",
    "usage",
    "timestamp",
    "latency_ms",
    "label",
    "truth",
    "conversation_id",
    "user",
)
_sorted_json = msgspec.json.Encoder(order="sorted").encode


def _mark_of(fingerprint: str) -> int:
    """What the occurrences of a fingerprint are counted under."""
    return int(fingerprint[:MARK_DIGITS], 16)


def is_nameless(record: Record) -> bool:
    return record.call_id is None


def identify(record: Record, lineage: str, occurrences: Counter[int]) -> None:
    """Set a record's fingerprint and key. `occurrences` counts the fingerprints of its file."""
    request = record.request
    asked = request.messages, request.tools, request.settings, record.requested_model
    ids = record.call_id, record.batch_id, record.trace_id
    content = content_of(ids, record.timestamp, asked, record.output)
    record.size = len(content)
    record.key = record.fingerprint = short_hash(content)
    if is_nameless(record):
        place = "" if record.timestamp else lineage
        record.key = numbered(record.fingerprint, place, occurrences, record.wanted)


def content_of(
    ids: tuple[str | None, ...], time: datetime | None, asked: object, answer: Json | None
) -> bytes:
    """What a fingerprint hashes. The call's id alone is not enough, since loggers reuse ids."""
    # A call stays the same when a tool such as jq, or a database, puts its keys in another order.
    return _sorted_json((ids, time, asked, answer if ids[0] is None else None))


def numbered(fingerprint: str, place: str, occurrences: Counter[int], wanted: bool = True) -> str:
    """The key of a call without an id.

    Two such calls with the same content are still two calls, so the key counts them. Without a
    time either, the same content in an unrelated file is another call too, which `place` tells.
    """
    # Calls that `where` drops are counted apart, so that the stored ones tell the next number.
    mark = _mark_of(fingerprint if wanted else fingerprint[::-1])
    occurrences[mark] += 1
    return short_hash(f"{fingerprint} {occurrences[mark]} {place}".encode())


def _absorb(record: Record, copies: list[Record]) -> None:
    """Complete a record from other copies of its call. It keeps its own identity."""
    record.request = most_complete([record.request, *(copy.request for copy in copies)])
    for copy in copies:
        copy.merged = True
        record.wanted |= copy.wanted
        for name in _COMPLETED_FROM_COPIES:
            setattr(record, name, getattr(record, name) or getattr(copy, name))


# One call is one record, however many spans wrap it.

# Traces wait for their other spans until they hold this much. A span that comes later still is
# known as a copy, but can no longer complete its record.
WINDOW_BYTES = 48 * MIB
RECORD_OVERHEAD_BYTES = 1000


class Nesting:
    """Merges each innermost model span with the model spans that wrap it alone.

    A wrapper around several calls is no call itself, and lends them nothing, since its request
    is at best that of the first.
    """

    def __init__(self) -> None:
        # Hashes of (trace, span), as there can be millions.
        self._recorded: set[int] = set()
        self._wrappers: set[int] = set()
        self._pulled: set[int] = set()
        # Whether any call has come as more than one span, or as a span in pieces.
        self.met_nested = False

    def remember(self, trace_id: str | None, span_id: str | None, parent_id: str | None) -> None:
        """Note a span that already has its record."""
        self._recorded.add(hash((trace_id, span_id)))
        self._wrappers.add(hash((trace_id, parent_id)))

    def remember_pulled(self, trace_id: str | None, span_id: str | None) -> None:
        """An export spells a call otherwise than its platform's API, so the ids alone decide."""
        self._pulled.add(hash((trace_id, span_id)))

    def merge(self, records: Iterable[Record]) -> Iterator[Record]:
        """Every record given, with `merged` set on those that are copies."""
        traces: dict[str | None, list[Record]] = {}
        held = 0
        for record in records:
            if not record.span_id or not record.trace_id:
                yield record
                continue
            # The trace that was added to last leaves last.
            traces[record.trace_id] = spans = traces.pop(record.trace_id, [])
            spans.append(record)
            held += _weight([record])
            while held > WINDOW_BYTES:
                oldest = traces.pop(next(iter(traces)))
                held -= _weight(oldest)
                yield from self._merged(oldest)
        for spans in traces.values():
            yield from self._merged(spans)

    def _merged(self, trace: list[Record]) -> list[Record]:
        spans = _each_span_once(trace)
        self.met_nested |= len(spans) < len({(span.span_id, span.key) for span in trace})
        self.met_nested |= any(span.in_outer_span for span in spans)
        children = Counter(span.parent_id for span in spans if span.parent_id != span.span_id)
        wrappers = {span.span_id: span for span in spans if children[span.span_id] == 1}
        for span in spans:
            if children[span.span_id] or self._has_record(span):
                span.merged = self.met_nested = True
                self._wrappers.add(hash((span.trace_id, span.parent_id)))
            else:
                self._unwrap(span, wrappers)
        for span in spans:
            if not span.merged:
                self.remember(span.trace_id, span.span_id, span.parent_id)
        _mark_lost_history([span for span in spans if not span.merged])
        return trace

    def _has_record(self, span: Record) -> bool:
        own, parent = hash((span.trace_id, span.span_id)), hash((span.trace_id, span.parent_id))
        return own in self._pulled or own in self._wrappers or parent in self._recorded

    def _unwrap(self, span: Record, wrappers: dict[str | None, Record]) -> None:
        while wrapper := wrappers.pop(span.parent_id, None):
            span.merged |= hash((span.trace_id, wrapper.parent_id)) in self._recorded
            _absorb(span, [wrapper])
            span.parent_id = wrapper.parent_id


def _mark_lost_history(calls: list[Record]) -> None:
    """Some tracers log an agent's first input for each of its steps, while its tokens grow."""
    counted = [call for call in calls if call.usage and call.usage.input and call.timestamp]
    first_counts: dict[bytes, int] = {}
    for call in sorted(counted, key=lambda call: call.timestamp or 0) if counted[1:] else []:
        request, tokens = call.request, (call.usage and call.usage.input) or 0
        asked = (call.requested_model, request.messages, request.tools, request.settings)
        if first_counts.setdefault(msgspec.json.encode(asked), tokens) < tokens and not (
            request.reasons or not request.messages
        ):
            request.reasons.add("truncated")


def _weight(records: list[Record]) -> int:
    return sum(record.size + RECORD_OVERHEAD_BYTES for record in records)


def _each_span_once(trace: list[Record]) -> list[Record]:
    """A span comes twice from overlapping exports, or in pieces when its messages are events."""
    kept: dict[tuple[str | None, str], Record] = {}
    by_span: dict[str | None, Record] = {}
    for record in sorted(trace, key=lambda each: not each.request.messages):
        same = kept.get((record.span_id, record.key))
        if earlier := same or (not record.request.messages and by_span.get(record.span_id)):
            earlier.parent_id = earlier.parent_id or record.parent_id
            _absorb(earlier, [record])
        else:
            kept[record.span_id, record.key] = by_span[record.span_id] = record
    return list(kept.values())


# Joins the requests and the replies of batches, which lie in separate files and in any order.

# Marks a half that is stored alone, and gives way if its other half arrives.
UNPAIRED = "unpaired"
AMBIGUOUS = "ambiguous_batch_id"
_SIDE_WORDS = re.compile(
    r"(?i)(in|out)puts?|requests?|responses?|results?|errors?|\bin\b|\bout\b|\W"
)


class Batches:
    def __init__(self, tombstones: frozenset[str] = frozenset()) -> None:
        self._tombstones = tombstones
        # The custom ids of stored requests, whose files may be gone.
        self.stored_ids: set[str] = set()
        # The keys of the halves that were joined.
        self.joined: set[str] = set()

    def join(self, records: Iterable[Record]) -> Iterator[Record]:
        """Every record given, with `merged` set on replies that belong to a request."""
        by_id: defaultdict[str, list[Record]] = defaultdict(list)
        for record in records:
            if record.batch_id:
                by_id[record.batch_id].append(record)
            else:
                yield record
        for halves in by_id.values():
            self._join_halves(halves)
            yield from halves

    def _join_halves(self, halves: list[Record]) -> None:
        """These share a custom_id, which is unique within one batch at best."""
        requests, replies = _sides(halves)
        for batch in [halves] if max(len(requests), len(replies)) == 1 else _by_batch(halves):
            match _sides(batch):
                case [request], [reply]:
                    _absorb(request, [reply])
                    self.joined |= {request.key, reply.key}
                case [_, _, *_] as repeated, _:
                    _flag(repeated, AMBIGUOUS)
        left = [half for half in halves if half.key not in self.joined]
        _flag(left, UNPAIRED)
        for reply in (half for half in halves if not _is_request(half)):
            reply.merged |= bool(requests) or self._had_request(reply.batch_id or "")
        if not all(map(_is_request, left)):
            _flag(filter(_is_request, left), AMBIGUOUS)

    def _had_request(self, batch_id: str) -> bool:
        return batch_id in self.stored_ids or tombstone("batch", batch_id) in self._tombstones


def _flag(halves: Iterable[Record], flag: str) -> None:
    for half in halves:
        half.flags.add(flag)


def _is_request(half: Record) -> bool:
    return bool(half.request.messages or half.request.reasons)


def _sides(halves: list[Record]) -> tuple[list[Record], list[Record]]:
    """The requests and the replies, without those that a copied file repeats."""
    distinct = {half.key: half for half in reversed(halves)}.values()
    return [h for h in distinct if _is_request(h)], [h for h in distinct if not _is_request(h)]


def _by_batch(halves: list[Record]) -> Iterable[list[Record]]:
    """Files belong together when their paths differ only in words such as input and output."""
    batches = defaultdict(list)
    for half in halves:
        batches[_SIDE_WORDS.sub("", half.source.removesuffix(".gz").replace("_", " "))].append(half)
    return batches.values()


# A call whose request was edited in its log, as by a redaction, replaces its earlier record.

# A call's id and its time. Loggers reuse ids, so neither is enough alone.
Occasion = tuple[str | None, datetime | None]


@dataclass
class Edits:
    # The keys of the records that were stored from files which have since been edited.
    stored: dict[Occasion, set[str]] = field(default_factory=dict)
    _logged_again: set[str] = field(default_factory=set)
    _unchanged: set[str] = field(default_factory=set)

    def remember(self, key: str, call_id: str, time: datetime) -> None:
        self.stored.setdefault((call_id, time), set()).add(key)

    def meet(self, record: Record) -> None:
        if self.stored and (keys := self.stored.get((record.call_id, record.timestamp))):
            self._logged_again |= keys
            self._unchanged.add(record.key)

    @property
    def replaced(self) -> set[str]:
        """Several calls may share an id and a time, so one that is still in the log stays."""
        return self._logged_again - self._unchanged
