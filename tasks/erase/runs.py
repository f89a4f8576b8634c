"""Purges the Runs and searches that sampled an erased record, and deletes notes that quote one."""

from collections.abc import Iterator, Sequence
from datetime import datetime

import polars as pl
from sqlmodel import col, select
from upath import UPath

from switchgate.schemas.errors import InputError
from switchgate.schemas.notice import Notice
from switchgate.schemas.rows import Draw
from switchgate.schemas.tables import RunRow
from switchgate.schemas.wording import counted
from switchgate.store.reviews import notes_folder
from switchgate.store.runs import Run
from switchgate.store.signoffs import signoff_notes_folder
from switchgate.store.status import purge
from switchgate.tasks.erase.records import keys_where
from switchgate.tasks.erase.traces import Traces

BUSY = "run_in_progress"


class StoredRuns:
    """A Monitor's Runs of every kind, approved or not."""

    def __init__(self, traces: Traces) -> None:
        self._traces = traces
        query = select(RunRow).where(RunRow.monitor == traces.monitor.name)
        with traces.home.session() as session:
            rows = session.exec(query.order_by(col(RunRow.created_at))).all()
        self._rows = {Run(traces.home, row.id): row for row in rows}
        self.purged: list[Run] = []
        self.unreached: list[Notice] = []

    def purge_holders(self, others: Sequence[Run]) -> None:
        for run in [run for run in self._rows if run.path("text").exists()]:
            try:
                if run in others or self._may_hold_text(run):
                    self._purge(run)
            except InputError as damage:
                message = f"Run {run.id} was not searched. {damage}"
                self.unreached.append(Notice(code="run_unknown", message=message))
        # A kill in the middle of a report leaves a draft, whose name does not say whose it is.
        for draft in self._traces.home.artifact("reports").glob(".*.draft") if self.purged else ():
            draft.unlink(missing_ok=True)

    def _may_hold_text(self, run: Run) -> bool:
        row = self._rows[run]
        if row.purged_at:
            # Its purge was interrupted.
            return True
        if Draw.FILE not in run.files():
            # It was killed as it drew, and nothing says what it had written.
            return row.status == "drafted" and self._traces.person is not None
        # A benchmark's examples have no line.
        return self._sampled(run, [draw for draw in run.rows(Draw) if draw.line is not None])

    def _sampled(self, run: Run, draws: Sequence[Draw]) -> bool:
        traces, keys = self._traces, {draw.record for draw in draws}
        if not (keys.isdisjoint(traces.keys) and keys.isdisjoint(traces.tombstones)):
            return True
        if traces.oldest:
            logged = (datetime.fromisoformat(one.logged_at) for one in draws if one.logged_at)
            return bool(draws) and min([self._rows[run].created_at, *logged]) < traces.oldest
        if not (person := traces.person):
            return False
        # A reingest may since have dropped a record, or given it another key.
        keys -= keys_where(traces.corpus, pl.col("key").is_in(keys))
        gone = [draw for draw in draws if draw.record in keys]
        if any(
            one.conversation in traces.conversations
            or one.span_id in person.calls
            or one.messages_hash in traces.requests
            for one in gone
        ):
            return True
        if gone and (person.calls or person.users):
            message = (
                f"Run {run.id} sampled {counted(len(gone), 'record')} that the corpus no longer "
                f"has, so whose they are is not known. `switchgate purge {run.id}` deletes them."
            )
            self.unreached.append(Notice(code="run_unknown", message=message))
        return False

    def _purge(self, run: Run) -> None:
        try:
            purge(run)
        except InputError as held:
            message = f"{held} It still holds erased text, until this is run again."
            self.unreached.append(Notice(code=BUSY, message=message))
        else:
            self.purged.append(run)

    def delete_quoting_notes(self, others: Sequence[UPath], pages: Sequence[UPath]) -> int:
        """Pages go first: they can be made anew, and no note would be left to point to them."""
        folders = [folder for run in self._rows for folder in _note_folders(run)]
        folders.append(signoff_notes_folder(self._traces.home, None))
        notes = [*others, *(path for folder in folders for path in folder.glob("*"))]
        if quoting := self._traces.quoting(notes):
            for run in self._rows:
                run.delete_pages()
            for path in (*pages, *quoting):
                path.unlink(missing_ok=True)
        self.unreached += self._approval_notes()
        return len(quoting)

    def _approval_notes(self) -> Iterator[Notice]:
        for run in self.purged:
            if any((folder := signoff_notes_folder(run.home, run.id)).glob("*")):
                message = (
                    f"The notes on the approval of Run {run.id} were kept, as they quote nothing "
                    f"that was erased. If one describes the person, delete it from {folder}."
                )
                yield Notice(code="approval_notes", message=message)


def _note_folders(run: Run) -> tuple[UPath, UPath]:
    return notes_folder(run), signoff_notes_folder(run.home, run.id)
