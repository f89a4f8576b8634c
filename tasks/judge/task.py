"""The judge stage as Prefect tasks."""

from switchgate.store.runs import Run
from switchgate.tasks.judge.pairs import judge_pairs, start_engine, try_panels
from switchgate.tasks.stage import stage


@stage
def try_judges(run: Run) -> None:
    """One small call to each judge. The panel check begins with the same."""
    try_panels(run)


@stage
def check_panels(run: Run) -> None:
    """Try each model, and check each panel before any of its candidates is asked."""
    start_engine(run)


@stage
def judge(run: Run) -> None:
    judge_pairs(run)
