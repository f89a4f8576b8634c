"""What ingest remembers of a log file, or of a platform. It holds none of their text."""

from collections import Counter
from datetime import datetime
from typing import Any

import msgspec

from switchgate.schemas.fields import UTF8

MAX_EXAMPLES = 20
# How the source id of a pulled record begins.
PULLED = "pull-"


class LineCounts(msgspec.Struct):
    """The fates of a file's lines. Those that became records are counted in the corpus."""

    calls: int = 0
    duplicates: int = 0
    filtered: int = 0
    not_model_calls: int = 0
    malformed: int = 0
    # The line and the cause of the first few.
    malformed_lines: list[tuple[int, str]] = []
    # Calls without an id, which are told apart by how often their content has occurred.
    nameless: int = 0
    # Calls that `where` does not match.
    unwanted: int = 0
    batch_lines: int = 0

    def add(self, later: "LineCounts") -> None:
        """Count in a later stretch of the same file."""
        for name in self.__struct_fields__:
            setattr(self, name, getattr(self, name) + getattr(later, name))
        del self.malformed_lines[MAX_EXAMPLES:]

    def add_malformed(self, line: int, cause: str) -> None:
        self.malformed += 1
        if len(self.malformed_lines) < MAX_EXAMPLES:
            self.malformed_lines.append((line, cause))

    def take_back_malformed(self, line: int) -> None:
        self.malformed -= 1
        self.malformed_lines = [each for each in self.malformed_lines if each[0] != line]


class Content(msgspec.Struct, frozen=True):
    """A file's unpacked bytes, in enough detail to know them at the start of another file."""

    length: int
    # A CRC-32 of them all, and a hash of the last few.
    checksum: int
    ending: str
    # The number of finished lines, and where the one after them starts.
    lines: int
    last_line_start: int


class Stamp(msgspec.Struct, frozen=True):
    """What the file system says of a file. While it stands, the file is not opened."""

    size: int
    modified_ns: int
    changed_ns: int
    # Under another, the same bytes are other text.
    encoding: str = UTF8


class Source(msgspec.Struct):
    # Stays with the file when it grows, is edited or is renamed.
    id: str
    # The id of the file that this one began as a copy of, or else its own.
    lineage: str
    name: str
    stamp: Stamp
    # It lasts through an append or a rename, but not when a program saves the file anew.
    inode: int
    # A hash of the first entry, or None when there is none.
    opening: str | None
    content: Content
    tally: LineCounts = msgspec.field(default_factory=LineCounts)
    # True after any change but growth, when the file may no longer hold all its stored records.
    rewritten: bool = False
    # True once another file has taken its name.
    replaced: bool = False
    # True while its earlier bytes are taken on trust, since only its new end was measured.
    trusted: bool = False
    # The oldest revision of the reader that made any of its records.
    reader: int = 1


class Pull(msgspec.Struct, frozen=True):
    """A platform's project, as far as it has been read."""

    id: str
    name: str
    # Every call from `start` to `position` has been read. The next pull begins at `position`.
    start: datetime
    position: datetime
    # The fates of entries that are no records. Those from `position` on will be read again, so
    # their counts are kept apart, to be replaced and not added to.
    settled: dict[str, int] = {}
    recent: dict[str, int] = {}
    reader: int = 1

    @property
    def tally(self) -> LineCounts:
        fates: dict[str, Any] = Counter(self.settled) + Counter(self.recent)
        return LineCounts(**fates)
