"""Commands that plan, start and resume Runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from switchgate.cli.exits import PAUSED, REFUSED, GateFlags
from switchgate.cli.governance.calibrate import go_on, tell_calibration
from switchgate.cli.overrides import Overrides
from switchgate.cli.terminal import JsonFlag, Output

if TYPE_CHECKING:
    from switchgate.schemas.result import RunResult
    from switchgate.store.runs import Run


def plan(
    monitor: Path,
    /,
    *,
    overrides: Overrides | None = None,
    pilot: bool = False,
    json: JsonFlag = False,
) -> int:
    """Show a Run's gates, sample, panel, cost and chances on the stored corpus. Calls no model.

    Args:
        monitor: The Monitor file.
        pilot: Plan a pilot instead.
    """
    from switchgate.cli.summaries.plan import plan_summary
    from switchgate.schemas.run_modes import load_for_run
    from switchgate.store.home import Home
    from switchgate.tasks.budget.planning import plan_run

    planned = plan_run(
        Home(), load_for_run(monitor, pilot, **(overrides or Overrides()).run_keys())
    )
    Output(json).show(planned, lambda: plan_summary(planned))
    return REFUSED if planned.refusals else 0


def run(
    monitor: Path,
    /,
    *,
    gates: GateFlags | None = None,
    overrides: Overrides | None = None,
    json: JsonFlag = False,
) -> int:
    """Ingest what is new, then replay, judge and decide. This spends money.

    Args:
        monitor: The Monitor file.
    """
    return tell(_start(monitor, overrides, pilot=False), Output(json), gates)


def pilot(monitor: Path, /, *, overrides: Overrides | None = None, json: JsonFlag = False) -> int:
    """Set the control against itself, to choose a measure and margins. This spends money.

    Args:
        monitor: The Monitor file.
    """
    return tell(_start(monitor, overrides, pilot=True), Output(json))


def _start(monitor: Path, overrides: Overrides | None, *, pilot: bool) -> "RunResult":
    from switchgate.cli.prefect_session import prefect_session
    from switchgate.schemas.run_modes import load_for_run

    keys = (overrides or Overrides()).run_keys()
    # A fault in the file is told at once, not after Prefect has started.
    load_for_run(monitor, pilot, **keys)
    with prefect_session():
        from switchgate.flows.run import run_flow

        result: RunResult = run_flow(str(monitor.absolute()), pilot=pilot, **keys)
    return result


def resume(
    run: str,
    /,
    *,
    ceiling: float | None = None,
    gates: GateFlags | None = None,
    json: JsonFlag = False,
) -> int:
    """Go on with a paused or killed Run or calibration, without buying its calls again.

    Args:
        run: A Run's id, or "latest".
        ceiling: A new ceiling in USD for the whole Run. It is recorded with your user name.
    """
    from switchgate.store.home import Home
    from switchgate.store.runs import ANY_KIND, find_run

    found, output = find_run(Home(), run, ANY_KIND), Output(json)
    if found.is_calibration():
        return _resume_calibration(found, ceiling, output, gates or GateFlags())
    return tell(_resume_run(found, ceiling), output, gates)


def _resume_run(run: "Run", ceiling: float | None) -> "RunResult":
    from switchgate.cli.prefect_session import prefect_session
    from switchgate.tasks.report.page import write_report
    from switchgate.tasks.report.result import result_of

    if run.row().status == "completed":
        write_report(run)
        return result_of(run)
    with _taken_up(run, ceiling), prefect_session():
        from switchgate.flows.run import resume_flow

        result: RunResult = resume_flow(run.id)
    return result


def _resume_calibration(run: "Run", ceiling: float | None, output: Output, gates: GateFlags) -> int:
    from switchgate.tasks.governance.calibration.calibrating import calibration_result

    if run.row().status != "completed":
        with _taken_up(run, ceiling):
            go_on(run)
    return tell_calibration(calibration_result(run), output, gates.gate or gates.fail_on_hold)


@contextmanager
def _taken_up(run: "Run", ceiling: float | None) -> Iterator[None]:
    from switchgate.schemas.tables import login_name
    from switchgate.store.governance.outdated import require_current
    from switchgate.store.lease import lease
    from switchgate.store.retention import require_text
    from switchgate.tasks.budget.approval import change_ceiling

    require_text(run)
    # The flow asks again. This refuses before a ceiling is recorded or Prefect has started.
    require_current(run)
    with lease(run):
        if ceiling is not None:
            change_ceiling(run, ceiling, login_name())
        yield


def demo(*, json: JsonFlag = False) -> int:
    """A whole Run on generated traffic and simulated models. Needs no key and no network."""
    from switchgate.sandbox.demo import demo_monitor
    from switchgate.store.home import Home

    with demo_monitor(Home().home / "demo") as monitor:
        return run(monitor, json=json)


def tell(result: "RunResult", output: Output, gates: GateFlags | None = None) -> int:
    from switchgate.cli.summaries.run import run_summary

    output.show(result, lambda: run_summary(result))
    return PAUSED if result.status != "completed" else (gates or GateFlags()).exit_code(result)


COMMANDS = (demo, plan, pilot, run, resume)
