"""Judges that have failed, lapsed or never been tried, and calibrations left unfinished."""

from collections.abc import Iterator, Sequence

from switchgate.schemas.finding import Finding
from switchgate.schemas.governance.calibration import JudgeStanding
from switchgate.schemas.governance.state import Governance
from switchgate.schemas.model import Model
from switchgate.schemas.monitor import Monitor
from switchgate.store.governance.journal import Journal
from switchgate.store.governance.sittings import barred_by, open_failures, sittings_in
from switchgate.store.history import latest_switch
from switchgate.tasks.governance.calibration.paused import paused_calibrations
from switchgate.tasks.governance.calibration.thresholds import weakness_in_words
from switchgate.tasks.governance.calibration.withdrawing import withdrawal_advice
from switchgate.tasks.governance.warning import warning


def judge_findings(state: Governance, journal: Journal, monitor: Monitor) -> Iterator[Finding]:
    behind_switch = list(_failed_behind_switch(journal, monitor))
    yield from (finding for _, finding in behind_switch)
    told = {id_ for judge, _ in behind_switch for id_ in judge.ids}
    in_use = state.policy.require_calibration or state.has_calibrated
    for judge in state.judges if in_use and monitor.contract.compare == "judges" else []:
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
    sittings = sittings_in(journal)
    if not sittings or not (switch := latest_switch(journal.home, journal.monitor)):
        return
    run, judges = switch
    for judge in judges:
        if failures := open_failures(sittings, judge):
            said = _failure_in_words(judge.name, failures[-1].result.reasons)
            said += (
                f" It sat in Run {run.id}, the latest, so run again before acting on that switch."
            )
            said += f" {withdrawal_advice(barred_by(sittings, judge), monitor)}"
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
