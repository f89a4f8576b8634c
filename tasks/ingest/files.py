"""Log files: finding those that paths, folders and globs name, and reading their unpacked bytes."""

import bz2
import codecs
import glob
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple, cast
from zipfile import BadZipFile, ZipFile

import numpy as np
import pyarrow as pa

from switchgate.progress import Advance
from switchgate.schemas.errors import InputError
from switchgate.schemas.fields import UTF8
from switchgate.schemas.notice import Notice
from switchgate.schemas.wording import counted, first_few
from switchgate.tasks.ingest.limits import (
    FREELY_UNPACKED_BYTES,
    MAX_RECORD_BYTES,
    MAX_UNPACKED_RATIO,
    MAX_ZIP_MEMBERS,
    MIB,
)

ZIP_MAGIC, PARQUET_MAGIC = b"PK\x03\x04", b"PAR1"
NAME_THE_ENCODING = (
    "Save the file as UTF-8, or name its encoding, such as cp1252 or utf-16, with --encoding or "
    "with encoding under [traffic]"
)
NOT_UTF8 = f"this is not UTF-8 text. {NAME_THE_ENCODING}"
REPLACED = "it was replaced while it was being read. Run this again"
TOO_LARGE = f"a record may hold {MAX_RECORD_BYTES // MIB} MiB at most. Log media by reference"
SWELLS = (
    f"it unpacks to over {MAX_UNPACKED_RATIO} times its size, which is the limit. "
    "If it is a real log, unpack it first"
)
DAMAGED = "the packed data is damaged or cut short. Export or copy it again"

# By their first bytes. Each gives the function that reads some of the unpacked ones.
_UNPACKERS: dict[bytes, Callable[[Any], Callable[[int], bytes]]] = {
    b"\x1f\x8b": lambda file: gzip.GzipFile(fileobj=file, mode="rb").read1,
    b"BZh": lambda file: bz2.BZ2File(file).read1,
    b"\xfd7zXZ": lambda file: lzma.LZMAFile(file).read1,  # noqa: SIM115 (the file is closed)
    b"\x28\xb5\x2f\xfd": lambda file: pa.input_stream(file, compression="zstd").read,
}
LOG_SUFFIXES = {
    *(".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet", ".log", ".xlsx"),
    *(".gz", ".zst", ".bz2", ".xz", ".zip"),
}
# Bedrock keeps bodies that are too large for a log record beside the logs.
_OFFLOADED_BODY = re.compile(r"/data/[0-9a-f]{8}(-[0-9a-f]+){4}_(input|output)\.json(\.gz)?$")
# Hidden files, and what macOS and Excel leave beside those of the user.
_LITTER = re.compile(r"(^|/)(\.[^./]|__MACOSX/|~\$)")


@dataclass(frozen=True)
class LogFile:
    """A file, or a stretch of it. Offsets count its bytes once unpacked, and as UTF-8."""

    path: Path
    name: str
    # Its name inside the zip archive at `path`.
    member: str | None = None
    encoding: str = UTF8
    start: int = 0
    first_line: int = 1
    # What is written past this while the file is being read is left for the next time.
    end: int | None = None
    advance: Advance = lambda _bytes: None

    @property
    def suffixes(self) -> list[str]:
        return [suffix.lower() for suffix in PurePath(self.member or self.path).suffixes]

    @property
    def stored_size(self) -> int:
        if self.member is None:
            return self.path.stat().st_size
        return _archive(self.path).getinfo(self.member).compress_size

    def whole(self) -> "LogFile":
        return LogFile(self.path, self.name, self.member, self.encoding)

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        with self.open_stored() as file:
            yield io.BufferedReader(_Unpacked(self, file), MIB)

    @contextmanager
    def open_stored(self) -> Iterator[IO[bytes]]:
        try:
            with self._stored() as file:
                yield file
        except UnicodeError:
            wrong = f"this is not {self.encoding} text. {NAME_THE_ENCODING}"
            raise self.refused(NOT_UTF8 if self.encoding == UTF8 else wrong) from None
        except (zlib.error, lzma.LZMAError, BadZipFile):
            raise self.refused(DAMAGED) from None
        except OSError as error:
            cause = f"cannot read it: {error.strerror}" if error.errno else DAMAGED
            raise self.refused(cause) from None

    def _stored(self) -> IO[bytes]:
        if self.member is None:
            return self.path.open("rb")
        try:
            return _archive(self.path).open(self.member)
        except KeyError:
            raise self.refused(REPLACED) from None
        except RuntimeError:
            raise self.refused("it has a password, or a rare packing. Unpack it first") from None

    def head(self, size: int = 4 * MIB) -> bytes:
        with self.whole().open() as stream:
            return stream.read(size)

    def is_packed(self) -> bool:
        """Whether its middle can only be reached from its start."""
        with self.open_stored() as file:
            is_plain = self.member is None and self.encoding == UTF8
            return not is_plain or file.read(8).startswith(tuple(_UNPACKERS))

    def refused(self, cause: str) -> InputError:
        return InputError(f"{self.name}: {cause}.")


