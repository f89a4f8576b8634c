"""The commands that calibrate the judges and withdraw a calibration, and what they print."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import App
from rich.console import RenderableType

from switchgate.cli.arguments import MonitorFile
from switchgate.cli.exits import DONE, HOLD, PAUSED, REFUSED, GateFlags
from switchgate.cli.governance.arguments import By, opened, signer
from switchgate.cli.governance.record import tables_summary
from switchgate.cli.terminal import JsonFlag, Output, line, table
from switchgate.progress import remark

if TYPE_CHECKING:
    from switchgate.schemas.governance.calibration import CalibrationWithdrawal, JudgeStanding
    from switchgate.schemas.governance.calibration_run import CalibrationPlan, CalibrationResult
    from switchgate.store.runs import Run

calibrate = App(
    name="calibrate", help="Try the pool's judges on pairs with gold answers. This spends money."
)


@calibrate.default
def try_judges(
    monitor: MonitorFile,
    file: Path,
    /,
    *,
    judge: list[str] | None = None,
    plan: bool = False,
    gate: bool = False,
    by: By = None,
    json: JsonFlag = False,
) -> int:
    """Try the pool's judges on pairs with gold answers. This spends money.

    Args:
        file: JSON lines with id, messages, a, b, better and failure_category.
        judge: Only this judge of the pool. Give it for each.
        plan: Check the set and show the cost. Calls no model.
        gate: Exit 10 if any judge does not pass.
    """
    from switchgate.cli.prefect_session import prefect_session
    from switchgate.tasks.governance.calibration.gate import propose_calibration, take_ceiling
    from switchgate.tasks.governance.calibration.standing import paused_twin

    (loaded, journal), person, output = opened(monitor), signer(by), Output(json)
    # The gate decides again inside the flow. This tells a refusal before Prefect has started.
    proposed = propose_calibration(journal.home, loaded, file, person, judge or [])
    if plan or proposed.plan.refusals:
        output.show(proposed.plan, lambda: calibration_plan_summary(proposed.plan))
        return REFUSED if proposed.plan.refusals else DONE
    if twin := paused_twin(journal.home, proposed.terms):
        remark(f"Going on with the paused calibration {twin.id}, which asks the same.")
        take_ceiling(twin, loaded.budget.run_ceiling_usd, person)
        return tell_calibration(go_on(twin), output, GateFlags(gate=gate))
    with prefect_session():
        from switchgate.flows.calibrate import calibrate_flow

        result = calibrate_flow(str(monitor.absolute()), str(file.absolute()), person, judge)
    return tell_calibration(result, output, GateFlags(gate=gate))


@calibrate.command
def withdraw(
    monitor: MonitorFile, calibration: str, /, *, note: str, by: By = None, json: JsonFlag = False
) -> None:
    """Take back a calibration whose set was wrong. It stays on the record, marked so.

    Args:
        calibration: Its id. Its passes and its failures then count for nothing.
        note: What was wrong with it.
    """
    from switchgate.schemas.governance.calibration import CalibrationWithdrawal
    from switchgate.tasks.governance.calibration.history import withdraw_calibration
    from switchgate.tasks.governance.state import survey_governance

    loaded, journal = opened(monitor)
    journal = withdraw_calibration(journal, calibration, note, signer(by))
    act, judges = journal.of(CalibrationWithdrawal)[-1], survey_governance(journal, loaded).judges
    Output(json).show(
        {"withdrawal": act, "judges": judges}, lambda: withdrawal_summary(act, judges)
    )


def result_of(run: Run) -> CalibrationResult:
    from switchgate.tasks.governance.calibration.run import calibration_result

    return calibration_result(run)


def go_on(run: Run) -> CalibrationResult:
    from switchgate.cli.prefect_session import prefect_session

    if run.row().status == "completed":
        return result_of(run)
    with prefect_session():
        from switchgate.flows.calibrate import resume_calibration_flow

        result: CalibrationResult = resume_calibration_flow(run.id)
    return result


def tell_calibration(result: CalibrationResult, output: Output, gates: GateFlags | None) -> int:

    output.show(result, lambda: calibration_summary(result))
    if result.status != "completed":
        return PAUSED
    is_gated = gates and (gates.gate or gates.fail_on_hold)
    return HOLD if is_gated and not all(judge.passed for judge in result.judges) else DONE


def calibration_plan_summary(plan: CalibrationPlan) -> Iterator[RenderableType]:
    from switchgate.cli.summaries.plan import gates_summary
    from switchgate.tasks.governance.record.judges import makeup
    from switchgate.tasks.report.plan import cost_facts

    costs = cost_facts(plan.estimate, plan.ceiling_usd, plan.recipients)
    yield table(["", ""], [("Set", makeup(plan.set)), *costs])
    yield from gates_summary(plan.warnings, plan.refusals)


def calibration_summary(result: CalibrationResult) -> Iterator[RenderableType]:
    from switchgate.schemas.governance.calibration import JudgeStanding
    from switchgate.tasks.governance.record.judges import agreement_tables, makeup
    from switchgate.tasks.report import sentences

    title = line(f"Calibration {result.run_id} of {result.monitor}", "bold")
    yield title + line(f": {makeup(result.set)}")
    if result.simulated:
        yield line(sentences.SIMULATED, "italic")
    judges = [
        JudgeStanding(name=one.name, status="passed" if one.passed else "failed", result=one)
        for one in result.judges
    ]
    yield from (*tables_summary(agreement_tables(judges)), line())
    yield from _consequences(result)
    if result.status == "running":
        yield line("It is still running.")
    elif result.status == "paused":
        yield line("Paused. ", "bold yellow") + line(result.pause_reason)
        yield line(f"What it paid for is kept. Go on with `switchgate resume {result.run_id}`.")
    yield line(sentences.spend(result.spend))


def withdrawal_summary(
    act: CalibrationWithdrawal, judges: Sequence[JudgeStanding]
) -> Iterator[RenderableType]:
    from switchgate.tasks.governance.record.judges import withdrawal_in_words

    yield line(f"{withdrawal_in_words(act)} The record and every later Run's report say so.")
    rows = [(one.name, one.status, " ".join(one.reasons)) for one in judges]
    yield table(["Judge", "Standing now", ""], rows)


def _consequences(result: CalibrationResult) -> Iterator[RenderableType]:
    from switchgate.tasks.governance.calibration.history import withdrawal_advice
    from switchgate.tasks.governance.record.judges import withdrawal_in_words

    if result.withdrawal:
        yield line(f"{withdrawal_in_words(result.withdrawal)} It counts for nothing.", "yellow")
        return
    failed = [one for one in result.judges if not one.passed]
    for one in failed:
        yield line(f"{one.name} has no seat until it passes. ", "red") + line(" ".join(one.reasons))
    if failed and result.barred_by:
        yield line(withdrawal_advice(result.barred_by))
