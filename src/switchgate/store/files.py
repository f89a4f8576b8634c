"""Writing artifacts so that no reader ever sees half of one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

from switchgate.schemas.base import FORMAT_VERSION


@contextmanager
def whole_file(path: UPath) -> Iterator[IO[bytes]]:
    """A file to write, which takes its name only when it is complete and on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}.draft")
    try:
        with draft.open("wb") as file:
            yield file
            if isinstance(draft, os.PathLike):
                file.flush()
                os.fsync(file.fileno())
        draft.rename(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def parquet_writer(path: UPath, schema: pa.Schema) -> Iterator[pq.ParquetWriter]:
    stamped = schema.with_metadata({"switchgate.format": str(FORMAT_VERSION)})
    with whole_file(path) as file, pq.ParquetWriter(file, stamped, compression="zstd") as writer:
        yield writer


def write_parquet(path: UPath, schema: pa.Schema, rows: list[dict[str, Any]]) -> None:
    with parquet_writer(path, schema) as writer:
        writer.write_table(pa.Table.from_pylist(rows, schema))


def remove_folder(path: UPath) -> None:
    if path.exists():
        path.fs.rm(path.path, recursive=True)
