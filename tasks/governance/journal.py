"""A Monitor's acts of governance, which are only ever added, and the files that they name."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from sqlmodel import col, func, select
from upath import UPath

from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.act import Act, Citation
from switchgate.schemas.governance.benchmark import (
    AlignmentCheck,
    BenchmarkAct,
    BenchmarkPurge,
    BenchmarkReview,
    BenchmarkRun,
    Change,
    DriftCheck,
    ExampleErasure,
    Qualification,
    Reanchoring,
    Scoring,
    Version,
)
from switchgate.schemas.governance.calibration import Calibration, CalibrationWithdrawal
from switchgate.schemas.governance.regression import Enrolment, Erasure, Incident, Withdrawal
from switchgate.schemas.review import MAX_NOTE
from switchgate.schemas.tables import ActRow
from switchgate.store.files import remove_folder, whole_file
from switchgate.store.home import Home
from switchgate.store.monitors import take_turn

# Every kind of act, by the name that it is stored under.
KINDS: dict[str, type[Act]] = {
    kind.__name__: kind
    for kind in (
        *(Version, AlignmentCheck, Scoring, BenchmarkRun, BenchmarkPurge, BenchmarkReview, Change),
        *(DriftCheck, Qualification, Reanchoring, Calibration, CalibrationWithdrawal),
        *(Enrolment, Erasure, ExampleErasure, Incident, Withdrawal, Citation),
    )
}
A = TypeVar("A", bound=Act)
B = TypeVar("B", bound=BenchmarkAct)


@dataclass(frozen=True)
class Journal:
    """The acts that had been recorded at one moment, oldest first."""

    home: Home
    monitor: str
    acts: Sequence[Act]

    def of(self, kind: type[A]) -> list[A]:
        return [act for act in self.acts if isinstance(act, kind)]

    def on(self, benchmark: str, kind: type[B]) -> list[B]:
        return [act for act in self.of(kind) if act.benchmark == benchmark]

    def before(self, act: Act) -> "Journal":
        return replace(self, acts=[one for one in self.acts if one.number < act.number])

    def after(self, act: Act) -> "Journal":
        return replace(self, acts=[one for one in self.acts if one.number > act.number])

    def add(self, *acts: Act, whatever_came_since: bool = False) -> "Journal":
        """Record all or none. An act rests on the journal as read, so a newer one refuses it."""
        with self.home.session() as session:
            take_turn(session, self.monitor)
            count = select(func.count()).where(ActRow.monitor == self.monitor)
            if session.exec(count).one() != len(self.acts) and not whatever_came_since:
                raise InputError("Another command has just recorded an act. Run this one again.")
            session.add_all([self._row(act) for act in acts])
        return open_journal(self.home, self.monitor)

    def keep(self, folder: str, content: bytes) -> str:
        """Store a file, and return the name for an act to hold. It ends in the content's hash."""
        name = file_name(folder, content)
        with whole_file(self._path(name)) as file:
            file.write(content)
        return name

    def read(self, name: str) -> bytes:
        path = self._path(name)
        content = path.read_bytes() if path.exists() else None
        if content is None or not name.endswith(hashlib.sha256(content).hexdigest()):
            raise InputError(f"{path} was changed or removed. Restore it from a backup.")
        return content

    def files(self, folder: str) -> list[UPath]:
        return sorted(self._path(folder).glob("*"))

    def forget(self, name: str) -> None:
        """Delete a file, or a folder of them."""
        remove_folder(self._path(name))

    def keep_note(self, note: str) -> str:
        if not 0 < len(note.strip()) <= MAX_NOTE:
            raise InputError(f"Say what happened and why, in 1 to {MAX_NOTE:,} characters.")
        return self.keep("notes", note.strip().encode(errors="replace"))

    def note_of(self, act: Act) -> str:
        """A note may be deleted by hand, as it could quote a user. The act stands without it."""
        name = act.note_file
        return self.read(name).decode() if name and self._path(name).exists() else ""

    def _path(self, name: str) -> UPath:
        return self.home.artifact("governance", self.monitor, name)

    def _row(self, act: Act) -> ActRow:
        facts = act.model_dump(mode="json", exclude={"by", "at", "number"})
        kind = type(act).__name__
        return ActRow(
            monitor=self.monitor, kind=kind, acted_by=act.by, acted_at=act.at, facts=facts
        )


def file_name(folder: str, content: bytes) -> str:
    return f"{folder}/{hashlib.sha256(content).hexdigest()}"


def open_journal(home: Home, monitor_name: str) -> Journal:
    query = select(ActRow).where(ActRow.monitor == monitor_name).order_by(col(ActRow.id))
    with home.session() as session:
        rows = session.exec(query).all()
    return Journal(home, monitor_name, [_act(row, at) for at, row in enumerate(rows, 1)])


def _act(row: ActRow, number: int) -> Act:
    signed = {"by": row.acted_by, "at": row.acted_at, "number": number}
    return KINDS[row.kind].model_validate(row.facts | signed)
