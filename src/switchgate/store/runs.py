"""A Run's row and its files. A file counts once a row names it, and is checked against its hash."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

from pydantic import BaseModel
from sqlalchemy import bindparam
from sqlmodel import col, delete, select
from upath import UPath

from switchgate.schemas.base import digest
from switchgate.schemas.decision import Decision
from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.rows import Row
from switchgate.schemas.snapshot import ApprovedJudges, ApprovedModels, Snapshot
from switchgate.schemas.tables import RunFileRow, RunRow, now
from switchgate.store.files import remove_folder, sha256_of, whole_file
from switchgate.store.home import Home
from switchgate.store.monitors import register
from switchgate.store.rows import RowReader, RowWriter, row_writer

SNAPSHOT = "snapshot.json"
DECISION = "decision.json"
CALIBRATION = "calibration.json"
CHECKUP = "checkup.json"
SEARCH = "search.json"
ANY_KIND = ("run", "calibration", "search")
DRAFT_LIFE = timedelta(hours=6)

# Built once, as every stage asks for it many times.
_FILES = select(RunFileRow.name, RunFileRow.sha256).where(RunFileRow.run_id == bindparam("run"))

R = TypeVar("R", bound=Row)
D = TypeVar("D", bound=BaseModel)


@dataclass(frozen=True)
class Run:
    """A small reference to a Run: what tasks pass to each other."""

    home: Home
    id: str

    def row(self) -> RunRow:
        with self.home.session() as session:
            return session.get_one(RunRow, self.id)

    def is_approved(self) -> bool:
        return not self.files().keys().isdisjoint((SNAPSHOT, CALIBRATION))

    def is_calibration(self) -> bool:
        return CALIBRATION in self.files()

    def path(self, name: str = "") -> UPath:
        return self.home.artifact("runs", self.id, name)

    def report_path(self) -> UPath:
        """Outside the Run's folder: a report is derived, and can be made anew."""
        return self.home.artifact("reports", f"{self.id}.html")

    def summary_path(self) -> UPath:
        return self.home.artifact("reports", f"{self.id}-summary.html")

    def delete_pages(self) -> None:
        for page in (self.report_path(), self.summary_path()):
            page.unlink(missing_ok=True)

    def files(self) -> dict[str, str]:
        """The files that count, each with its SHA-256."""
        with self.home.transaction() as connection:
            return dict(connection.execute(_FILES, {"run": self.id}).all())

    def snapshot(self) -> Snapshot:
        """Every paid stage starts from this, and only the budget gate writes it."""
        if not self.is_approved():
            raise InputError(f"Run {self.id} has not passed the budget gate, so it cannot go on.")
        return self.document(SNAPSHOT, Snapshot)

    def approved(self) -> Snapshot | ApprovedJudges | ApprovedModels:
        if CHECKUP in self.files():
            return self.document(CHECKUP, ApprovedModels)
        if self.is_calibration():
            return self.document(CALIBRATION, ApprovedJudges)
        return self.snapshot()

    def decision(self) -> Decision:
        return self.document(DECISION, Decision)

    def document(self, name: str, shape: type[D]) -> D:
        return shape.model_validate_json(self._checked(name).read_bytes())

    def rows(self, kind: type[R]) -> list[R]:
        return list(self.reader(kind))

    def reader(self, kind: type[R]) -> RowReader[R]:
        """For a file whose text may not fit in memory."""
        return RowReader(self._checked(kind.FILE), kind)

    def extended(self) -> "Run | None":
        """The Run that this one carries on."""
        extends = self.snapshot().sample.extends
        return Run(self.home, extends[-1].run_id) if extends else None

    def inherited(self, *kinds: type[R]) -> Iterator[R]:
        """The rows of the Run that this one carries on, as far as it still has them."""
        if earlier := self.extended():
            for kind in kinds:
                yield from earlier.reader(kind) if kind.FILE in earlier.files() else ()

    def writer(self, kind: type[Row]) -> AbstractContextManager[RowWriter]:
        """For rows that come one by one. Their file does not count until `staged` is committed."""
        return row_writer(self.path(kind.FILE), kind)

    def stage_rows(self, kind: type[R], rows: Iterable[R]) -> RunFileRow:
        """Write a file that does not count yet."""
        with self.writer(kind) as writer:
            writer.add(rows)
        return self.staged(kind.FILE)

    def stage_json(self, name: str, document: BaseModel) -> RunFileRow:
        with whole_file(self.path(name)) as file:
            file.write(document.model_dump_json(indent=2).encode())
        return self.staged(name)

    def commit(self, *files: RunFileRow) -> None:
        """Make staged files count, all or none."""
        with self.home.session() as session:
            for file in files:
                session.merge(file)

    def staged(self, name: str) -> RunFileRow:
        return RunFileRow(run_id=self.id, name=name, sha256=sha256_of(self.path(name)))

    def _checked(self, name: str) -> UPath:
        path, expected = self.path(name), self.files().get(name)
        if expected is None:
            raise InputError(
                f"Run {self.id} has no {name}: its stage has not run, or it is purged."
            )
        if not path.exists() or sha256_of(path) != expected:
            raise InputError(f"{path} was changed or removed. Restore it, or start a new Run.")
        return path


