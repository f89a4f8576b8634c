"""What governance adds to a proposed Run, and stores when the budget gate approves it."""

from dataclasses import dataclass

import msgspec

from switchgate.schemas.governance.benchmark import BenchmarkRun
from switchgate.schemas.governance.example import Example
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.rows import SuitePrompt
from switchgate.schemas.run_modes import Pilot, Searching, Verifying
from switchgate.schemas.snapshot import Snapshot, Suite
from switchgate.schemas.tables import login_name
from switchgate.store.home import Home
from switchgate.store.runs import Run
from switchgate.tasks.budget.proposal import Contribution, FurtherPrompt
from switchgate.tasks.governance.calibration.standing import seat_rule
from switchgate.tasks.governance.journal import Journal, open_journal
from switchgate.tasks.governance.regression.enrolment import enrol
from switchgate.tasks.governance.regression.suite import GatheredSuite, gather_suite
from switchgate.tasks.governance.regression.term import REPLAYS
from switchgate.tasks.governance.state import governance_of, is_governed

EXPECTED_REPLAYS = 1.2


@dataclass(frozen=True, kw_only=True)
class GovernanceContribution(Contribution):
    """The gates and the approval rest on the journal and the suite as they were read once."""

    journal: Journal
    suite: GatheredSuite

    def approve(self, run: Run, snapshot: Snapshot) -> None:
        journal, suite = self.journal, self.suite
        if snapshot.suite:
            journal = enrol(journal, suite, f"the suite's file, in Run {run.id}", login_name())
            prompts = [_row(number, one) for number, one in enumerate(suite.examples.values())]
            run.commit(run.stage_rows(SuitePrompt, prompts))
        used = snapshot.sample.benchmark
        if used and run.id not in [act.run_id for act in journal.of(BenchmarkRun)]:
            act = BenchmarkRun(
                by=login_name(),
                benchmark=used.name,
                version=used.version,
                cycle=used.cycle,
                run_id=run.id,
            )
            journal.add(act, whatever_came_since=True)


def contribute(home: Home, monitor: Monitor) -> GovernanceContribution:
    journal = open_journal(home, monitor.name)
    suite = gather_suite(journal, monitor)
    if not is_governed(journal, monitor):
        return GovernanceContribution(journal=journal, suite=suite)
    state, taken = governance_of(journal, monitor, suite.entries), _as_taken(suite, monitor)
    asks_control = monitor.regression.against == "control"
    return GovernanceContribution(
        journal=journal,
        suite=suite,
        seat_rule=seat_rule(state, monitor),
        prompts=[
            FurtherPrompt(one.prompt, one.answer, asks_control, REPLAYS, EXPECTED_REPLAYS)
            for one in (suite.examples.values() if taken else ())
        ],
        frozen={"governance": state, "suite": taken},
    )


def _as_taken(suite: GatheredSuite, monitor: Monitor) -> Suite | None:
    """A pilot and a search give no verdict, and a verification asks its candidate nothing."""
    if not suite.examples or isinstance(monitor, Pilot | Searching | Verifying):
        return None
    allowed, against = monitor.policy.allowed_regressions, monitor.regression.against
    return Suite(entries=suite.entries, against=against, allowed=allowed)


def _row(number: int, example: Example) -> SuitePrompt:
    answer = msgspec.json.encode(example.answer).decode() if example.answer else None
    prompt = msgspec.json.encode(example.prompt).decode()
    return SuitePrompt(example=number, prompt=prompt, answer=answer)
