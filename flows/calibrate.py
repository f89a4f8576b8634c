"""A calibration, from gold answers to each judge's standing. Only a person starts one."""

from pathlib import Path

from switchgate.flows.run import current_run
from switchgate.flows.states import flow_with_named_stops
from switchgate.gateway.running import running
from switchgate.schemas.governance.calibration_run import CalibrationResult
from switchgate.schemas.monitor_file import load_monitor
from switchgate.store.home import Home
from switchgate.store.runs import Run, find_run
from switchgate.tasks.governance.calibration.run import calibration_result
from switchgate.tasks.governance.task import calibrate, calibration_gate


@flow_with_named_stops("switchgate-calibrate")
def calibrate_flow(
    monitor_file: str, set_file: str, by: str, judges: list[str] | None = None
) -> CalibrationResult:
    """Pass the budget gate, and put the set to these judges, or else to the whole pool."""
    run = current_run()
    if not run.is_approved():
        calibration_gate(run, load_monitor(monitor_file), Path(set_file), by, judges or [])
    return _carry_out(run)


@flow_with_named_stops("switchgate-resume-calibration")
def resume_calibration_flow(run_id: str) -> CalibrationResult:
    """Go on with a paused or killed calibration, from its frozen set and terms."""
    return _carry_out(find_run(Home(), run_id, kinds=["calibration"]))


def _carry_out(run: Run) -> CalibrationResult:
    with running(run):
        calibrate(run)
    return calibration_result(run)