def _archive(path: Path) -> ZipFile:
    status = path.stat()
    return _opened(path.absolute(), status.st_ino, status.st_size, status.st_ctime_ns)


@lru_cache(maxsize=2)
def _opened(path: Path, *_stamp: int) -> ZipFile:
    """Each opening reads the list of all members, and each member is opened several times."""
    return ZipFile(path)


def count_lines(chunk: bytes) -> int:
    """Several times as fast as bytes.count."""
    return int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))


class _Unpacked(io.RawIOBase):
    def __init__(self, log: LogFile, file: IO[bytes]) -> None:
        self.log, self.position, self.pending = log, log.start, memoryview(b"")
        self._fill: Callable[[memoryview], int] = self._copy_into
        magic = file.read(8)
        file.seek(0)
        unpacker = next((one for key, one in _UNPACKERS.items() if magic.startswith(key)), None)
        self.chunks = _unpacked(log, file, unpacker(file)) if unpacker else _chunks(file.read)
        if log.encoding != UTF8 and not magic.startswith((ZIP_MAGIC, PARQUET_MAGIC)):
            self.chunks = map(str.encode, codecs.iterdecode(self.chunks, log.encoding))
        elif not unpacker:
            file.seek(log.start)
            # A plain file is read straight into the buffer, which spares a copy of every byte.
            self._fill = cast(io.BufferedIOBase, file).readinto
            return
        self._skip(log.start)

    def _skip(self, size: int) -> None:
        while size and (chunk := self._take(size)):
            size -= len(chunk)

    def _take(self, most: int) -> memoryview:
        pending = self.pending or memoryview(next(self.chunks, b""))
        self.pending = pending[most:]
        return pending[:most]

    def _copy_into(self, buffer: memoryview) -> int:
        chunk = self._take(len(buffer))
        buffer[: len(chunk)] = chunk
        return len(chunk)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        end = self.log.end
        wanted = len(buffer) if end is None else min(len(buffer), end - self.position)
        size = self._fill(memoryview(buffer)[:wanted])
        if wanted and not size and end is not None:
            raise self.log.refused(REPLACED)
        self.position += size
        self.log.advance(size)
        return size


def _chunks(read: Callable[[int], bytes]) -> Iterator[bytes]:
    # Larger ones would be mapped anew each time, and cost their page faults.
    return iter(partial(read, 120 * 1024), b"")


def _unpacked(log: LogFile, file: IO[bytes], read: Callable[[int], bytes]) -> Iterator[bytes]:
    size, stored = 0, log.stored_size
    try:
        for chunk in _chunks(read):
            size += len(chunk)
            if size > max(FREELY_UNPACKED_BYTES, MAX_UNPACKED_RATIO * min(file.tell(), stored)):
                raise log.refused(SWELLS)
            yield chunk
    except EOFError:
        # A file that is still being written. Its cut last line shows as malformed.
        return


class FoundLogs(NamedTuple):
    logs: list[LogFile]
    # The names of the files in a folder or an archive that do not look like logs.
    skipped: list[str]

    def notices(self) -> list[Notice]:
        message = (
            f"{counted(len(self.skipped), 'file')} did not look like a log, and went unread: "
            f"{first_few(self.skipped, 10)}. Name a file by itself to have it read."
        )
        return [Notice(code="skipped_files", message=message)] if self.skipped else []


