"""A snapshot is frozen, and governance is not. No switch may rest on what has since been disproved.

This lies below the stages, so that holding a Run, spending on it and deciding it can each ask.
"""

import shlex
from collections.abc import Iterator

from switchgate.schemas.errors import RunRefused
from switchgate.schemas.policy import Policy
from switchgate.schemas.refusal import Refusal
from switchgate.schemas.snapshot import Snapshot
from switchgate.schemas.wording import counted, first_few
from switchgate.store.governance.journal import Journal, open_journal
from switchgate.store.governance.sittings import open_failures, sittings_in
from switchgate.store.governance.suite import enrolled, incident_states
from switchgate.store.runs import DECISION, SNAPSHOT, Run


def require_current(run: Run) -> None:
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
    journal = open_journal(run.home, snapshot.monitor)
    checks = (_failed_judges, _uncovered_incidents, _new_examples)
    return [cause for check in checks for cause in check(journal, snapshot)]


def _failed_judges(journal: Journal, snapshot: Snapshot) -> Iterator[str]:
    sittings = sittings_in(journal)
    for judge in snapshot.judges:
        if open_failures(sittings, judge):
            yield f"The judge {judge.name} has a seat, and has since failed its calibration."


def _uncovered_incidents(journal: Journal, snapshot: Snapshot) -> Iterator[str]:
    policy = snapshot.governance.policy if snapshot.governance else Policy()
    for one in incident_states(journal, snapshot.suite.entries if snapshot.suite else [], policy):
        if one.status == "uncovered":
            yield (
                f'Incident {one.number} names "{one.incident.failure_category}", and this Run has '
                f"{one.examples} of the {policy.incident_examples} examples that would cover it."
            )


def _new_examples(journal: Journal, snapshot: Snapshot) -> Iterator[str]:
    taken = {entry.text_file for entry in snapshot.suite.entries} if snapshot.suite else set()
    if ids := [entry.id for entry in enrolled(journal).values() if entry.text_file not in taken]:
        yield (
            f"The regression suite has {counted(len(ids), 'new or corrected example')} "
            f"({first_few(ids)}) that this Run lacks."
        )
