"""Incidents that the suite must cover, and the failure categories that the team has documented."""

from collections.abc import Iterator, Sequence
from typing import Literal

from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.regression import (
    Enrolment,
    Erasure,
    Incident,
    IncidentState,
    SuiteEntry,
    SuiteState,
    Withdrawal,
)
from switchgate.schemas.governance.state import Governance
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.notice import Finding, warning
from switchgate.schemas.policy import Policy
from switchgate.schemas.wording import counted
from switchgate.tasks.governance.examples import failure_category
from switchgate.tasks.governance.journal import Journal


def report_incident(journal: Journal, category: str, note: str, by: str) -> Journal:
    named = failure_category(category)
    return journal.add(Incident(by=by, failure_category=named, note_file=journal.keep_note(note)))


def withdraw_incident(journal: Journal, number: int, note: str, by: str) -> Journal:
    """For one that was recorded by mistake. It stays on the record, marked so."""
    if not 0 < number <= len(journal.of(Incident)):
        raise InputError(f"There is no incident {number}. See `switchgate incident list`.")
    return journal.add(Withdrawal(by=by, incident=number, note_file=journal.keep_note(note)))


def uncovered(suite: SuiteState) -> list[IncidentState]:
    """The first such incident of each failure category."""
    waiting = [one for one in reversed(suite.incidents) if one.status == "uncovered"]
    return list({one.incident.failure_category: one for one in waiting}.values())


def uncovered_in_words(state: IncidentState, suite: SuiteState, monitor: Monitor) -> str:
    category, needed = state.incident.failure_category, monitor.policy.incident_examples
    command = monitor.command("regression add", "FILE", "--failure-category", category)
    late = sum(one.failure_category == category for one in suite.entries) - state.examples
    beside = f", beside {late:,} that got this label only afterwards" if late else ""
    return (
        f'Incident {state.number} names the failure category "{category}", and the '
        f"regression suite has {counted(state.examples, 'example')} of it{beside}. No Run starts "
        f"until it has {needed}. Add {needed - state.examples} with {command}."
    )


def documented_categories(suite: SuiteState, policy: Policy) -> list[str]:
    """Those of the policy, of incidents and of the suite's examples."""
    named = {one.incident.failure_category for one in suite.incidents if one.status != "withdrawn"}
    shown = {entry.failure_category for entry in suite.entries if entry.failure_category}
    return sorted({*policy.failure_categories, *named, *shown})


def suite_state(journal: Journal, policy: Policy, entries: Sequence[SuiteEntry]) -> SuiteState:
    held = list(entries)
    incidents = incident_states(journal, held, policy)
    return SuiteState(entries=held, erased=journal.of(Erasure), incidents=incidents)


def suite_findings(state: Governance, monitor: Monitor) -> Iterator[Finding]:
    for one in uncovered(state.suite):
        yield Finding(
            code="incident_uncovered",
            severity="blocking",
            subject=one.incident.failure_category,
            message=uncovered_in_words(one, state.suite, monitor),
            figures={"examples": one.examples, "required": state.policy.incident_examples},
        )
    size, policy = len(state.suite.entries), state.policy
    has = f"The regression suite has {counted(size, 'example')}"
    if 0 < size < policy.suite_min:
        yield warning("suite_small", "", f"{has}, and should have {policy.suite_min} or more.")
    if size > policy.suite_max:
        said = f"{has}, more than the usual {policy.suite_max}. All of them are run and paid for."
        yield warning("suite_large", "", said)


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
