"""One call is one record, however many spans wrap it."""

from collections import Counter
from collections.abc import Iterable, Iterator

from switchgate.schemas.corpus import Record
from switchgate.tasks.ingest.limits import MIB
from switchgate.tasks.ingest.records.making import absorb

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
        return trace

    def _has_record(self, span: Record) -> bool:
        own, parent = hash((span.trace_id, span.span_id)), hash((span.trace_id, span.parent_id))
        return own in self._pulled or own in self._wrappers or parent in self._recorded

    def _unwrap(self, span: Record, wrappers: dict[str | None, Record]) -> None:
        while wrapper := wrappers.pop(span.parent_id, None):
            span.merged |= hash((span.trace_id, wrapper.parent_id)) in self._recorded
            absorb(span, [wrapper])
            span.parent_id = wrapper.parent_id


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
            absorb(earlier, [record])
        else:
            kept[record.span_id, record.key] = by_span[record.span_id] = record
    return list(kept.values())
