"""Earlier answers to the same question. Asking until it says "switch" defeats the error rate."""

from collections.abc import Sequence

from switchgate.schemas.decision import EarlierRun, PilotAdvice
from switchgate.schemas.model import Model
from switchgate.schemas.snapshot import Snapshot
from switchgate.store.home import Home
from switchgate.store.runs import DECISION, Run, list_runs
from switchgate.store.status import status_of, why_outdated


def earlier_runs(home: Home, monitor_name: str, question: str) -> list[EarlierRun]:
    """Newest first. A Run on a benchmark cannot say "switch", so only its holds are answers."""
    return [
        EarlierRun(
            run_id=run.id,
            verdict=candidate.verdict,
            sample_size=candidate.pairs.total,
            failed_check=candidate.verdict == "inconclusive" and candidate.evidence.failed_check,
        )
        for run in list_runs(home, monitor_name)
        if DECISION in run.files()
        for candidate in run.decision().candidates
        if candidate.question == question
        and (candidate.verdict == "hold" or not run.snapshot().sample.benchmark)
    ]


def paused_runs(home: Home, snapshot: Snapshot) -> list[Run]:
    """Those that ask one of this Run's questions and can still be resumed, newest first."""
    rows = ((run, run.row()) for run in list_runs(home, snapshot.monitor))
    resumable = (run for run, row in rows if status_of(row)[0] == "paused" and not row.purged_at)
    alike = (run for run in resumable if _questions(run.snapshot()) & _questions(snapshot))
    return [run for run in alike if not why_outdated(run)]


def _questions(snapshot: Snapshot) -> set[str]:
    benchmark = snapshot.sample.benchmark
    return {f"{snapshot.question(one)} {benchmark or ''}" for one in snapshot.candidates}


def is_repeat(earlier: Sequence[EarlierRun], sample_size: int) -> bool:
    """A larger sample after an inconclusive Run is the honest follow-up, and no repeat."""
    return any(
        run.verdict == "hold" or (run.verdict == "inconclusive" and run.sample_size >= sample_size)
        for run in earlier
        if not run.failed_check
    )


def latest_verdict(home: Home, monitor_name: str) -> Run | None:
    """The latest decided Run that could give a switch: no pilot, and none on a benchmark."""
    runs = list_runs(home, monitor_name)
    return next(
        (run for run in runs if DECISION in run.files() and run.snapshot().can_switch), None
    )


def latest_switch(home: Home, monitor_name: str) -> tuple[Run, list[Model]] | None:
    """That Run, if it gave a switch, and the judges that it rests on."""
    if not (run := latest_verdict(home, monitor_name)):
        return None
    switched = [one for one in run.decision().candidates if one.verdict == "switch"]
    seats = {name for one in switched for name in one.panel}
    judges = [judge for judge in run.snapshot().judges if judge.name in seats]
    return (run, judges) if switched else None


def latest_pilot(home: Home, snapshot: Snapshot) -> PilotAdvice | None:
    """The advice of the newest pilot that measured this control, compared in this way."""
    for run in list_runs(home, snapshot.monitor):
        advice = run.decision().candidates[0].pilot if DECISION in run.files() else None
        if advice and _noise_source(run.snapshot()) == _noise_source(snapshot):
            return advice
    return None


def _noise_source(snapshot: Snapshot) -> tuple[str, str, str | None]:
    return snapshot.control.identity(), snapshot.contract.compare, snapshot.rubric
