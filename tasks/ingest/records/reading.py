"""Reads the calls of one file, and counts the entries that are none."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from switchgate.schemas.base import Json
from switchgate.schemas.corpus import Record
from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor import Columns
from switchgate.schemas.source import LineCounts
from switchgate.tasks.ingest.containers import container_of
from switchgate.tasks.ingest.containers.base import LogFile, Malformed
from switchgate.tasks.ingest.duplicates.identity import identify, is_nameless
from switchgate.tasks.ingest.envelopes import Envelopes
from switchgate.tasks.ingest.records.making import record_of
from switchgate.tasks.ingest.values import as_list, as_name, as_text, at, decoded


@dataclass(frozen=True)
class Reader:
    """Gives each call as its own entry has it, before any merging."""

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
        self, log: LogFile, tally: LineCounts, lineage: str, occurrences: Counter[int]
    ) -> Iterator[Record]:
        for line, entry in self.entries(log):
            if isinstance(entry, Malformed):
                tally.add_malformed(line, entry.cause)
            elif record := self.record_at(entry, log.name, line):
                identify(record, lineage, occurrences)
                tally.calls += 1
                tally.nameless += is_nameless(record)
                tally.unwanted += not record.wanted
                tally.batch_lines += record.batch_id is not None
                yield record
            else:
                tally.not_model_calls += 1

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
    """Of a list of tags, the first."""
    return as_name(next(iter(as_list(decoded(logged))), logged))


def _matches(entry: Any, where: Json) -> bool:
    return all(_is_among(at(entry, path), wanted) for path, wanted in where.items())


def _is_among(logged: Any, wanted: Any) -> bool:
    """A list on either side needs one value in common. Tables hold numbers as text."""
    if isinstance(wanted, dict):
        return _matches(logged, wanted)
    return not _choices(logged).isdisjoint(_choices(wanted))


def _choices(value: Any) -> set[str]:
    return set(map(as_text, as_list(decoded(value)) or [value]))
