"""Commands that plan, start, extend and resume Runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from switchgate.cli import search as searching
from switchgate.cli.arguments import Overrides
from switchgate.cli.exits import PAUSED, REFUSED, GateFlags
from switchgate.cli.terminal import JsonFlag, Output

if TYPE_CHECKING:
    from switchgate.schemas.monitor import Monitor
    from switchgate.schemas.result import RunResult
    from switchgate.store.runs import Run


def plan(
    monitor: Path,
    /,
    *,
    overrides: Overrides | None = None,
    pilot: bool = False,
    search: bool = False,
    confirm_size: int | None = None,
    json: JsonFlag = False,
) -> int:
    """Show a Run's gates, sample, panel, cost and chances on the stored corpus. Calls no model.

    Args:
        monitor: The Monitor file.
        pilot: Plan a pilot instead.
        search: Plan a search and its confirmation instead.
        confirm_size: The most prompts for that confirmation.
    """
    from switchgate.schemas.run_modes import load_for_plan

    keys = (overrides or Overrides()).run_keys()
    planned = load_for_plan(monitor, search, confirm_size, pilot=pilot, **keys)
    return tell_plan(planned, Output(json))


def tell_plan(monitor: "Monitor", output: Output) -> int:
    from switchgate.cli.summaries.plan import plan_summary
    from switchgate.store.home import Home
    from switchgate.tasks.budget.planning import plan_run

    planned = plan_run(Home(), monitor)
    output.show(planned, lambda: plan_summary(planned))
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
    return tell(start_run(monitor, overrides), Output(json), gates)


def pilot(monitor: Path, /, *, overrides: Overrides | None = None, json: JsonFlag = False) -> int:
    """Set the control against itself, to choose a measure and margins. This spends money.

    Args:
        monitor: The Monitor file.
    """
    return tell(start_run(monitor, overrides, pilot=True), Output(json))


def start_run(
    monitor: Path, overrides: Overrides | None = None, *, pilot: bool = False
) -> "RunResult":
    from switchgate.cli.prefect_session import prefect_session
    from switchgate.schemas.run_modes import load_for_run

    keys = (overrides or Overrides()).run_keys()
    # A fault in the file is told at once, not after Prefect has started.
    load_for_run(monitor, pilot, **keys)
    with prefect_session(preload=["switchgate.flows.run", "great_expectations"]):
        from switchgate.flows.run import run_flow

        result: RunResult = run_flow(str(monitor.absolute()), pilot=pilot, **keys)
    return result


def extend(
    run: str,
    /,
    *,
    sample_size: int,
    monitor: Path | None = None,
    plan_only: bool = False,
    gates: GateFlags | None = None,
    json: JsonFlag = False,
) -> int:
    """Carry an inconclusive sequential Run on, without buying its pairs again. This spends money.

    Args:
        run: A Run's id, or "latest".
        sample_size: The most prompts to use, with those that the Run has already used.
        monitor: The Monitor file, if it is not where the Run found it.
        plan_only: Show the gates and the cost, and call no model.
    """
    from switchgate.cli.prefect_session import prefect_session
    from switchgate.store.home import Home
    from switchgate.store.runs import find_run
    from switchgate.tasks.budget.gates.extending import monitor_to_extend

    earlier = find_run(Home(), run)
    extending = monitor_to_extend(earlier, sample_size, monitor)
    if plan_only:
        return tell_plan(extending, Output(json))
    with prefect_session(preload=["switchgate.flows.run", "great_expectations"]):
        from switchgate.flows.run import extend_flow

        result: RunResult = extend_flow(earlier.id, sample_size, str(extending.file))
    return tell(result, Output(json), gates)


def resume(
    run: str,
    /,
    *,
    ceiling: float | None = None,
    gates: GateFlags | None = None,
    json: JsonFlag = False,
) -> int:
    """Go on with a paused or killed Run, search or calibration. No stored answer is paid twice.

    Args:
        run: The id of a Run, a search or a calibration, or "latest" for the newest of them.
        ceiling: A new ceiling in USD for the whole Run. It is recorded with your user name.
    """
    from switchgate.store.home import Home
    from switchgate.store.runs import ANY_KIND, find_run

    found = find_run(Home(), run, ANY_KIND)
    kind = kind_of(found)
    with nullcontext() if found.row().status == "completed" else _taken_up(found, ceiling):
        result = kind.go_on(found)
    return kind.tell(result, Output(json), gates)


def _go_on(run: "Run") -> "RunResult":
    from switchgate.cli.prefect_session import prefect_session
    from switchgate.tasks.report.page import write_report

    if run.row().status == "completed":
        write_report(run)
        return _result_of(run)
    with prefect_session():
        from switchgate.flows.run import resume_flow

        result: RunResult = resume_flow(run.id)
    return result


def _result_of(run: "Run") -> "RunResult":
    from switchgate.tasks.report.result import result_of

    return result_of(run)


@contextmanager
def _taken_up(run: "Run", ceiling: float | None) -> Iterator[None]:
    from switchgate.schemas.tables import login_name
    from switchgate.store.lease import lease
    from switchgate.store.status import require_current, require_text
    from switchgate.tasks.budget.approval import change_ceiling

    require_text(run)
    # The flow asks again. This refuses before a ceiling is recorded or Prefect has started.
    require_current(run)
    with lease(run):
        if ceiling is not None:
            change_ceiling(run, ceiling, login_name())
        yield


def tell(result: "RunResult", output: Output, gates: GateFlags | None = None) -> int:
    from switchgate.cli.summaries.run import run_summary

    output.show(result, lambda: run_summary(result))
    return PAUSED if result.status != "completed" else (gates or GateFlags()).exit_code(result)


class RunKind(NamedTuple):
    """How the commands read, resume and print one kind of stored Run."""

    result_of: Callable[["Run"], Any]
    go_on: Callable[["Run"], Any]
    tell: Callable[[Any, Output, GateFlags | None], int]


def kind_of(run: "Run") -> RunKind:
    """A calibration and a search are stored, paused and resumed as a Run is."""
    if run.is_calibration():
        from switchgate.cli.governance import calibrate

        return RunKind(calibrate.result_of, calibrate.go_on, calibrate.tell_calibration)
    if run.snapshot().search:
        return RunKind(searching.result_of, searching.go_on, searching.tell_search)
    return RunKind(_result_of, _go_on, tell)


COMMANDS = (plan, run, searching.search, extend, resume, pilot)
