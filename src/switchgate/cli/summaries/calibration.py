"""A calibration, and its plan, in the terminal."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType

from switchgate.cli.summaries.plan import gates_summary
from switchgate.cli.summaries.sections import tables_summary
from switchgate.cli.terminal import line, table
from switchgate.schemas.governance.calibration import CalibrationWithdrawal, JudgeStanding
from switchgate.schemas.governance.calibration_run import CalibrationPlan, CalibrationResult
from switchgate.tasks.governance.calibration.withdrawing import withdrawal_advice
from switchgate.tasks.report import sentences
from switchgate.tasks.report.plan import cost_facts
from switchgate.tasks.report.record.calibration import agreement_tables, makeup, withdrawal_in_words


def calibration_plan_summary(plan: CalibrationPlan) -> Iterator[RenderableType]:
    costs = cost_facts(plan.estimate, plan.ceiling_usd, plan.recipients)
    yield table(["", ""], [("Set", makeup(plan.set)), *costs])
    yield from gates_summary(plan.warnings, plan.refusals)


def calibration_summary(result: CalibrationResult) -> Iterator[RenderableType]:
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
    yield line(sentences.spend(result))


def withdrawal_summary(
    act: CalibrationWithdrawal, judges: Sequence[JudgeStanding]
) -> Iterator[RenderableType]:
    yield line(f"{withdrawal_in_words(act)} The record and every later Run's report say so.")
    rows = [(one.name, one.status, " ".join(one.reasons)) for one in judges]
    yield table(["Judge", "Standing now", ""], rows)


def _consequences(result: CalibrationResult) -> Iterator[RenderableType]:
    if result.withdrawal:
        yield line(f"{withdrawal_in_words(result.withdrawal)} It counts for nothing.", "yellow")
        return
    failed = [one for one in result.judges if not one.passed]
    for one in failed:
        yield line(f"{one.name} has no seat until it passes. ", "red") + line(" ".join(one.reasons))
    if failed and result.barred_by:
        yield line(withdrawal_advice(result.barred_by))
