"""Completes a call with what only the spans around it hold: a system prompt, tools or a schema."""

from collections import OrderedDict, deque
from collections.abc import Iterable, Iterator

from switchgate.schemas.corpus import LoggedRequest, Record
from switchgate.schemas.prompt import Prompt, prompt_bytes, split_system
from switchgate.tasks.ingest.envelopes.base import OuterSpan
from switchgate.tasks.ingest.limits import MIB
from switchgate.tasks.ingest.records.requests import fill_in, read_request
from switchgate.tasks.ingest.records.settings import SCHEMA_MISSING
from switchgate.tasks.ingest.values import as_name, as_text

# A span is written when it ends, after those inside it. So calls wait, until they hold this much.
WAITING_BYTES = 16 * MIB
WAITING_CALLS = 4096
REMEMBERED_SPANS = 20_000
MAX_ANCESTORS = 20
# Text seldom takes fewer tokens than one for this many bytes.
MOST_BYTES_PER_TOKEN = 8


def completed(found: Iterable[Record | OuterSpan]) -> Iterator[Record]:
    """The records in their order. Each keeps the key that its own span gave it."""
    spans, waiting, held = _OuterSpans(), deque[Record](), 0
    for item in found:
        if isinstance(item, OuterSpan):
            spans.add(item)
        elif not item.span_id and not waiting:
            yield item
        else:
            waiting.append(item)
            held += item.size
            while held > WAITING_BYTES or len(waiting) > WAITING_CALLS:
                held -= waiting[0].size
                yield spans.complete(waiting.popleft())
    yield from map(spans.complete, waiting)


class _OuterSpans:
    def __init__(self) -> None:
        self._known: OrderedDict[object, OuterSpan] = OrderedDict()

    def add(self, span: OuterSpan) -> None:
        self._known[as_name(span.trace_id), as_name(span.span_id)] = span
        if span.request and span.answer:
            self._known[as_text(span.answer)] = span
        while len(self._known) > REMEMBERED_SPANS:
            self._known.popitem(last=False)

    def complete(self, record: Record) -> Record:
        span = self._nearest(record)
        if span and span.request and record.request.messages:
            offered = read_request(span.request, whole=False)
            if _has_room(record, offered):
                fill_in(record.request, [offered])
            record.in_outer_span = True
        return record

    def _nearest(self, record: Record) -> OuterSpan | None:
        """Past those that only group their children, as a turn of an agent's loop does."""
        if not record.parent_id:
            answer = (record.output or {}).get("content")
            return self._known.get(answer) if SCHEMA_MISSING in record.request.flags else None
        parent_id: str | None = record.parent_id
        for _ in range(MAX_ANCESTORS):
            span = self._known.get((record.trace_id, parent_id))
            if not span or span.request != {}:
                return span
            parent_id = as_name(span.parent_id)
        return None


def _has_room(record: Record, offered: LoggedRequest) -> bool:
    """An agent also makes calls without its prompt, as for a title. Their few tokens show it."""
    request, tokens = record.request, record.usage and record.usage.input
    system = [] if split_system(request.messages)[0] else offered.messages
    whole = Prompt([*system, *request.messages], request.tools or offered.tools)
    return not tokens or prompt_bytes(whole) <= tokens * MOST_BYTES_PER_TOKEN
