"""Governance's part of the nightly audit."""

from datetime import datetime

from switchgate.schemas.errors import InputError
from switchgate.schemas.finding import Finding
from switchgate.schemas.monitor import Monitor
from switchgate.store.governance.journal import open_journal
from switchgate.store.home import Home
from switchgate.tasks.governance.state import is_governed, survey_governance


def due_findings(home: Home, monitor: Monitor, at: datetime | None = None) -> list[Finding]:
    """What is blocked or overdue, now or at that moment. It calls no model."""
    journal = open_journal(home, monitor.name)
    if not is_governed(journal, monitor):
        return []
    try:
        by_part = survey_governance(journal, monitor, at).findings
    except InputError as error:
        message = f"The state of governance cannot be worked out. {error}"
        return [Finding(code="governance_unreadable", severity="blocking", message=message)]
    return [finding for findings in by_part.values() for finding in findings]
