"""Stores ordinary lines as they are read. The way through a record costs half as much again."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from switchgate.schemas.corpus import Record
from switchgate.tasks.ingest.corpus.parts import PartWriter
from switchgate.tasks.ingest.corpus.rows import ordinary_row
from switchgate.tasks.ingest.corpus.selection import Selection
from switchgate.tasks.ingest.duplicates import numbered
from switchgate.tasks.ingest.records.reader import Taker
from switchgate.tasks.ingest.sources import FileReading


def store_ordinary(
    selection: Selection, readings: list[FileReading], writer: PartWriter
) -> Iterator[Record]:
    """Give the writer a row for each new ordinary line, and yield the other new records."""
    return selection.new_records(readings, partial(_taker, selection, writer))


def _taker(
    selection: Selection, writer: PartWriter, reading: FileReading, occurrences: Counter[int]
) -> Taker:
    reader, source = selection.reader, reading.source
    keep_output = not writer.monitor.zero_retention

    def takes(line: int, entry: Any) -> bool:
        call = reader.wants(entry) and reader.ordinary(entry)
        if not call or not (row := ordinary_row(call, keep_output, reader.truth_field)):
            return False
        reader.annotate(row, entry)
        row.source, row.source_id, row.line = reading.log.name, source.id, line
        row.key = row.fingerprint
        source.tally.calls += 1
        if row.call_id is None:
            source.tally.nameless += 1
            row.key = numbered(row.key, "" if row.timestamp else source.lineage, occurrences)
        if selection.is_new(row.key, reading):
            writer.add(row)
        return True

    return takes
