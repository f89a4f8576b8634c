"""Knows a file again after it grew, was edited, copied, renamed or packed."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

import msgspec

from switchgate.schemas.base import digest
from switchgate.schemas.source import Content, Source, Tally
from switchgate.tasks.ingest.containers import container_of
from switchgate.tasks.ingest.containers.base import LogFile, Malformed, count_lines
from switchgate.tasks.ingest.duplicates.identity import short_hash
from switchgate.tasks.ingest.envelopes import Envelopes
from switchgate.tasks.ingest.limits import MIB


@dataclass
class Reading:
    """A file to read, or the new end of one, and the source whose tally it adds to."""

    source: Source
    log: LogFile

    @classmethod
    def whole(cls, source: Source, path: Path) -> "Reading":
        source.tally = Tally()
        return cls(source, LogFile(path, source.name, end=source.content.length))

    @property
    def size(self) -> int:
        return (self.log.end or self.source.content.length) - self.log.start

    def untallied(self) -> "Reading":
        """The same reading, which counts into a tally of its own."""
        return Reading(msgspec.structs.replace(self.source, tally=Tally()), self.log)


@dataclass
class _Found:
    log: LogFile
    stamp: tuple[int, int, int]
    content: Content
    # The known sources whose bytes it begins with, the longest first.
    begins_with: list[Source]


class Sources:
    """Every file that a corpus was ever read from."""

    def __init__(self, known: Iterable[Source], envelopes: Envelopes) -> None:
        self.by_id = {source.id: source for source in known}
        # The path of each source that is among today's files.
        self.present: dict[str, Path] = {}
        self._envelopes = envelopes
        self._by_name = {each.name: each for each in self.by_id.values() if not each.replaced}
        self._by_opening: defaultdict[str | None, list[Source]] = defaultdict(list)
        for source in self.by_id.values():
            self._by_opening[source.content.opening].append(source)

    def update(
        self, logs: list[LogFile], is_edit: Callable[[Source, LogFile], bool]
    ) -> list[Reading]:
        """Take in today's files, and return what of them has not been read."""
        changed = [self._survey(log) for log in logs if not self._claim_unchanged(log)]
        readings: dict[str, Reading | None] = {}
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

    def stamps(self) -> set[tuple[str, tuple[int, int, int]]]:
        return {(source.name, source.stamp) for source in self.by_id.values()}

    def _forget_gone_without_calls(self) -> None:
        for source in list(self.by_id.values()):
            if source.id not in self.present and not source.tally.calls:
                del self.by_id[source.id]

    def _claim_unchanged(self, log: LogFile) -> bool:
        source = self._by_name.get(log.name)
        if source is None or source.stamp != _stamp(log):
            return False
        self.present[source.id] = log.path
        return True

    def _survey(self, log: LogFile) -> _Found:
        stamp, opening = _stamp(log), self._opening(log)
        kin = self._by_opening[opening] if opening else []
        content, begins_with = _measure(log, opening, kin)
        return _Found(log, stamp, content, begins_with)

    def _opening(self, log: LogFile) -> str | None:
        entries = container_of(log).entries(log, self._envelopes.is_heading)
        readable = (entry for _, entry in entries if not isinstance(entry, Malformed))
        return next((short_hash(msgspec.json.encode(entry)) for entry in readable), None)

    def _continued(self, source: Source, found: _Found) -> Reading | None:
        before = source.content
        self._settle(source, found)
        if before == found.content:
            return None
        if before.lines is None or not _can_resume(source.tally, found.log):
            return Reading.whole(source, found.log.path)
        rest = replace(found.log, start=before.length, end=found.content.length)
        return Reading(source, replace(rest, first_line=before.lines + 1))

    def _edited_or_new(self, found: _Found, is_edit: Callable[[Source, LogFile], bool]) -> Reading:
        source = self._by_name.get(found.log.name)
        if source and source.id not in self.present and is_edit(source, found.log):
            source.rewritten = True
        else:
            source = self._new(found)
        self._settle(source, found)
        return Reading.whole(source, found.log.path)

    def _new(self, found: _Found) -> Source:
        name, content = found.log.name, found.content
        # Its original may be among today's files, and so have been unknown at the first survey.
        kin = self._by_opening[content.opening] if content.opening else []
        originals = found.begins_with or (_measure(found.log, None, kin)[1] if kin else [])
        source_id = digest(name, content.sha256, len(self.by_id))[:16]
        lineage = originals[0].lineage if originals else source_id
        self.by_id[source_id] = Source(source_id, lineage, name, found.stamp, content)
        kin.append(self.by_id[source_id])
        return self.by_id[source_id]

    def _settle(self, source: Source, found: _Found) -> None:
        if self._by_name.get(source.name) is source:
            del self._by_name[source.name]
        if former := self._by_name.get(found.log.name):
            former.replaced = True
        source.name, source.stamp, source.content = found.log.name, found.stamp, found.content
        source.replaced = False
        self._by_name[source.name] = source
        self.present[source.id] = found.log.path


def _stamp(log: LogFile) -> tuple[int, int, int]:
    status = log.path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _can_resume(tally: Tally, log: LogFile) -> bool:
    """Nameless calls are numbered on from the stored ones, which must then be all of them."""
    all_stored = not (tally.nameless and (tally.duplicates or tally.filtered))
    return all_stored and container_of(log).resumable


def _measure(log: LogFile, opening: str | None, kin: list[Source]) -> tuple[Content, list[Source]]:
    """Hash a file in one pass, stopping at the length of each source that it may begin with."""
    hashed, length, lines, last = sha256(), 0, 0, b"\n"
    begins_with: list[Source] = []
    with log.open() as stream:
        for source in [*sorted(kin, key=lambda each: each.content.length), None]:
            while chunk := stream.read(min(MIB, source.content.length - length) if source else MIB):
                hashed.update(chunk)
                length, lines, last = length + len(chunk), lines + count_lines(chunk), chunk[-1:]
            if source and source.content.sha256 == hashed.hexdigest():
                begins_with.insert(0, source)
    content = Content(length, hashed.hexdigest(), opening, lines if last == b"\n" else None)
    return content, begins_with
