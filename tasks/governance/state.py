"""Works out the state of a Monitor's governance from its journal. It reads no message."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from switchgate.schemas.acts import (
    AlignmentCheck,
    BenchmarkAct,
    Change,
    DriftCheck,
    Erasure,
    Qualification,
    Reanchoring,
    Scoring,
    SuiteEntry,
    Version,
)
from switchgate.schemas.governance import OVERALL, BenchmarkState, Governance, SuiteState
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.policy import Policy
from switchgate.schemas.tables import now
from switchgate.store.benchmarks import benchmark_names, purged_versions
from switchgate.store.journal import Journal
from switchgate.store.runs import list_runs
from switchgate.store.suite import incident_states
from switchgate.tasks.governance import cycles, staleness
from switchgate.tasks.governance.alignment import Traffic, alignment_of, todays_traffic
from switchgate.tasks.governance.findings import findings_of
from switchgate.tasks.governance.incidents import documented_categories
from switchgate.tasks.governance.standing import standings


def is_governed(journal: Journal, monitor: Monitor) -> bool:
    """A team that uses none of governance is shown none of it."""
    if journal.acts or monitor.regression.file or monitor.policy != Policy():
        return True
    # A calibration becomes an act only when it is completed.
    return bool(list_runs(journal.home, monitor.name, kinds=["calibration"]))


def governance_of(
    journal: Journal,
    monitor: Monitor,
    entries: Sequence[SuiteEntry],
    at: datetime | None = None,
) -> Governance:
    """`entries` is the suite with what its file adds, as a Run would take it."""
    at, policy, names = at or now(), monitor.policy, benchmark_names(journal)
    traffic = todays_traffic(journal.home, monitor) if names else {}
    suite = suite_state(journal, policy, entries)
    documented = documented_categories(suite, policy)
    state = Governance(
        at=at,
        # The reason for the choice of judges is prose, and is for the decision record alone.
        policy=policy.model_copy(update={"judge_choice": ""}),
        benchmarks=[benchmark_state(journal, name, traffic, policy, at) for name in names],
        judges=standings(journal, monitor, documented),
        failure_categories=documented,
        suite=suite,
        changes=journal.of(Change),
    )
    return state.model_copy(update={"findings": findings_of(state, journal, monitor)})


def suite_state(journal: Journal, policy: Policy, entries: Sequence[SuiteEntry]) -> SuiteState:
    held = list(entries)
    incidents = incident_states(journal, held, policy)
    return SuiteState(entries=held, erased=journal.of(Erasure), incidents=incidents)


def benchmark_state(
    journal: Journal, name: str, traffic: Traffic, policy: Policy, at: datetime
) -> BenchmarkState:
    versions, scores = journal.on(name, Version), cycles.cycle_scores(journal, name)
    current, jumps = versions[-1], cycles.jumps_of(versions, scores)
    alignment = alignment_of(current, traffic, policy)
    checks = [one for one in journal.on(name, AlignmentCheck) if one.version == current.version]
    tried = [one for one in journal.on(name, Qualification) if one.rubric == current.rubric.wording]
    review, gaps = staleness.last_review(journal, name), [one for one in alignment if one.blocking]
    return BenchmarkState(
        name=name,
        versions=versions,
        purged=purged_versions(journal, name),
        alignment=alignment,
        last_alignment=checks[-1] if checks else None,
        alignment_due=checks[-1].at + timedelta(policy.alignment_days) if checks else current.at,
        scores=scores,
        runs=list(cycles.run_scores(journal, name)),
        jumps=jumps,
        transition=cycles.transition_of(versions, jumps, policy),
        drift_checks=journal.on(name, DriftCheck),
        drift_due=_drift_due(journal, name, policy),
        suspended=suspended_dimensions(journal, name),
        reanchorings=journal.on(name, Reanchoring),
        qualification=tried[-1] if tried else None,
        last_review=review,
        review_due=staleness.review_due(review, policy),
        triggers=list(staleness.triggers_of(journal, name, gaps, policy, at)),
    )


def suspended_dimensions(journal: Journal, name: str) -> list[str]:
    """A later check that agrees lifts nothing: asking until one does would find no drift ever."""
    suspended: set[str] = set()
    for act in journal.on(name, BenchmarkAct):
        if isinstance(act, DriftCheck) and act.found.signal:
            suspended |= {*(act.found.drifted or [OVERALL])}
        elif isinstance(act, Reanchoring):
            suspended -= {*act.dimensions}
    return sorted(suspended)


def _drift_due(journal: Journal, name: str, policy: Policy) -> datetime | None:
    """As soon as a cycle has scores and no check; else a quarter after the last check."""
    checks, began = journal.on(name, DriftCheck), dict[str, datetime]()
    for scoring in journal.on(name, Scoring):
        began.setdefault(scoring.cycle, scoring.at)
    dates = [checks[-1].at + timedelta(policy.drift_days)] if checks else []
    if began and (newest := list(began)[-1]) not in [check.cycle for check in checks]:
        dates.append(began[newest])
    return min(dates, default=None)
