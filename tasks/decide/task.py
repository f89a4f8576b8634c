"""The decide stage as a Prefect task."""

from switchgate.store.runs import Run
from switchgate.tasks.decide.decision import decide_run
from switchgate.tasks.stage import stage


@stage
def decide(run: Run) -> None:
    decide_run(run)