def find_logs(
    patterns: Iterable[str],
    folder: Path,
    name_of: Callable[[Path], str] = str,
    *,
    encoding: str = UTF8,
    skip: Path | None = None,
    missing_ok: bool = False,
) -> FoundLogs:
    """Each file once. A glob may match nothing while others do, as before a log first rotates."""
    files: dict[Path, tuple[Path, bool]] = {}
    for pattern in (patterns := list(patterns)):
        named = folder / Path(pattern).expanduser()
        if not (named.exists() or missing_ok or glob.has_magic(pattern)):
            raise InputError(f"{named}: no such file or folder. Check the path.")
        for path, is_named in _files(named, pattern, folder):
            if not (skip and path.resolve().is_relative_to(skip.resolve())):
                path, was_named = files.get(path.resolve(), (path, False))
                files[path.resolve()] = path, is_named or was_named
    found = FoundLogs([], [])
    for path, is_named in files.values():
        # A file's name need not be UTF-8, but what is stored of it must be.
        name = name_of(path).encode(errors="backslashreplace").decode()
        _sort_in(LogFile(path, name, encoding=encoding), is_named, found)
    if patterns and not found.logs:
        kinds = ", ".join(sorted(LOG_SUFFIXES))
        others = f" It holds {first_few(found.skipped)}." if found.skipped else ""
        raise InputError(
            f"No log file is at {', '.join(patterns)}.{others} In a folder, these count: {kinds}, "
            "and .txt with tabs or JSON."
        )
    return found


def _sort_in(log: LogFile, is_named: bool, found: FoundLogs) -> None:
    if not (is_named or _looks_like_log(log)):
        found.skipped.append(log.name)
    elif log.suffixes[-1:] == [".zip"] and log.member is None:
        for member in zip_members(log):
            _sort_in(replace(log, name=f"{log.name}/{member}", member=member), False, found)
    else:
        found.logs.append(log)


def zip_members(log: LogFile) -> list[str]:
    with log.open_stored() as file:
        try:
            members = ZipFile(file).infolist()
        except (NotImplementedError, ValueError):
            raise log.refused(DAMAGED) from None
    unpacked = sum(member.file_size for member in members)
    if unpacked > max(FREELY_UNPACKED_BYTES, MAX_UNPACKED_RATIO * log.stored_size):
        raise log.refused(SWELLS)
    if len(members) > MAX_ZIP_MEMBERS:
        raise log.refused(f"an archive may hold {MAX_ZIP_MEMBERS:,} files at most. Unpack it first")
    names = {member.filename for member in members if not member.filename.endswith("/")}
    return sorted(name for name in names if not _LITTER.search(name))


def _files(named: Path, pattern: str, folder: Path) -> Iterator[tuple[Path, bool]]:
    """Each with whether it was named, rather than found in a folder."""
    is_glob = not named.exists()
    for path in _glob(str(Path(pattern).expanduser()), folder) if is_glob else [named]:
        if path.is_dir():
            inside = (one for one in _glob("**/*", path) if not _LITTER.search(one.name))
            yield from ((one, False) for one in inside if one.is_file())
        elif path.is_file():
            yield path, True
        elif not is_glob:
            raise InputError(f"{path}: this is a pipe or a device. Save the log to a file first.")


def _glob(pattern: str, folder: Path) -> list[Path]:
    # Unlike Path.glob, this takes absolute patterns and passes over hidden files.
    names = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
    return [folder / name for name in sorted(names)]


def _looks_like_log(log: LogFile) -> bool:
    if log.suffixes == [".txt"]:
        # Most are notes.
        with log.open_stored() as file:
            return bool(re.search(rb'\A\W*\{"|[^\s\0]\0?\t', file.read(4096)))
    if log.member and ".zip" in log.suffixes:
        return False
    named_so = any(re.split(r"[-_]", suffix)[0] in LOG_SUFFIXES for suffix in log.suffixes)
    return named_so and not _OFFLOADED_BODY.search(log.member or log.path.as_posix())
