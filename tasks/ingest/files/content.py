"""Measures a file's bytes, and tells which known contents it begins with."""

import zlib
from collections.abc import Collection
from dataclasses import dataclass, replace
from io import BufferedReader

from switchgate.schemas.source import Content
from switchgate.tasks.ingest.containers.base import LogFile, count_lines
from switchgate.tasks.ingest.duplicates.identity import short_hash
from switchgate.tasks.ingest.limits import MIB

ENDING_BYTES = 64 * 1024


@dataclass
class _Gauge:
    """The checksum is a CRC because one can be taken up again from its value, as no hash can."""

    length: int = 0
    checksum: int = 0
    lines: int = 0
    last_line_start: int = 0
    ending: bytes = b""

    def read(self, stream: BufferedReader, until: int | None = None) -> None:
        while chunk := stream.read(MIB if until is None else min(MIB, until - self.length)):
            if lines := count_lines(chunk):
                self.lines += lines
                self.last_line_start = self.length + chunk.rindex(b"\n") + 1
            self.length += len(chunk)
            self.checksum = zlib.crc32(chunk, self.checksum)
            self.ending = (self.ending + chunk[-ENDING_BYTES:])[-ENDING_BYTES:]

    def content(self) -> Content:
        ending = short_hash(self.ending)
        return Content(self.length, self.checksum, ending, self.lines, self.last_line_start)


def measure(log: LogFile, known: Collection[Content]) -> tuple[Content, set[Content]]:
    """The whole file in one pass, and those of the known contents that it begins with."""
    gauge, passed = _Gauge(), set()
    with log.open() as stream:
        for length in sorted({content.length for content in known}):
            gauge.read(stream, length)
            passed.add(gauge.content())
        gauge.read(stream)
    return gauge.content(), passed.intersection(known)


def measure_on(log: LogFile, known: Content) -> Content | None:
    """The file from its new bytes alone. None unless the known ending is still in its place.

    Any edit that adds or removes a byte moves that ending. One that overwrites does not.
    """
    start = max(known.length - ENDING_BYTES, 0)
    with replace(log, start=start).open() as stream:
        ending = stream.read(known.length - start)
        if short_hash(ending) != known.ending:
            return None
        gauge = _Gauge(known.length, known.checksum, known.lines, known.last_line_start, ending)
        gauge.read(stream)
    return gauge.content()
