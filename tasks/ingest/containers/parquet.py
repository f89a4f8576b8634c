"""Parquet. A row's number serves as its line."""

import math
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from switchgate.tasks.ingest.containers.base import TOO_LARGE, Container, Entry, LogFile
from switchgate.tasks.ingest.limits import MAX_RECORD_BYTES, MIB

BATCH_ROWS = 64


def _entries(log: LogFile, _is_heading: object) -> Iterator[Entry]:
    try:
        with pq.ParquetFile(log.path, buffer_size=MIB, pre_buffer=False) as file:
            yield from enumerate(_rows(log, file), 1)
    except (pa.ArrowException, OSError, ValueError, OverflowError, RecursionError):
        raise log.refused("the Parquet data is damaged or cut short. Export it again") from None
    log.advance(log.path.stat().st_size)


def _rows(log: LogFile, file: pq.ParquetFile) -> Iterator[Any]:
    for index in range(file.num_row_groups):
        group = file.metadata.row_group(index)
        if group.total_byte_size > MAX_RECORD_BYTES * max(group.num_rows, 1):
            raise log.refused(TOO_LARGE)
        for batch in file.iter_batches(BATCH_ROWS, row_groups=[index], use_threads=False):
            yield from map(_as_json, batch.to_pylist(maps_as_pydicts="strict"))


def _as_json(value: Any) -> Any:
    match value:
        case str() | int() | None:
            return value
        case dict():
            # Parquet gives each struct the fields of all its siblings, as nulls.
            return {str(name): _as_json(item) for name, item in value.items() if item is not None}
        case list():
            return [_as_json(item) for item in value]
        case float():
            return value if math.isfinite(value) else None
        case bytes():
            return value.decode(errors="replace")
    return str(value)


CONTAINER = Container(lambda _suffixes, head: head.startswith(b"PAR1"), _entries)
