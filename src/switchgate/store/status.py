"""A Run's life after its approval: running, paused, outdated, completed and purged.

All of a Run's text lies under text/, so deleting that leaves its figures and hashes untouched.
"""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import cast

from sqlalchemy.exc import OperationalError
from sqlmodel import col, delete

from switchgate.schemas.errors import InputError, RunPaused, RunRefused, SwitchgateError
from switchgate.schemas.extension import built_in
from switchgate.schemas.notice import Refusal
from switchgate.schemas.result import RunStatus
from switchgate.schemas.rows import AnswerText, GoldText, JudgmentText, SuiteAnswer, SuiteReason
from switchgate.schemas.tables import RunFileRow, RunRow, now
from switchgate.store.files import remove_folder
from switchgate.store.lease import is_held, lease
from switchgate.store.reviews import notes_folder
from switchgate.store.runs import DECISION, SNAPSHOT, Run
from switchgate.store.trouble import storage_trouble

INTERRUPTED = "It was interrupted."
SPOOL = "text/spool"


@contextmanager
def marked_running(run: Run) -> Iterator[None]:
    """Hold an approved Run. Whatever stops the block early leaves it paused, with the reason."""
    require_text(run)
    with lease(run):
        try:
            require_current(run)
            _set_status(run, "running", None)
            yield
        except BaseException as error:
            reason = _pause_reason(error)
            with suppress(OperationalError):
                _set_status(run, "paused", reason or _fault_of(error))
            if reason and not isinstance(error, RunPaused):
                raise RunPaused(run.id, reason) from None
            raise


def complete(run: Run) -> None:
    """Text that must not stay goes first, so that no completed Run ever holds it."""
    remove_folder(run.path(SPOOL))
    # A stage that is killed leaves a draft of the text that it was writing.
    for draft in run.path("text").glob(".*.draft"):
        draft.unlink(missing_ok=True)
    if run.approved().zero_retention:
        drop_answers(run)
    _set_status(run, "completed", None)


def status_of(row: RunRow) -> tuple[RunStatus, str | None]:
    """The status, and the reason for a pause. A killed process could not record its own."""
    if row.status == "running" and not is_held(row):
        return "paused", "The process that ran it has ended."
    return cast(RunStatus, row.status), row.pause_reason


def _pause_reason(error: BaseException) -> str | None:
    if isinstance(error, RunPaused):
        return error.reason
    return INTERRUPTED if isinstance(error, KeyboardInterrupt) else storage_trouble(error)


def _fault_of(error: BaseException) -> str:
    # An unexpected error's own message might quote users' text.
    expected = isinstance(error, SwitchgateError)
    return str(error) if expected else f"It was stopped by {type(error).__name__}."


def _set_status(run: Run, status: RunStatus, reason: str | None) -> None:
    with run.home.session() as session:
        row = session.get_one(RunRow, run.id)
        if row.status != "completed":
            row.status, row.pause_reason = status, reason
            row.completed_at = now() if status == "completed" else None


def require_current(run: Run) -> None:
    """A snapshot is frozen, but no switch may rest on what has since been disproved."""
    if causes := why_outdated(run):
        advice = (
            f"Run {run.id} cannot go on, as its terms are frozen. Start a new Run with "
            f"`switchgate run {shlex.quote(run.snapshot().monitor_file)}`, and delete this one's "
            f"text with `switchgate purge {run.id}`."
        )
        message, figures = " ".join([*causes, advice]), {"run_id": run.id}
        raise RunRefused([Refusal(code="run_outdated", message=message, figures=figures)])


def why_outdated(run: Run) -> list[str]:
    """Nothing for a calibration, a Run that is decided, or one that cannot give a switch."""
    files = run.files()
    if SNAPSHOT not in files or DECISION in files or not (snapshot := run.snapshot()).can_switch:
        return []
    return [cause for one in built_in() if one.outdated for cause in one.outdated(run, snapshot)]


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
        remove_folder(notes_folder(run))
        run.delete_pages()
        # Last, so that an erasure can tell a purge that was interrupted.
        remove_folder(run.path("text"))


def require_text(run: Run) -> None:
    if run.row().purged_at:
        raise InputError(f"Run {run.id} was purged, so it cannot go on. Start a new Run.")


def _forget(run: Run, names: list[str]) -> None:
    with run.home.session() as session:
        named = (col(RunFileRow.run_id) == run.id, col(RunFileRow.name).in_(names))
        session.exec(delete(RunFileRow).where(*named))
