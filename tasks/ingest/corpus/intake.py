"""Decides which calls become new records. Each of the others is counted under one fate."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace

from switchgate.progress import progress
from switchgate.schemas.corpus import Record
from switchgate.schemas.extension import ExclusionRule
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.source import Source
from switchgate.tasks.ingest.containers.base import LogFile
from switchgate.tasks.ingest.duplicates.batches import Batches
from switchgate.tasks.ingest.duplicates.edits import Edits
from switchgate.tasks.ingest.duplicates.nesting import Nesting
from switchgate.tasks.ingest.envelopes import Envelopes
from switchgate.tasks.ingest.exclusions.rules import outside_reasons
from switchgate.tasks.ingest.files.lineage import Reading
from switchgate.tasks.ingest.limits import MIB
from switchgate.tasks.ingest.records.reading import Reader
from switchgate.tasks.ingest.records.transforms import Transform, load_transforms, transform

SHOW_PROGRESS_BYTES = 10 * MIB


@dataclass
class Intake:
    """One pass over traffic. It starts from what the corpus holds, or from nothing."""

    reader: Reader = field(default_factory=Reader)
    transforms: dict[str, Transform] = field(default_factory=dict)
    outside_rules: Mapping[str, ExclusionRule] = field(default_factory=dict)
    # The source id of each stored key. Keys are held as numbers, which take half the memory.
    stored: dict[int, str] = field(default_factory=dict)
    # For each source that is read from its middle, the fingerprints before that point.
    occurrences: dict[str, Counter[int]] = field(default_factory=dict)
    nesting: Nesting = field(default_factory=Nesting)
    batches: Batches = field(default_factory=Batches)
    edits: Edits = field(default_factory=Edits)
    # The keys of stored halves of batch calls.
    unpaired: set[str] = field(default_factory=set)
    # Stored keys that a reingest must meet again. Those that it does meet are taken out.
    awaited: set[str] = field(default_factory=set)
    _seen: set[int] = field(default_factory=set)

    @property
    def superseded(self) -> set[str]:
        """Stored keys that a new record stands for: halves now joined, and calls since edited."""
        return (self.unpaired & self.batches.joined) | self.edits.replaced

    def new_records(self, readings: list[Reading]) -> Iterator[Record]:
        by_source = {reading.source.id: reading for reading in readings}
        for record in self.batches.join(self.nesting.merge(self._calls(readings))):
            reading = by_source[record.source_id]
            self.awaited.discard(record.key)
            if record.merged:
                reading.source.tally.duplicates += 1
            elif not self.keeps(record):
                reading.source.tally.filtered += 1
            else:
                self.edits.meet(record)
                if self._is_new(record, reading):
                    yield self.ruled_on(record)

    def keeps(self, record: Record) -> bool:
        """Whether `where` and the transforms keep the record, which the transforms may edit."""
        return record.wanted and (not self.transforms or transform(record, self.transforms))

    def ruled_on(self, record: Record) -> Record:
        if self.outside_rules:
            record.outside_reasons = outside_reasons(record, self.outside_rules)
        return record

    def _calls(self, readings: list[Reading]) -> Iterator[Record]:
        size = sum(reading.size for reading in readings)
        silent = nullcontext(lambda _bytes: None)
        with progress("Reading traffic", size) if size > SHOW_PROGRESS_BYTES else silent as advance:
            for reading in readings:
                yield from self._calls_of(reading.source, replace(reading.log, advance=advance))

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


def intake_for(monitor: Monitor) -> Intake:
    traffic, extended = monitor.traffic, monitor.extended()
    envelopes = Envelopes(traffic.columns, extended.formats)
    reader = Reader(envelopes, traffic.where, traffic.category_field)
    return Intake(reader, load_transforms(traffic.transforms, monitor.file.parent), extended.rules)
