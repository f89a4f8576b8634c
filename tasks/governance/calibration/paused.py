"""Calibrations that stopped midway, and can still go on."""

from collections.abc import Iterator

from switchgate.schemas.governance.calibration_run import CalibrationTerms
from switchgate.store.home import Home
from switchgate.store.runs import Run, list_runs
from switchgate.store.status import status_of


def paused_calibrations(home: Home, monitor_name: str) -> Iterator[Run]:
    for run in list_runs(home, monitor_name, kinds=["calibration"]):
        if status_of(row := run.row())[0] == "paused" and not row.purged_at:
            yield run


def paused_twin(home: Home, terms: CalibrationTerms) -> Run | None:
    """One that has already paid for some of the very same calls."""
    paused = paused_calibrations(home, terms.monitor)
    return next((run for run in paused if run.calibration().asks_as(terms)), None)
