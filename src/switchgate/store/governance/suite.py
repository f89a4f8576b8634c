"""The regression suite and the incidents, as the journal has them."""

from collections.abc import Sequence
from typing import Literal

from switchgate.schemas.governance.regression import (
    Enrolment,
    Erasure,
    Incident,
    IncidentState,
    SuiteEntry,
    Withdrawal,
)
from switchgate.schemas.policy import Policy
from switchgate.store.governance.journal import Journal


def enrolled(journal: Journal) -> dict[str, SuiteEntry]:
    """By key. A later entry for the same request corrects its id, category or answer."""
    entries: dict[str, SuiteEntry] = {}
    for act in journal.acts:
        if isinstance(act, Enrolment):
            entries |= {entry.key: entry for entry in act.entries}
        elif isinstance(act, Erasure):
            entries.pop(act.key, None)
    return entries


def incident_states(
    journal: Journal, entries: Sequence[SuiteEntry], policy: Policy
) -> list[IncidentState]:
    withdrawn = {act.incident for act in journal.of(Withdrawal)}

    def status_of(number: int, count: int) -> Literal["covered", "uncovered", "withdrawn"]:
        if number in withdrawn:
            return "withdrawn"
        return "covered" if count >= policy.incident_examples else "uncovered"

    counts = [
        (one, _covering(journal, entries, one.failure_category)) for one in journal.of(Incident)
    ]
    return [
        IncidentState(number=number, incident=one, examples=count, status=status_of(number, count))
        for number, (one, count) in enumerate(counts, 1)
    ]


def _covering(journal: Journal, entries: Sequence[SuiteEntry], category: str) -> int:
    """An example from before the incident did not catch it, so a label given since counts nothing.

    That goes by the category's first incident and by erased examples too, or else withdrawing or
    erasing, and then adding again, would be a way around it.
    """
    first = next(one for one in journal.of(Incident) if one.failure_category == category)
    enrolments = journal.before(first).of(Enrolment)
    then = {entry.key: entry.failure_category for act in enrolments for entry in act.entries}
    return sum(one.failure_category == then.get(one.key, category) == category for one in entries)