def run_id_for(flow_run_id: object) -> str:
    return digest(str(flow_run_id))[:10]


def draft_run(run: Run, monitor: Monitor, kind: str = "run") -> int:
    """The Run's seed, stored before anything is drawn so that a retry draws the same."""
    register(run.home, monitor)
    _discard_abandoned(run)
    with run.home.session() as session:
        row = session.get(RunRow, run.id)
        if row is None:
            row = RunRow(id=run.id, monitor=monitor.name, kind=kind, seed=seed_for(monitor))
            session.add(row)
        return row.seed


def seed_for(monitor: Monitor) -> int:
    return secrets.randbits(31) if monitor.run.seed is None else monitor.run.seed


def discard_draft(run: Run) -> None:
    """A refused Run leaves nothing behind, least of all the text that was drawn for it."""
    remove_folder(run.path())
    with run.home.session() as session:
        session.exec(delete(RunFileRow).where(col(RunFileRow.run_id) == run.id))
        session.exec(delete(RunRow).where(col(RunRow.id) == run.id))


def _discard_abandoned(run: Run) -> None:
    """A process killed before the gate leaves a draft, whose text no command would reach."""
    old = (RunRow.status == "drafted", RunRow.created_at < now() - DRAFT_LIFE, RunRow.id != run.id)
    with run.home.session() as session:
        abandoned = session.exec(select(RunRow.id).where(*old)).all()
    for id_ in abandoned:
        discard_draft(Run(run.home, id_))


def list_runs(
    home: Home, monitor_name: str | None = None, kinds: Sequence[str] = ("run",)
) -> list[Run]:
    """Those that the gate approved, newest first."""
    query = select(RunRow.id).where(RunRow.status != "drafted", col(RunRow.kind).in_(kinds))
    if monitor_name:
        query = query.where(RunRow.monitor == monitor_name)
    with home.session() as session:
        return [
            Run(home, id_) for id_ in session.exec(query.order_by(col(RunRow.created_at).desc()))
        ]


def find_run(home: Home, name: str, kinds: Sequence[str] = ("run",)) -> Run:
    """By its id, the start of its id, or "latest"."""
    runs = list_runs(home, kinds=kinds)
    if not runs:
        raise InputError(
            f"There is no Run in {home.home}. Start one with `switchgate run MONITOR`."
        )
    found = runs[:1] if name == "latest" else [run for run in runs if run.id.startswith(name)]
    if len(found) != 1:
        cause = "More than one Run has" if found else "No Run has"
        raise InputError(f'{cause} an id that starts with "{name}". See `switchgate runs`.')
    # Reading its terms refuses a Run of a newer release, before anything can be done to it.
    found[0].approved()
    return found[0]
