"""Deleting a Run's text. All of it lies under text/, so its figures and hashes are untouched."""

from sqlmodel import col, delete

from switchgate.schemas.errors import InputError
from switchgate.schemas.rows import AnswerText, GoldText, JudgmentText, SuiteAnswer, SuiteReason
from switchgate.schemas.tables import RunFileRow, RunRow, now
from switchgate.store.files import remove_folder
from switchgate.store.lease import lease
from switchgate.store.reviews import notes_folder
from switchgate.store.runs import Run

SPOOL = "text/spool"


def drop_answers(run: Run) -> None:
    """For zero retention: generated answers and judges' reasons go, and prompts stay."""
    names = [kind.FILE for kind in (AnswerText, JudgmentText, SuiteAnswer, SuiteReason, GoldText)]
    _forget(run, names)
    for path in map(run.path, names):
        path.unlink(missing_ok=True)


def purge(run: Run) -> None:
    """Delete every text of the Run, and the notes and the report that quote it."""
    with lease(run):
        with run.home.session() as session:
            row = session.get_one(RunRow, run.id)
            row.purged_at = row.purged_at or now()
        _forget(run, [name for name in run.files() if name.startswith("text/")])
        remove_folder(run.path("text"))
        remove_folder(notes_folder(run))
        run.report_path().unlink(missing_ok=True)


def require_text(run: Run) -> None:
    if run.row().purged_at:
        raise InputError(f"Run {run.id} was purged, so it cannot go on. Start a new Run.")


def _forget(run: Run, names: list[str]) -> None:
    with run.home.session() as session:
        named = (col(RunFileRow.run_id) == run.id, col(RunFileRow.name).in_(names))
        session.exec(delete(RunFileRow).where(*named))
