"""What governance stores when the budget gate approves a Run."""

import msgspec

from switchgate.schemas.governance.benchmark import BenchmarkRun
from switchgate.schemas.governance.example import Example
from switchgate.schemas.rows import SuitePrompt
from switchgate.schemas.snapshot import Snapshot
from switchgate.schemas.tables import login_name
from switchgate.store.governance.journal import Journal
from switchgate.store.runs import Run
from switchgate.tasks.governance.regression.enrolment import enrol
from switchgate.tasks.governance.regression.suite import GatheredSuite


def freeze_governance(run: Run, snapshot: Snapshot, journal: Journal, suite: GatheredSuite) -> None:
    """It can be done twice with no harm."""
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


def _row(number: int, example: Example) -> SuitePrompt:
    answer = msgspec.json.encode(example.answer).decode() if example.answer else None
    prompt = msgspec.json.encode(example.prompt).decode()
    return SuitePrompt(example=number, prompt=prompt, answer=answer)
