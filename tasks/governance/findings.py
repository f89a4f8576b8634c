"""What is blocked, overdue or in doubt. A safeguard that is not in use has no finding."""

from collections.abc import Callable, Iterator

from switchgate.schemas.finding import Finding
from switchgate.schemas.governance.state import BenchmarkState, Governance, Part
from switchgate.schemas.monitor import Monitor
from switchgate.store.governance.journal import Journal
from switchgate.tasks.governance.benchmark.findings import alignment_findings, retention_findings
from switchgate.tasks.governance.calibration.findings import judge_findings, pause_findings
from switchgate.tasks.governance.drift.findings import drift_findings, rubric_findings
from switchgate.tasks.governance.regression.findings import suite_findings
from switchgate.tasks.governance.staleness.findings import review_findings, transition_findings

Check = Callable[[BenchmarkState, Governance, Monitor], Iterator[Finding]]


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
