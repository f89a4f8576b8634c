"""Governance's paid stages as Prefect tasks."""

from switchgate.store.runs import Run
from switchgate.tasks.governance.calibration.calibrating import calibrate_judges
from switchgate.tasks.governance.regression.replaying import run_suite
from switchgate.tasks.stage import stage


@stage
def regression_suite(run: Run) -> None:
    run_suite(run)


@stage
def calibrate(run: Run) -> None:
    calibrate_judges(run)
