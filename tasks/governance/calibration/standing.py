"""Where each judge stands: passed, failed, lapsed or uncalibrated, and the findings on that."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from switchgate.providers.catalog import resolve
from switchgate.schemas.governance.calibration import JudgeStanding
from switchgate.schemas.governance.calibration_run import CalibrationTerms
from switchgate.schemas.governance.state import Governance
from switchgate.schemas.model import Model
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.notice import Finding, warning
from switchgate.store.history import latest_switch
from switchgate.store.home import Home
from switchgate.store.reviews import reviewed_since
from switchgate.store.runs import Run, list_runs
from switchgate.store.status import status_of
from switchgate.tasks.budget.proposal import SeatRule, rubric_of
from switchgate.tasks.engine.prompt import judge_prompt
from switchgate.tasks.governance.calibration.grading import (
    judge_identity,
    shortfalls,
    weakness_in_words,
)
from switchgate.tasks.governance.calibration.history import (
    JudgeRecord,
    barred_by,
    judge_records,
    open_failures,
    terms_of,
    withdrawal_advice,
)
from switchgate.tasks.governance.journal import Journal
from switchgate.tasks.report.reviews import leniency, spot_checks


def standings(journal: Journal, monitor: Monitor, documented: Sequence[str]) -> list[JudgeStanding]:
    pool = [resolve(monitor, name) for name in monitor.run.judges]
    records = judge_records(journal)
    return [_standing(journal, records, monitor, judge, documented) for judge in pool]


def seat_rule(state: Governance, monitor: Monitor) -> SeatRule:
    """A judge that failed has no seat. Where a pass is required, those that have one sit first."""
    passed = [judge.name for judge in state.judges_with("passed")]
    failed, advice = state.judges_with("failed"), ""
    names = [judge.name for judge in failed]
    if failed:
        again = monitor.command("calibrate", "SET.jsonl")
        barring = (id_ for judge in failed for id_ in judge.barred_by)
        advice = f"Unseated by a failed calibration, until it passes {again}: {', '.join(names)}."
        advice += f" {withdrawal_advice(barring, monitor)}"
    needs_pass = monitor.policy.require_calibration or monitor.contract.judge_recall == "calibrated"
    return SeatRule(names, advice, passed if needs_pass else None)


def _last_record(records: Sequence[JudgeRecord], judge: Model) -> JudgeRecord | None:
    """A failure follows the model, so that no name, alias or setting gives a seat back."""
    if failures := open_failures(records, judge):
        return failures[-1]
    if not (of_model := [one for one in records if one.is_of(judge.ids)]):
        # What passed under this name was another model, and that pass has lapsed.
        named = [one for one in records if one.result.name == judge.name]
        return named[-1] if named and named[-1].result.passed else None
    # Newest first. A pass from before a failure says nothing of the model as it is now.
    passes = list(takewhile(lambda one: one.result.passed, reversed(of_model)))
    as_it_is = [one for one in passes if one.result.identity == judge_identity(judge)]
    return next(iter(as_it_is or passes), None)


def _standing(
    journal: Journal,
    records: Sequence[JudgeRecord],
    monitor: Monitor,
    judge: Model,
    documented: Sequence[str],
) -> JudgeStanding:
    if not (last := _last_record(records, judge)):
        return JudgeStanding(name=judge.name, status="uncalibrated")
    act, result, _ = last
    lapses = list(_lapses(journal, monitor, judge, last, documented)) if result.passed else []
    earlier = [one.result for one in records if one.is_of(judge.ids)]
    return JudgeStanding(
        name=judge.name,
        status="lapsed" if lapses else "passed" if result.passed else "failed",
        reasons=lapses or result.reasons,
        result=result,
        set=act.set,
        run_id=act.run_id,
        by=act.by,
        at=act.at,
        failures=sum(not one.passed for one in earlier),
        barred_by=barred_by(records, judge),
    )


def _lapses(
    journal: Journal, monitor: Monitor, judge: Model, last: JudgeRecord, documented: Sequence[str]
) -> Iterator[str]:
    act, result, _ = last
    if result.identity != judge_identity(judge):
        yield "Its model or its settings have changed."
    if act.judge_prompt != judge_prompt(rubric_of(monitor)).identity:
        yield "The judge prompt has changed."
    for category in documented:
        if category not in act.set.failure_categories:
            yield f'Its set had no example of the failure category "{category}".'
    yield from shortfalls(result.overall, result.adversarial, monitor.policy)
    for run in reviewed_since(journal.home, monitor.name, act.at):
        snapshot = run.snapshot()
        seats = {one.name for one in snapshot.judges if last.is_of(one.ids)}
        checks = [one for one in spot_checks(run) if seats & {*snapshot.panels[one.pair.candidate]}]
        for notice in leniency(checks, monitor.policy.max_leniency):
            yield f"Its panel was too lenient in Run {run.id}. {notice.message}"


def judge_findings(state: Governance, journal: Journal, monitor: Monitor) -> Iterator[Finding]:
    behind_switch = list(_failed_behind_switch(journal, monitor))
    yield from (finding for _, finding in behind_switch)
    told = {id_ for judge, _ in behind_switch for id_ in judge.ids}
    in_use = state.policy.require_calibration or state.has_calibrated
    for judge in state.judges if in_use and monitor.contract.needs_judges else []:
        if judge.status in ("lapsed", "uncalibrated"):
            yield warning(f"judge_{judge.status}", judge.name, doubt_in_words(judge, monitor))
        elif judge.status == "failed" and monitor.entry(judge.name).model not in told:
            failure = _failure_in_words(judge.name, judge.reasons)
            advice = withdrawal_advice(judge.barred_by, monitor)
            yield warning("judge_failed", judge.name, f"{failure} {advice}")
        if said := weakness_in_words(judge.name, judge.result, state.policy):
            yield warning("judge_weak", judge.name, said)


def doubt_in_words(judge: JudgeStanding, monitor: Monitor) -> str:
    said = f"The judge {judge.name} has not been calibrated."
    if judge.status == "lapsed":
        said = " ".join([f"The calibration of the judge {judge.name} has lapsed.", *judge.reasons])
    return f"{said} Run {monitor.command('calibrate', 'SET.jsonl')}."


def _failed_behind_switch(journal: Journal, monitor: Monitor) -> Iterator[tuple[Model, Finding]]:
    """By that Run's snapshot: taking a judge out of the pool does not undo its votes."""
    records = judge_records(journal)
    if not records or not (switch := latest_switch(journal.home, journal.monitor)):
        return
    run, judges = switch
    for judge in judges:
        if failures := open_failures(records, judge):
            said = _failure_in_words(judge.name, failures[-1].result.reasons)
            said += (
                f" It sat in Run {run.id}, the latest, so run again before acting on that switch."
            )
            said += f" {withdrawal_advice(barred_by(records, judge), monitor)}"
            found = Finding(
                code="judge_failed", severity="blocking", subject=judge.name, message=said
            )
            yield judge, found


def _failure_in_words(name: str, reasons: Sequence[str]) -> str:
    said = f"The judge {name} failed its calibration and has no seat until it passes."
    return " ".join([said, *reasons])


def pause_findings(journal: Journal) -> Iterator[Finding]:
    for run in paused_calibrations(journal.home, journal.monitor):
        said = f"A calibration is paused, and keeps its text. Run `switchgate resume {run.id}`"
        said += f", or give it up with `switchgate purge {run.id}`."
        yield warning("calibration_paused", run.id, said)


def paused_calibrations(home: Home, monitor_name: str) -> Iterator[Run]:
    for run in list_runs(home, monitor_name, kinds=["calibration"]):
        if status_of(row := run.row())[0] == "paused" and not row.purged_at:
            yield run


def paused_twin(home: Home, terms: CalibrationTerms) -> Run | None:
    """One that has already paid for some of the very same calls."""
    paused = paused_calibrations(home, terms.monitor)
    return next((run for run in paused if terms_of(run).asks_as(terms)), None)
