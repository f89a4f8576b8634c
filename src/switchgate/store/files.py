"""Writing artifacts so that no reader ever sees half of one."""

import hashlib
import mimetypes
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from io import BufferedIOBase
from typing import IO, Any, cast
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

from switchgate.schemas.versioned import FORMAT_VERSION, PARQUET_KEY


def whole_file(path: UPath) -> AbstractContextManager[IO[bytes]]:
    """A file to write, which takes its name only when it is complete and stored."""
    return _renamed(path) if isinstance(path, os.PathLike) else _uploaded(path)


@contextmanager
def _renamed(path: UPath) -> Iterator[IO[bytes]]:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}.draft")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.rename(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _uploaded(path: UPath) -> Iterator[IO[bytes]]:
    """An object appears whole or not at all, and a rename would copy it."""
    kind = mimetypes.guess_type(path.name)[0] or "application/octet-stream"
    file = path.fs.open(path.path, "wb", autocommit=False, ContentType=kind)
    try:
        with file:
            yield file
    except BaseException:
        file.discard()
        raise
    file.commit()


@contextmanager
def parquet_writer(path: UPath, schema: pa.Schema, **encoding: Any) -> Iterator[pq.ParquetWriter]:
    stamped = schema.with_metadata({PARQUET_KEY: b"%d" % FORMAT_VERSION})
    encoding.setdefault("compression", "zstd")
    with (
        whole_file(path) as file,
        pq.ParquetWriter(file, stamped, **encoding) as writer,
    ):
        yield writer


def parquet_reader(file: IO[bytes], footer: pq.FileMetaData | None = None) -> pq.ParquetFile:
    """Read it with `use_threads=False`.

    A thread of Arrow's that still holds one of Python's buffers at exit aborts the process.
    """
    return pq.ParquetFile(file, metadata=footer, pre_buffer=False)


def write_parquet(path: UPath, schema: pa.Schema, rows: list[dict[str, Any]]) -> None:
    with parquet_writer(path, schema) as writer:
        writer.write_table(pa.Table.from_pylist(rows, schema))


def sha256_of(path: UPath) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(cast(BufferedIOBase, file), "sha256").hexdigest()


def remove_folder(path: UPath) -> None:
    # Another process may be removing it too.
    with suppress(FileNotFoundError):
        path.fs.rm(path.path, recursive=True)
