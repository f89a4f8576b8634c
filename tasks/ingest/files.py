"""Log files: finding those that paths, folders and globs name, and reading their unpacked bytes."""

import glob
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from switchgate.progress import Advance
from switchgate.schemas.errors import InputError
from switchgate.tasks.ingest.limits import (
    FREELY_UNPACKED_BYTES,
    MAX_RECORD_BYTES,
    MAX_UNPACKED_RATIO,
    MIB,
)

GZIP_MAGIC = b"\x1f\x8b"
NOT_UTF8 = "this is not UTF-8 text. Save the file as UTF-8"
REPLACED = "it was replaced while it was being read. Run this again"
TOO_LARGE = f"a record may hold {MAX_RECORD_BYTES // MIB} MiB at most. Log media by reference"

LOG_SUFFIXES = {".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet", ".log", ".gz"}
# Bedrock keeps bodies that are too large for a log record beside the logs.
_OFFLOADED_BODY = re.compile(r"/data/[0-9a-f]{8}(-[0-9a-f]+){4}_(input|output)\.json(\.gz)?$")


@dataclass(frozen=True)
class LogFile:
    """A file, or a stretch of it. Offsets count unpacked bytes."""

    path: Path
    name: str
    start: int = 0
    first_line: int = 1
    # What is written past this while the file is being read is left for the next time.
    end: int | None = None
    advance: Advance = lambda _bytes: None

    @classmethod
    def named(cls, path: Path, name: str) -> "LogFile":
        """A file's name need not be UTF-8, but what is stored of it must be."""
        return cls(path, name.encode(errors="backslashreplace").decode())

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        try:
            with self.path.open("rb") as file:
                yield io.BufferedReader(_Unpacked(self, file), MIB)
        except UnicodeDecodeError:
            raise self.refused(NOT_UTF8) from None
        except (gzip.BadGzipFile, zlib.error):
            raise self.refused("the gzip data is damaged. Export or copy it again") from None
        except OSError as error:
            raise self.refused(f"cannot read it: {error.strerror}") from None

    def is_packed(self) -> bool:
        with self.path.open("rb") as file:
            return file.read(2) == GZIP_MAGIC

    def refused(self, cause: str) -> InputError:
        return InputError(f"{self.name}: {cause}.")


def count_lines(chunk: bytes) -> int:
    """Several times as fast as bytes.count."""
    return int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))


class _Unpacked(io.RawIOBase):
    def __init__(self, log: LogFile, file: io.BufferedReader) -> None:
        self.log, self.file, self.position = log, file, log.start
        packed = file.peek(2).startswith(GZIP_MAGIC)
        self.stream = gzip.GzipFile(fileobj=file) if packed else file
        with suppress(EOFError):
            self.stream.seek(log.start)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        end = self.log.end
        wanted = len(buffer) if end is None else min(len(buffer), end - self.position)
        try:
            chunk = self.stream.read1(wanted)
        except EOFError:
            # A gzip file that is still being written. Its cut last line shows as malformed.
            chunk = b""
        if wanted and not chunk and end is not None:
            raise self.log.refused(REPLACED)
        self.position += len(chunk)
        if self.position > max(FREELY_UNPACKED_BYTES, MAX_UNPACKED_RATIO * self.file.tell()):
            raise self.log.refused(
                f"it unpacks to over {MAX_UNPACKED_RATIO} times its size, which is the limit. "
                "If it is a real log, unpack it first"
            )
        buffer[: len(chunk)] = chunk
        self.log.advance(len(chunk))
        return len(chunk)


def find_files(
    patterns: Iterable[str], folder: Path, *, skip: Path | None = None, missing_ok: bool = False
) -> list[Path]:
    """Each file once. A glob may match nothing while others do, as before a log first rotates."""
    found: dict[Path, Path] = {}
    for pattern in (patterns := list(patterns)):
        named = folder / Path(pattern).expanduser()
        if not (named.exists() or missing_ok or glob.has_magic(pattern)):
            raise InputError(f"{named}: no such file or folder. Check the path.")
        for path in _files(named, pattern, folder):
            if not (skip and path.resolve().is_relative_to(skip.resolve())):
                found.setdefault(path.resolve(), path)
    if patterns and not found:
        kinds = ", ".join(sorted(LOG_SUFFIXES))
        raise InputError(
            f"No log file is at {', '.join(patterns)}. In a folder, these count: {kinds}."
        )
    return list(found.values())


def _files(named: Path, pattern: str, folder: Path) -> Iterator[Path]:
    is_glob = not named.exists()
    for path in _glob(str(Path(pattern).expanduser()), folder) if is_glob else [named]:
        if path.is_dir():
            yield from filter(_looks_like_log, _glob("**/*", path))
        elif path.is_file():
            yield path
        elif not is_glob:
            raise InputError(f"{path}: this is a pipe or a device. Save the log to a file first.")


def _glob(pattern: str, folder: Path) -> list[Path]:
    # Unlike Path.glob, this takes absolute patterns and passes over hidden files.
    names = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
    return [folder / name for name in sorted(names)]


def _looks_like_log(path: Path) -> bool:
    named_so = any(re.split(r"[-_]", suffix.lower())[0] in LOG_SUFFIXES for suffix in path.suffixes)
    return named_so and path.is_file() and not _OFFLOADED_BODY.search(path.as_posix())
