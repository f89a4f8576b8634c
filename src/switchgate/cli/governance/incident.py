"""Commands on the incidents that the regression suite must cover."""

from typing import TYPE_CHECKING

from cyclopts import App

from switchgate.cli.arguments import MonitorFile
from switchgate.cli.governance.arguments import By, opened, signer
from switchgate.cli.terminal import JsonFlag

if TYPE_CHECKING:
    pass
incident = App(name="incident", help="Record failures in production, for the suite to cover.")


@incident.command(name="add")
def add_incident(
    monitor: MonitorFile,
    failure_category: str,
    /,
    *,
    note: str,
    by: By = None,
    json: JsonFlag = False,
) -> None:
    """Record an incident. No Run starts until the suite has five examples of its category.

    Args:
        failure_category: The kind of failure, new or known.
        note: What happened.
    """
    from switchgate.cli.summaries.regression import tell_suite
    from switchgate.schemas.governance.regression import Incident
    from switchgate.tasks.governance.regression.incidents import report_incident

    loaded, journal = opened(monitor)
    journal = report_incident(journal, failure_category, note, signer(by))
    number = len(journal.of(Incident))
    tell_suite(journal, loaded, json, f"Recorded as incident {number}.", incident=number)


@incident.command(name="list")
def list_incidents(monitor: MonitorFile, /, *, json: JsonFlag = False) -> None:
    """List incidents, and whether the suite covers each."""
    from switchgate.cli.summaries.regression import tell_suite

    loaded, journal = opened(monitor)
    tell_suite(journal, loaded, json)


@incident.command
def withdraw(
    monitor: MonitorFile, number: int, /, *, note: str, by: By = None, json: JsonFlag = False
) -> None:
    """Take back an incident that was recorded by mistake. It stays on the record, marked so.

    Args:
        number: The incident's number.
        note: What the mistake was.
    """
    from switchgate.cli.summaries.regression import tell_suite
    from switchgate.tasks.governance.regression.incidents import withdraw_incident

    loaded, journal = opened(monitor)
    tell_suite(withdraw_incident(journal, number, note, signer(by)), loaded, json, "Withdrawn.")
