"""Commands that plan, start and resume Runs."""

import getpass
from pathlib import Path
from typing import TYPE_CHECKING

from switchgate.cli.exits import PAUSED, REFUSED, GateFlags
from switchgate.cli.overrides import Overrides
from switchgate.cli.terminal import JsonFlag, Output

if TYPE_CHECKING:
    from switchgate.schemas.result import RunResult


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
    from switchgate.cli.plan_summary import plan_summary
    from switchgate.schemas.monitor_file import load_monitor
    from switchgate.schemas.pilot import Pilot
    from switchgate.store.home import Home
    from switchgate.tasks.budget.planning import plan_run

    load = Pilot.load if pilot else load_monitor
    planned = plan_run(Home(), load(monitor, **(overrides or Overrides()).run_keys()))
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
    from switchgate.schemas.monitor_file import load_monitor

    keys = (overrides or Overrides()).run_keys()
    # A fault in the file is told at once, not after Prefect has started.
    load_monitor(monitor, **keys)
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
    """Go on with a paused or killed Run, without buying its calls again.

    Args:
        run: A Run's id, or "latest".
        ceiling: A new ceiling in USD for the whole Run. It is recorded with your user name.
    """
    from switchgate.cli.prefect_session import prefect_session
    from switchgate.store.home import Home
    from switchgate.store.lease import lease
    from switchgate.store.retention import require_text
    from switchgate.store.runs import find_run
    from switchgate.tasks.budget.approval import change_ceiling
    from switchgate.tasks.report.page import write_report
    from switchgate.tasks.report.result import result_of

    found = find_run(Home(), run)
    if found.row().status == "completed":
        write_report(found)
        return tell(result_of(found), Output(json), gates)
    require_text(found)
    with lease(found):
        if ceiling is not None:
            change_ceiling(found, ceiling, getpass.getuser())
        with prefect_session():
            from switchgate.flows.run import resume_flow

            result = resume_flow(found.id)
    return tell(result, Output(json), gates)


def demo(*, json: JsonFlag = False) -> int:
    """A whole Run on generated traffic and simulated models. Needs no key and no network."""
    from switchgate.sandbox.demo import demo_monitor
    from switchgate.store.home import Home

    with demo_monitor(Home().home / "demo") as monitor:
        return run(monitor, json=json)


def tell(result: "RunResult", output: Output, gates: GateFlags | None = None) -> int:
    from switchgate.cli.run_summary import run_summary

    output.show(result, lambda: run_summary(result))
    return PAUSED if result.status != "completed" else (gates or GateFlags()).exit_code(result)


COMMANDS = (demo, plan, pilot, run, resume)
