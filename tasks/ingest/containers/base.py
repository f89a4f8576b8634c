"""What every container shares: a file's unpacked bytes, and the entries found in them."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from json import JSONDecodeError
from pathlib import Path
from typing import Any, NamedTuple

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


class Malformed(NamedTuple):
    """Stands in for an entry that cannot be read. The cause never quotes the log."""

    cause: str

    @classmethod
    def of(cls, error: Exception) -> "Malformed":
        if isinstance(error, UnicodeError):
            return cls(NOT_UTF8)
        if isinstance(error, JSONDecodeError):
            fault = error.msg.removesuffix(" at").removesuffix(" starting").lower()
            return cls(f"not valid JSON, or cut short ({fault}). Mend or remove the line")
        return cls(f"{error}. Mend or remove the line")


# The line on which it starts, and its value or a Malformed.
Entry = tuple[int, Any]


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


class Container(NamedTuple):
    # From the file's suffixes and its first bytes.
    recognises: Callable[[list[str], bytes], bool]
    # The second argument tells whether a row of cells could be a table's headings.
    entries: Callable[[LogFile, Callable[[list[str]], bool]], Iterator[Entry]]
    # Whether reading can start at any line, so that a file that grew is not parsed again.
    resumable: bool = False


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
