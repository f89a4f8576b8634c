"""Knows a log file again after it grew, was edited, copied, renamed or packed.

It measures the file's bytes, tells which known contents they begin with, and so finds what of the
file has not been read.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from io import BufferedReader

import msgspec

from switchgate.schemas.base import digest
from switchgate.schemas.corpus import READER_REVISION
from switchgate.schemas.source import Content, LineCounts, Source, Stamp
from switchgate.tasks.ingest.containers import Malformed, container_of
from switchgate.tasks.ingest.envelopes import Envelopes
from switchgate.tasks.ingest.files import REPLACED, LogFile, count_lines
from switchgate.tasks.ingest.limits import MIB
from switchgate.tasks.ingest.values import short_hash

# A smaller file costs little to measure again from its start, which sees every edit.
TRUSTED_FROM_BYTES = 16 * MIB

ENDING_BYTES = 64 * 1024


@dataclass
class FileReading:
    """A file to read, or the new end of one, and the source whose tally it adds to."""

    source: Source
    log: LogFile

    @classmethod
    def whole(cls, source: Source, log: LogFile) -> "FileReading":
        source.tally = LineCounts()
        return cls(source, replace(log.whole(), end=source.content.length))

    @property
    def size(self) -> int:
        return (self.log.end or self.source.content.length) - self.log.start

    def untallied(self) -> "FileReading":
        """The same reading, which counts into a tally of its own."""
        return FileReading(msgspec.structs.replace(self.source, tally=LineCounts()), self.log)


@dataclass
class _Found:
    log: LogFile
    stamp: Stamp
    inode: int
    opening: str | None
    content: Content
    # The known sources whose bytes it begins with, the longest first.
    begins_with: list[Source]
    trusted: bool = False


class SourceFiles:
    """Every file that a corpus was ever read from."""

    def __init__(self, known: Iterable[Source], envelopes: Envelopes) -> None:
        self.by_id = {source.id: source for source in known}
        # The file of each source that is among today's files.
        self.present: dict[str, LogFile] = {}
        self._envelopes, self._trusts = envelopes, True
        self._by_name = {each.name: each for each in self.by_id.values() if not each.replaced}
        self._by_opening: defaultdict[str | None, list[Source]] = defaultdict(list)
        for source in self.by_id.values():
            self._by_opening[source.opening].append(source)

    def withdraw_trust(self) -> None:
        """Have the next update measure from the start each file that was taken on trust."""
        self._trusts = False

    def update(
        self, logs: list[LogFile], is_edit: Callable[[Source, LogFile], bool]
    ) -> list[FileReading]:
        """Take in today's files, and return what of them has not been read."""
        changed = [self._survey(log) for log in logs if not self._claim_unchanged(log)]
        readings: dict[str, FileReading | None] = {}
        # A file's own past comes before any claim of a copy, and a rename before a new file that
        # took the old name.
        for found in changed:
            if (own := self._by_name.get(found.log.name)) and own in found.begins_with:
                readings[found.log.name] = self._continued(own, found)
        for found in changed:
            moved = [each for each in found.begins_with if each.id not in self.present]
            if found.log.name not in readings and moved:
                readings[found.log.name] = self._continued(moved[0], found)
        for found in sorted(changed, key=lambda each: each.content.length):
            if found.log.name not in readings:
                readings[found.log.name] = self._edited_or_new(found, is_edit)
        self._forget_gone_without_calls()
        return [reading for log in logs if (reading := readings.get(log.name))]

    def require_unreplaced(self, readings: list[FileReading]) -> None:
        """Lines of a file that took another's place in mid-read must not count as the other's."""
        for reading in readings:
            source, log = reading.source, reading.log.whole()
            if source.stamp != _status(log)[0] and not _measure_on(log, source.content):
                raise log.refused(REPLACED)

    def stamps(self) -> set[tuple[str, Stamp]]:
        return {(source.name, source.stamp) for source in self.by_id.values()}

    def _forget_gone_without_calls(self) -> None:
        for source in list(self.by_id.values()):
            if source.id not in self.present and not source.tally.calls:
                del self.by_id[source.id]

    def _claim_unchanged(self, log: LogFile) -> bool:
        source = self._by_name.get(log.name)
        if source is None or source.stamp != _status(log)[0]:
            return False
        if source.trusted and not self._trusts:
            return False
        self.present[source.id] = log
        return True

    def _survey(self, log: LogFile) -> _Found:
        (stamp, inode), opening = _status(log), self._opening(log)
        kin = self._kin(opening)
        for source in kin if self._trusts and container_of(log).resumable else []:
            if _only_grew(source, stamp, inode) and (content := _measure_on(log, source.content)):
                return _Found(log, stamp, inode, opening, content, [source], trusted=True)
        return _Found(log, stamp, inode, opening, *_measured(log, kin))

    def _kin(self, opening: str | None) -> list[Source]:
        return self._by_opening[opening] if opening else []

    def _opening(self, log: LogFile) -> str | None:
        entries = container_of(log).entries(log, self._envelopes.is_heading)
        readable = (entry for _, entry in entries if not isinstance(entry, Malformed))
        return next((short_hash(msgspec.json.encode(entry)) for entry in readable), None)

    def _continued(self, source: Source, found: _Found) -> FileReading | None:
        before = source.content
        self._settle(source, found)
        if before == found.content:
            return None
        return self._new_end(source, before, found.log) or FileReading.whole(source, found.log)

    def _new_end(self, source: Source, before: Content, log: LogFile) -> FileReading | None:
        """What follows the lines that were whole before, or None if it cannot be read alone."""
        if not (before.lines and _can_resume(source, log)):
            return None
        rest = replace(log, start=before.last_line_start, first_line=before.lines + 1)
        unfinished = replace(rest, end=before.length)
        for line, entry in container_of(log).entries(unfinished, self._envelopes.is_heading):
            if not isinstance(entry, Malformed):
                # It was whole but for its newline, and has been counted.
                return None
            source.tally.take_back_malformed(line)
        return FileReading(source, replace(rest, end=source.content.length))

    def _edited_or_new(
        self, found: _Found, is_edit: Callable[[Source, LogFile], bool]
    ) -> FileReading:
        source = self._by_name.get(found.log.name)
        if source and source.id not in self.present and is_edit(source, found.log):
            source.rewritten |= bool(source.tally.calls)
        else:
            source = self._new(found)
        self._settle(source, found)
        return FileReading.whole(source, found.log)

    def _new(self, found: _Found) -> Source:
        name, content = found.log.name, found.content
        # Its original may be among today's files, and so have been unknown at the first survey.
        kin = self._kin(found.opening)
        originals = found.begins_with or (_measured(found.log, kin)[1] if kin else [])
        id_ = digest(name, content.checksum, content.ending, len(self.by_id))[:16]
        lineage = originals[0].lineage if originals else id_
        source = Source(id_, lineage, name, found.stamp, found.inode, found.opening, content)
        source.reader = READER_REVISION
        self.by_id[id_] = source
        kin.append(source)
        return source

    def _settle(self, source: Source, found: _Found) -> None:
        if self._by_name.get(source.name) is source:
            del self._by_name[source.name]
        if former := self._by_name.get(found.log.name):
            former.replaced = True
        source.name, source.stamp, source.inode = found.log.name, found.stamp, found.inode
        source.opening, source.content = found.opening, found.content
        source.replaced, source.trusted = False, found.trusted
        self._by_name[source.name] = source
        self.present[source.id] = found.log


