"""Governance's paid stages as Prefect tasks."""

from pathlib import Path

from switchgate.schemas.monitor import Monitor
from switchgate.store.runs import Run
from switchgate.tasks.governance.calibration.gate import approve_calibration
from switchgate.tasks.governance.calibration.run import calibrate_judges
from switchgate.tasks.governance.regression.run import run_suite
from switchgate.tasks.stage import stage


@stage
def regression_suite(run: Run) -> None:
    run_suite(run)


@stage
def calibrate(run: Run) -> None:
    calibrate_judges(run)


@stage
def calibration_gate(run: Run, monitor: Monitor, file: Path, by: str, judges: list[str]) -> None:
    approve_calibration(run, monitor, file, by, judges)
