"""Works out the state of a Monitor's governance from its journal."""

from collections.abc import Sequence
from datetime import datetime

from switchgate.schemas.governance.calibration import CalibrationWithdrawal
from switchgate.schemas.governance.regression import SuiteEntry
from switchgate.schemas.governance.staleness import Change
from switchgate.schemas.governance.state import Governance
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.policy import Policy
from switchgate.schemas.tables import now
from switchgate.store.governance.benchmarks import benchmark_names
from switchgate.store.governance.journal import Journal
from switchgate.store.runs import list_runs
from switchgate.tasks.governance.benchmark.alignment import todays_traffic
from switchgate.tasks.governance.benchmark.state import benchmark_state
from switchgate.tasks.governance.calibration.standing import standings
from switchgate.tasks.governance.findings import findings_of
from switchgate.tasks.governance.regression.incidents import documented_categories, suite_state
from switchgate.tasks.governance.regression.suite import survey_suite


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