def _status(log: LogFile) -> tuple[Stamp, int]:
    try:
        status = log.path.stat()
    except FileNotFoundError:
        raise log.refused(REPLACED) from None
    stamp = Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns, log.encoding)
    return stamp, status.st_ino


def _only_grew(source: Source, stamp: Stamp, inode: int) -> bool:
    """Whether this is the source's own large file, appended to or renamed by all appearances."""
    is_large = source.content.length >= TRUSTED_FROM_BYTES
    unwritten = (stamp.size, stamp.modified_ns) == (source.stamp.size, source.stamp.modified_ns)
    is_same = inode == source.inode and stamp.encoding == source.stamp.encoding
    return is_large and is_same and (unwritten or stamp.size > source.stamp.size)


def _can_resume(source: Source, log: LogFile) -> bool:
    """Nameless calls are numbered on from the stored ones, which must be just those read so far."""
    tally = source.tally
    any_dropped = tally.duplicates or tally.filtered > tally.unwanted
    return (
        not (source.rewritten or (tally.nameless and any_dropped)) and container_of(log).resumable
    )


def _measured(log: LogFile, kin: list[Source]) -> tuple[Content, list[Source]]:
    content, starts = _measure_whole(log, [source.content for source in kin])
    begins_with = [source for source in kin if source.content in starts]
    return content, sorted(begins_with, key=lambda source: source.content.length)[::-1]


@dataclass
class _ContentMeter:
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


def _measure_whole(log: LogFile, known: Collection[Content]) -> tuple[Content, set[Content]]:
    """The whole file in one pass, and those of the known contents that it begins with."""
    meter, passed = _ContentMeter(), set()
    with log.open() as stream:
        for length in sorted({content.length for content in known}):
            meter.read(stream, length)
            passed.add(meter.content())
        meter.read(stream)
    return meter.content(), passed.intersection(known)


def _measure_on(log: LogFile, known: Content) -> Content | None:
    """The file from its new bytes alone. None unless the known ending is still in its place.

    Any edit that adds or removes a byte moves that ending. One that overwrites does not.
    """
    start = max(known.length - ENDING_BYTES, 0)
    with replace(log, start=start).open() as stream:
        ending = stream.read(known.length - start)
        if short_hash(ending) != known.ending:
            return None
        meter = _ContentMeter(
            known.length, known.checksum, known.lines, known.last_line_start, ending
        )
        meter.read(stream)
    return meter.content()
