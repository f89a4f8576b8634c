"""A Run's rows as Parquet, written and read a small group at a time so that memory stays flat."""

import threading
from bisect import bisect
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import accumulate
from typing import IO, Generic, TypeVar

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

from switchgate.schemas.rows import Row, arrow_schema
from switchgate.schemas.versioned import require_known_parquet
from switchgate.store.files import parquet_reader, parquet_writer

GROUP_BYTES = 1_000_000
GROUPS_KEPT = 8

R = TypeVar("R", bound=Row)


class RowWriter:
    def __init__(self, parquet: pq.ParquetWriter, schema: pa.Schema) -> None:
        self._parquet, self._schema = parquet, schema
        self._rows: list[Row] = []
        self._bytes = 0

    def add(self, rows: Iterable[Row]) -> None:
        for row in rows:
            self._rows.append(row)
            self._bytes += len(msgspec.msgpack.encode(row))
            if self._bytes >= GROUP_BYTES:
                self.flush()

    def flush(self) -> None:
        rows, self._rows, self._bytes = self._rows, [], 0
        if rows:
            self._parquet.write_table(pa.Table.from_pylist(msgspec.to_builtins(rows), self._schema))


@contextmanager
def row_writer(path: UPath, kind: type[Row]) -> Iterator[RowWriter]:
    schema = arrow_schema(kind)
    # Statistics would copy text into the footer, which every reader holds whole.
    with parquet_writer(path, schema, write_statistics=False) as parquet:
        writer = RowWriter(parquet, schema)
        yield writer
        writer.flush()


class RowReader(Generic[R]):
    """The rows in order, or any one by its place. Threads may share it."""

    def __init__(self, path: UPath, kind: type[R]) -> None:
        self._path, self._kind = path, kind
        with self._open() as file:
            self._footer = footer = parquet_reader(file).metadata
        require_known_parquet(footer.metadata)
        sizes = (footer.row_group(number).num_rows for number in range(footer.num_row_groups))
        self._starts = [*accumulate(sizes, initial=0)]
        self._kept = lru_cache(GROUPS_KEPT)(self._group)
        self._reading = threading.Lock()

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[R]:
        for number in range(self._footer.num_row_groups):
            yield from self._group(number)

    def __getitem__(self, place: int) -> R:
        number = bisect(self._starts, place) - 1
        with self._reading:
            return self._kept(number)[place - self._starts[number]]

    def _open(self) -> IO[bytes]:
        """A bucket's client would otherwise read many groups ahead, each time."""
        file: IO[bytes] = self._path.fs.open(self._path.path, "rb", cache_type="none")
        return file

    def _group(self, number: int) -> list[R]:
        with self._open() as file:
            table = parquet_reader(file, self._footer).read_row_group(number, use_threads=False)
        return [msgspec.convert(row, self._kind) for row in table.to_pylist()]
