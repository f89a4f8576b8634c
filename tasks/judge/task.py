"""The judge stage as Prefect tasks."""

from switchgate.store.runs import Run
from switchgate.tasks.judge.pairs import judge_pairs, run_judge_trials, run_panel_check
from switchgate.tasks.stage import stage


@stage
def try_judges(run: Run) -> None:
    """One small call to each judge. The panel check begins with the same."""
    run_judge_trials(run)


@stage
def check_panels(run: Run) -> None:
    """Try each model, and check each panel before any of its candidates is asked."""
    run_panel_check(run)


@stage
def judge(run: Run) -> None:
    judge_pairs(run)
