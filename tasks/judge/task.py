"""The judge stage as Prefect tasks."""

from switchgate.store.runs import Run
from switchgate.tasks.judge.judging import judge_pairs, try_panel
from switchgate.tasks.stage import stage


@stage
def try_judges(run: Run) -> None:
    try_panel(run)


@stage
def judge(run: Run) -> None:
    judge_pairs(run)
