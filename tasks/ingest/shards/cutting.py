"""Divides readings into shares of about one size, at the ends of lines."""

from dataclasses import replace

from switchgate.tasks.ingest.containers import container_of
from switchgate.tasks.ingest.containers.base import LogFile, count_lines
from switchgate.tasks.ingest.files.lineage import Reading
from switchgate.tasks.ingest.limits import MIB


def cut(readings: list[Reading], share: int) -> list[list[Reading]]:
    """In their order. Only unpacked JSON Lines can be cut, so other files may swell a share."""
    shares: list[list[Reading]] = []
    room = 0
    for whole in readings:
        rest: Reading | None = whole
        while rest:
            if room <= 0:
                shares.append([])
                room = share
            head, rest = _split(rest, room)
            shares[-1].append(head)
            room -= head.size
    return shares


def _split(reading: Reading, least: int) -> tuple[Reading, Reading | None]:
    log = reading.log
    if reading.size <= least or log.is_packed() or not container_of(log).resumable:
        return reading, None
    length, lines = _whole_lines(log, least)
    if length >= reading.size:
        return reading, None
    head = replace(log, end=log.start + length)
    rest = replace(log, start=log.start + length, first_line=log.first_line + lines)
    return Reading(reading.source, head), Reading(reading.source, rest)


def _whole_lines(log: LogFile, least: int) -> tuple[int, int]:
    """The length and the number of the first lines that together hold this many bytes."""
    length, lines, chunk = 0, 0, b""
    with log.open() as stream:
        while length < least or not chunk.endswith(b"\n"):
            wanted = min(MIB, least - length)
            if not (chunk := stream.read(wanted) if wanted > 0 else stream.readline(MIB)):
                break
            length, lines = length + len(chunk), lines + count_lines(chunk)
    return length, lines
