"""Decides which calls become new records. Each of the others is counted under one fate.

The user's own transforms see each record here, before anything of it is stored.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from switchgate.progress import progress
from switchgate.schemas.base import Json
from switchgate.schemas.corpus import Record
from switchgate.schemas.errors import InputError
from switchgate.schemas.extension import ExclusionRule
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.outside_code import call_outside, imported
from switchgate.tasks.ingest.duplicates import Batches, Edits, Nesting
from switchgate.tasks.ingest.envelopes import Envelopes
from switchgate.tasks.ingest.exclusions import outside_reasons
from switchgate.tasks.ingest.limits import MIB
from switchgate.tasks.ingest.privacy import Keeping
from switchgate.tasks.ingest.records.reader import Reader, Taker
from switchgate.tasks.ingest.records.requests import has_chat_shape
from switchgate.tasks.ingest.sources import FileReading
from switchgate.tasks.ingest.values import parse_json, strict_json

SHOW_PROGRESS_BYTES = 10 * MIB

Transform = Callable[[Json], Json | None]
# Gives the taker of one file, from how often each of its calls without an id has occurred.
Shortcut = Callable[[FileReading, Counter[int]], Taker]

_OF_REQUEST = ("messages", "tools", "settings")


@dataclass
class Selection:
    """One pass over traffic. It starts from what the corpus holds, or from nothing."""

    reader: Reader = field(default_factory=Reader)
    transforms: dict[str, Transform] = field(default_factory=dict)
    outside_rules: Mapping[str, ExclusionRule] = field(default_factory=dict)
    # None where nothing was erased and the corpus is not masked.
    keeping: Keeping | None = None
    # The source id of each stored key. Keys are held as numbers, which take half the memory.
    stored: dict[int, str] = field(default_factory=dict)
    # For each source that is read from its middle, the fingerprints before that point.
    occurrences: dict[str, Counter[int]] = field(default_factory=dict)
    nesting: Nesting = field(default_factory=Nesting)
    batches: Batches = field(default_factory=Batches)
    edits: Edits = field(default_factory=Edits)
    # The keys of stored halves of batch calls.
    unpaired: set[str] = field(default_factory=set)
    # Stored keys that this pass should meet again. Those that it does meet are taken out.
    awaited: set[str] = field(default_factory=set)
    _seen: set[int] = field(default_factory=set)

    @property
    def superseded(self) -> set[str]:
        """Stored keys that a new record stands for: halves now joined, and calls since edited."""
        return (self.unpaired & self.batches.joined) | self.edits.replaced

    @property
    def needs_records(self) -> bool:
        """Whether anything here looks at a call before it is stored, beyond its key."""
        inspects = self.transforms or self.outside_rules or self.keeping
        return bool(inspects or self.awaited or self.edits.stored)

    def new_records(
        self, readings: list[FileReading], shortcut: Shortcut | None = None
    ) -> Iterator[Record]:
        by_source = {reading.source.id: reading for reading in readings}
        for record in self.batches.join(self.nesting.merge(self._calls(readings, shortcut))):
            reading = by_source[record.source_id]
            self.awaited.discard(record.key)
            if record.merged:
                reading.source.tally.duplicates += 1
            elif not self.keeps(record):
                reading.source.tally.filtered += 1
            else:
                self.edits.meet(record)
                if self.is_new(record.key, reading):
                    yield self.ruled_on(record)

    def keeps(self, record: Record) -> bool:
        """Whether `where`, the transforms and privacy keep the record. They may edit it."""
        kept = record.wanted and (not self.transforms or _transform(record, self.transforms))
        return kept and (not self.keeping or self.keeping.admits(record))

    def ruled_on(self, record: Record) -> Record:
        if self.outside_rules:
            record.outside_reasons = outside_reasons(record, self.outside_rules)
        return record

    def _calls(self, readings: list[FileReading], shortcut: Shortcut | None) -> Iterator[Record]:
        size = sum(reading.size for reading in readings)
        silent = nullcontext(lambda _bytes: None)
        with progress("Reading traffic", size) if size > SHOW_PROGRESS_BYTES else silent as advance:
            for reading in readings:
                source, log = reading.source, replace(reading.log, advance=advance)
                counts = self.occurrences.pop(source.id, Counter())
                takes = shortcut(reading, counts) if shortcut and not self.needs_records else None
                for record in self.reader.calls(log, source.tally, source.lineage, counts, takes):
                    record.source_id = source.id
                    yield record

    def is_new(self, spelled: str, reading: FileReading) -> bool:
        """A file that is read again meets its own stored records, which are no duplicates."""
        key = int(spelled, 16)
        is_replaced = spelled in self.unpaired and spelled in self.batches.joined
        owner = None if is_replaced else self.stored.get(key)
        read_again = owner == reading.source.id and not reading.log.start
        if key in self._seen or (owner and not read_again):
            reading.source.tally.duplicates += 1
            return False
        self._seen.add(key)
        return owner is None


def selection_for(monitor: Monitor, tombstones: frozenset[str] = frozenset()) -> Selection:
    traffic, extended = monitor.traffic, monitor.extended()
    envelopes = Envelopes(traffic.columns, extended.formats)
    fields = traffic.category_field, traffic.truth_field, traffic.user_field
    return Selection(
        Reader(envelopes, traffic.where, *fields),
        _load_transforms(traffic.transforms, monitor.file.parent),
        extended.rules,
        Keeping.of(monitor, tombstones),
        batches=Batches(tombstones),
    )


class _Editable(msgspec.Struct):
    messages: list[Json]
    tools: list[Json] = []
    settings: Json = {}
    output: Json | None = None
    requested_model: str | None = None
    served_model: str | None = None
    label: str | None = None
    truth: str | None = None
    conversation_id: str | None = None
    trace_id: str | None = None
    call_id: str | None = None


def _load_transforms(names: list[str], folder: Path) -> dict[str, Transform]:
    """Each "package.module:function", installed or in the Monitor's folder."""
    sys.path.insert(0, str(folder))
    try:
        return {name: _load_transform(name) for name in names}
    finally:
        sys.path.remove(str(folder))


def _load_transform(name: str) -> Transform:
    advice = 'Write "module:function", for a module that is installed or beside the Monitor file.'
    function: Transform = imported(name, "transform", advice)
    if not callable(function):
        raise InputError(f'The transform "{name}" is not a function. {advice}')
    return function


def _transform(record: Record, transforms: dict[str, Transform]) -> bool:
    """Apply them in order. False when one drops the record."""
    holders = {
        name: record.request if name in _OF_REQUEST else record
        for name in _Editable.__struct_fields__
    }
    for name, function in transforms.items():
        fields = {key: getattr(holder, key) for key, holder in holders.items()}
        edited = _apply(function, fields, f'{record.source}:{record.line}: the transform "{name}"')
        if edited is None:
            return False
        for key, holder in holders.items():
            setattr(holder, key, getattr(edited, key))
    return True


def _apply(function: Transform, fields: Json, culprit: str) -> _Editable | None:
    edited = call_outside(culprit, function, fields)
    if edited is None:
        return None
    with suppress(TypeError, ValueError, msgspec.ValidationError):
        checked = msgspec.convert(parse_json(strict_json(edited)), _Editable)
        if _is_well_formed([*checked.messages, *filter(None, [checked.output])]):
            return checked
    raise InputError(f"{culprit} must return None, or the record in the shape that it was given.")


def _is_well_formed(messages: list[Json]) -> bool:
    """A role that no API takes is left for the rules to find."""
    has_roles = all(isinstance(message.get("role"), str) for message in messages)
    return has_roles and all(map(has_chat_shape, messages))
