"""A Run, from a Monitor file to a verdict."""

from collections.abc import Callable
from pathlib import Path

from prefect.runtime import flow_run

from switchgate.flows.states import flow_with_named_stops
from switchgate.gateway.running import running, side_by_side
from switchgate.schemas.contract import DesignName
from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor import ControlMode, Monitor
from switchgate.schemas.result import RunResult
from switchgate.schemas.run_modes import load_for_run
from switchgate.store.home import Home
from switchgate.store.runs import Run, find_run, run_id_for
from switchgate.tasks.budget.gates.extending import monitor_to_extend
from switchgate.tasks.budget.task import budget_gate
from switchgate.tasks.classify.task import classify
from switchgate.tasks.decide.task import decide
from switchgate.tasks.governance.task import regression_suite
from switchgate.tasks.ingest.task import ingest
from switchgate.tasks.judge.task import check_panels, judge
from switchgate.tasks.replay.task import replay
from switchgate.tasks.report.task import report
from switchgate.tasks.rollout.verification import USUAL_DAYS, monitor_of, verifying
from switchgate.tasks.sample.task import sample
from switchgate.tasks.writeback.task import write_back


def current_run() -> Run:
    """The Run of the flow run that calls this. A retry of that flow run gets the same one."""
    if flow_run.id is None:
        raise InputError("A Run belongs to a Prefect flow run. Start it inside a flow.")
    return Run(Home(), run_id_for(flow_run.id))


def run_name() -> str:
    return f"run {current_run().id}"


@flow_with_named_stops("switchgate-run", run_name)
def run_flow(
    monitor_file: str | Path,
    *,
    control_mode: ControlMode | None = None,
    sample_size: int | None = None,
    critical_sample: dict[str, int] | None = None,
    seed: int | None = None,
    pilot: bool = False,
    candidates: list[str] | None = None,
    benchmark: str | None = None,
    cycle: str | None = None,
    design: DesignName | None = None,
) -> RunResult:
    """Ingest what is new, pass the budget gate, and decide on each candidate.

    A pilot sets the control against itself instead, and gives no verdict. A Run on a benchmark
    scores that cycle, and can hold but never switch.
    """
    return whole_run(
        lambda: load_for_run(
            monitor_file,
            pilot,
            benchmark,
            cycle,
            control_mode=control_mode,
            sample_size=sample_size,
            critical_sample=critical_sample,
            seed=seed,
            candidates=candidates,
            design=design,
        )
    )


@flow_with_named_stops("switchgate-extend", run_name)
def extend_flow(run_id: str, sample_size: int, monitor_file: str | Path | None = None) -> RunResult:
    """Carry an inconclusive sequential Run to a larger cap, in a new Run that reuses its pairs."""
    return whole_run(lambda: monitor_to_extend(find_run(Home(), run_id), sample_size, monitor_file))


@flow_with_named_stops("switchgate-verify", run_name)
def verify_flow(
    run_id: str,
    *,
    candidate: str | None = None,
    sample_size: int | None = None,
    days: int = USUAL_DAYS,
    monitor_file: str | Path | None = None,
) -> RunResult:
    """Judge the answers that a switch gives in production against the old model's, replayed."""
    switched = find_run(Home(), run_id)
    return whole_run(
        lambda: monitor_to_verify(switched, candidate, sample_size, days, monitor_file)
    )


def monitor_to_verify(
    run: Run, candidate: str | None, sample_size: int | None, days: int, file: str | Path | None
) -> Monitor:
    """Its scope is found in the logs, so they are read first."""
    monitor = monitor_of(run, file, sample_size)
    ingest(run.home, monitor)
    return verifying(run, candidate, monitor, sample_size, days)


@flow_with_named_stops("switchgate-resume")
def resume_flow(run_id: str) -> RunResult:
    """Go on with a paused or killed Run, from its frozen snapshot."""
    return carry_out(find_run(Home(), run_id))


def whole_run(read_monitor: Callable[[], Monitor]) -> RunResult:
    run = current_run()
    pass_gates(run, read_monitor)
    return carry_out(run)


def pass_gates(run: Run, read_monitor: Callable[[], Monitor]) -> None:
    # A retried flow run finds its Run approved and goes on with it, never buying a second.
    if not run.is_approved():
        monitor = read_monitor()
        ingest(run.home, monitor)
        classify(run.home, monitor)
        budget_gate(run, monitor, sample(run, monitor))


def carry_out(run: Run) -> RunResult:
    """Every stage after the budget gate."""
    with running(run):
        check_panels(run)
        side_by_side(run, replay, judge)
        if run.snapshot().suite:
            regression_suite(run)
        decide(run)
    result = report(run)
    write_back(run)
    return result
