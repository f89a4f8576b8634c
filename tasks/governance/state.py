"""Works out the state of a Monitor's governance from its journal, with its findings.

A finding tells what is blocked, overdue or in doubt. A safeguard that is not in use has none.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta

from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.act import Citation
from switchgate.schemas.governance.benchmark import (
    AlignmentCheck,
    Change,
    DriftCheck,
    ExampleErasure,
    Qualification,
    Reanchoring,
    Version,
)
from switchgate.schemas.governance.calibration import CalibrationWithdrawal
from switchgate.schemas.governance.regression import SuiteEntry
from switchgate.schemas.governance.state import BenchmarkState, Governance, Part
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.notice import Finding
from switchgate.schemas.policy import Policy
from switchgate.schemas.tables import now
from switchgate.store.home import Home
from switchgate.store.runs import list_runs
from switchgate.tasks.governance.benchmark.alignment import (
    Traffic,
    alignment_findings,
    alignment_of,
    retention_findings,
    todays_traffic,
)
from switchgate.tasks.governance.benchmark.scores import cycle_scores, run_scores
from switchgate.tasks.governance.benchmark.versions import benchmark_names, purged_versions
from switchgate.tasks.governance.calibration.standing import (
    judge_findings,
    pause_findings,
    standings,
)
from switchgate.tasks.governance.drift import (
    drift_due,
    drift_findings,
    rubric_findings,
    suspended_dimensions,
)
from switchgate.tasks.governance.journal import Journal, open_journal
from switchgate.tasks.governance.regression.incidents import (
    documented_categories,
    suite_findings,
    suite_state,
)
from switchgate.tasks.governance.regression.suite import survey_suite
from switchgate.tasks.governance.staleness import (
    jumps_of,
    last_review,
    review_due,
    review_findings,
    transition_findings,
    transition_of,
    triggers_of,
)

Check = Callable[[BenchmarkState, Governance, Monitor], Iterator[Finding]]


def is_governed(journal: Journal, monitor: Monitor) -> bool:
    """A team that uses none of governance is shown none of it."""
    is_acting = len(journal.acts) > len(journal.of(Citation))
    if is_acting or monitor.regression.file or monitor.policy != Policy():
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
        withdrawn_calibrations=journal.of(CalibrationWithdrawal),
        failure_categories=documented,
        suite=suite,
        changes=journal.of(Change),
    )
    return state.model_copy(update={"findings": findings_of(state, journal, monitor)})


def survey_governance(journal: Journal, monitor: Monitor, at: datetime | None = None) -> Governance:
    """For showing it: with the suite as a Run would take it, and the findings on its file."""
    entries, of_file = survey_suite(journal, monitor)
    state = governance_of(journal, monitor, entries, at)
    state.findings["regression"].extend(of_file)
    return state


def benchmark_state(
    journal: Journal, name: str, traffic: Traffic, policy: Policy, at: datetime
) -> BenchmarkState:
    versions, scores = journal.on(name, Version), cycle_scores(journal, name)
    current, jumps = versions[-1], jumps_of(versions, scores)
    alignment = alignment_of(current, traffic, policy)
    checks = [one for one in journal.on(name, AlignmentCheck) if one.version == current.version]
    wording = current.rubric.wording_file
    tried = [one for one in journal.on(name, Qualification) if one.rubric_file == wording]
    review, gaps = last_review(journal, name), [one for one in alignment if one.blocking]
    return BenchmarkState(
        name=name,
        versions=versions,
        purged=purged_versions(journal, name),
        erased=Counter(act.version for act in journal.on(name, ExampleErasure) for _ in act.ids),
        alignment=alignment,
        last_alignment=checks[-1] if checks else None,
        alignment_due=checks[-1].at + timedelta(policy.alignment_days) if checks else current.at,
        scores=scores,
        runs=list(run_scores(journal, name)),
        jumps=jumps,
        transition=transition_of(versions, jumps, policy),
        drift_checks=journal.on(name, DriftCheck),
        drift_due=drift_due(journal, name, policy),
        suspended=suspended_dimensions(journal, name),
        reanchorings=journal.on(name, Reanchoring),
        qualification=tried[-1] if tried else None,
        last_review=review,
        review_due=review_due(review, policy),
        triggers=list(triggers_of(journal, name, gaps, policy, at)),
    )


def as_of_version(
    state: BenchmarkState, version: Version, traffic: Traffic, policy: Policy
) -> BenchmarkState:
    """With an older version set against today's traffic, as if it were the newest."""
    alignment = alignment_of(version, traffic, policy)
    return state.model_copy(
        update={"versions": state.versions[: version.version], "alignment": alignment}
    )


def findings_of(state: Governance, journal: Journal, monitor: Monitor) -> dict[Part, list[Finding]]:
    def of_benchmarks(*checks: Check) -> list[Finding]:
        pairs = ((one, check) for one in state.benchmarks for check in checks)
        return [found for one, check in pairs for found in check(one, state, monitor)]

    return {
        "alignment": of_benchmarks(alignment_findings, retention_findings),
        "calibration": [*judge_findings(state, journal, monitor), *pause_findings(journal)],
        "drift": of_benchmarks(drift_findings, rubric_findings),
        "regression": list(suite_findings(state, monitor)),
        "staleness": of_benchmarks(review_findings, transition_findings),
    }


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
