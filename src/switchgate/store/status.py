"""A Run's status: running while a process holds it, then completed or paused."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import cast

from sqlalchemy.exc import OperationalError

from switchgate.schemas.errors import RunPaused, SwitchgateError
from switchgate.schemas.result import RunStatus
from switchgate.schemas.tables import RunRow, now
from switchgate.store.files import remove_folder
from switchgate.store.lease import is_held, lease
from switchgate.store.outdated import require_current
from switchgate.store.retention import SPOOL, drop_answers, require_text
from switchgate.store.runs import Run
from switchgate.store.trouble import storage_trouble

INTERRUPTED = "It was interrupted."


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
