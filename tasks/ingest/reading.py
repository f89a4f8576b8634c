"""From files to new records. Every entry on the way is counted under exactly one fate."""

from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

from switchgate.progress import progress
from switchgate.schemas.base import Json
from switchgate.schemas.monitor import Columns
from switchgate.schemas.record import Record
from switchgate.schemas.source import Source, Tally
from switchgate.tasks.ingest.batches import Batches
from switchgate.tasks.ingest.containers import container_of
from switchgate.tasks.ingest.containers.base import LogFile, Malformed
from switchgate.tasks.ingest.envelopes import Envelopes
from switchgate.tasks.ingest.identity import identify, is_nameless
from switchgate.tasks.ingest.limits import MIB
from switchgate.tasks.ingest.lineage import Reading
from switchgate.tasks.ingest.nesting import Nesting
from switchgate.tasks.ingest.records import record_of
from switchgate.tasks.ingest.transforms import Transform, transform
from switchgate.tasks.ingest.values import as_name, as_text, at, decoded

SHOW_PROGRESS_BYTES = 10 * MIB


@dataclass(frozen=True)
class Reader:
    """Reads the calls of one file, each as its own entry has it."""

    envelopes: Envelopes = field(default_factory=lambda: Envelopes(Columns()))
    where: Json = field(default_factory=dict)
    category_field: str | None = None

    def entries(self, log: LogFile) -> Iterator[tuple[int, Any]]:
        for line, bundle in container_of(log).entries(log, self.envelopes.is_heading):
            for entry in self.envelopes.unbundled(bundle):
                yield line, entry

    def is_batch(self, log: LogFile) -> bool:
        formats = (self.envelopes.format_of(entry) for _, entry in self.entries(log))
        return next(filter(None, formats), None) == "batch"

    def calls(
        self, log: LogFile, tally: Tally, lineage: str, occurrences: Counter[int]
    ) -> Iterator[Record]:
        for line, entry in self.entries(log):
            if isinstance(entry, Malformed):
                tally.add_malformed(line, entry.cause)
            elif record := self._record(entry):
                record.source, record.line = log.name, line
                identify(record, lineage, occurrences)
                tally.calls += 1
                tally.nameless += is_nameless(record)
                tally.batch_lines += record.batch_id is not None
                yield record
            else:
                tally.not_model_calls += 1

    def _record(self, entry: Any) -> Record | None:
        name = self.envelopes.format_of(entry)
        call = self.envelopes.known[name].read(entry) if name else None
        if not name or not call or not (record := record_of(call)):
            return None
        record.format = name
        if self.category_field:
            record.label = _label(at(entry, self.category_field)) or record.label
        if self.where:
            record.wanted = _matches(entry, self.where)
        return record


def _label(logged: Any) -> str | None:
    tags = decoded(logged)
    return as_name(tags[0] if isinstance(tags, list) and tags else logged)


def _matches(entry: Any, where: Json) -> bool:
    return all(_is_among(at(entry, path), wanted) for path, wanted in where.items())


def _is_among(logged: Any, wanted: Any) -> bool:
    """A list on either side needs one value in common. Tables hold numbers as text."""
    if isinstance(wanted, dict):
        return _matches(logged, wanted)
    values = [
        each if isinstance(each := decoded(side), list) else [side] for side in (logged, wanted)
    ]
    return not set(map(as_text, values[0])).isdisjoint(map(as_text, values[1]))


@dataclass
class Intake:
    """One pass over traffic. It starts from what the corpus holds, or from nothing."""

    reader: Reader = field(default_factory=Reader)
    transforms: dict[str, Transform] = field(default_factory=dict)
    # The source id of each stored key. Keys are held as numbers, which take half the memory.
    stored: dict[int, str] = field(default_factory=dict)
    # For each source that is read from its middle, the fingerprints before that point.
    occurrences: dict[str, Counter[int]] = field(default_factory=dict)
    nesting: Nesting = field(default_factory=Nesting)
    batches: Batches = field(default_factory=Batches)
    # The keys of stored halves of batch calls.
    unpaired: set[str] = field(default_factory=set)
    # Stored keys that a reingest must meet again. Those that it does meet are taken out.
    awaited: set[str] = field(default_factory=set)
    _seen: set[int] = field(default_factory=set)

    @property
    def superseded(self) -> set[str]:
        """Stored halves that a joined record now stands for."""
        return self.unpaired & self.batches.joined

    def new_records(self, readings: list[Reading]) -> Iterator[Record]:
        by_source = {reading.source.id: reading for reading in readings}
        for record in self.batches.join(self.nesting.merge(self._calls(readings))):
            reading = by_source[record.source_id]
            self.awaited.discard(record.key)
            if record.merged:
                reading.source.tally.duplicates += 1
            elif not record.wanted or (self.transforms and not transform(record, self.transforms)):
                reading.source.tally.filtered += 1
            elif self._is_new(record, reading):
                yield record

    def _calls(self, readings: list[Reading]) -> Iterator[Record]:
        size = sum(each.source.content.length - each.log.start for each in readings)
        worth_showing = size > SHOW_PROGRESS_BYTES
        with progress("Reading traffic", size) if worth_showing else nullcontext() as advance:
            for each in readings:
                yield from self._calls_of(
                    each.source, replace(each.log, advance=advance) if advance else each.log
                )

    def _calls_of(self, source: Source, log: LogFile) -> Iterator[Record]:
        occurrences = self.occurrences.pop(source.id, Counter())
        for record in self.reader.calls(log, source.tally, source.lineage, occurrences):
            record.source_id = source.id
            yield record

    def _is_new(self, record: Record, reading: Reading) -> bool:
        """A file that is read again meets its own stored records, which are no duplicates."""
        key = int(record.key, 16)
        is_replaced = record.key in self.unpaired and record.key in self.batches.joined
        owner = None if is_replaced else self.stored.get(key)
        read_again = owner == reading.source.id and not reading.log.start
        if key in self._seen or (owner and not read_again):
            reading.source.tally.duplicates += 1
            return False
        self._seen.add(key)
        return owner is None
