"""What has been recorded since a Run was approved, and keeps it from giving a switch."""

from collections.abc import Iterator

from switchgate.schemas.snapshot import Snapshot
from switchgate.schemas.wording import counted, first_few
from switchgate.store.runs import Run
from switchgate.tasks.governance.calibration.history import judge_records, open_failures
from switchgate.tasks.governance.journal import Journal, open_journal
from switchgate.tasks.governance.regression.incidents import incident_states
from switchgate.tasks.governance.regression.suite import enrolled


def outdating_acts(run: Run, snapshot: Snapshot) -> Iterator[str]:
    journal = open_journal(run.home, snapshot.monitor)
    for check in (_failed_judges, _uncovered_incidents, _new_examples):
        yield from check(journal, snapshot)


def _failed_judges(journal: Journal, snapshot: Snapshot) -> Iterator[str]:
    records = judge_records(journal)
    for judge in snapshot.judges:
        if open_failures(records, judge):
            yield f"The judge {judge.name} has a seat, and has since failed its calibration."


def _uncovered_incidents(journal: Journal, snapshot: Snapshot) -> Iterator[str]:
    policy = snapshot.policy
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
