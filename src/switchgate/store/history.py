"""Earlier answers to the same question. Asking until it says "switch" defeats the error rate."""

import json
from collections.abc import Sequence
from itertools import takewhile

from switchgate.schemas.decision import CandidateDecision, EarlierRun, PilotAdvice
from switchgate.schemas.model import Model
from switchgate.schemas.route import NamedRoute
from switchgate.schemas.snapshot import Snapshot
from switchgate.store.home import Home
from switchgate.store.runs import DECISION, Run, list_runs
from switchgate.store.status import status_of, why_outdated


def earlier_runs(home: Home, snapshot: Snapshot, route: NamedRoute) -> list[EarlierRun]:
    """Those of the same control and candidate, under whatever terms. Newest first."""
    carried_on = {one.run_id for one in snapshot.sample.extends}
    decided = (run for run in list_runs(home, snapshot.monitor) if DECISION in run.files())
    return [
        EarlierRun(
            run_id=run.id,
            verdict=found.verdict,
            sample_size=then.sample.requested,
            failed_check=found.verdict == "inconclusive" and found.evidence.failed_check,
            differences=differences(then, snapshot),
            extended=run.id in carried_on,
            same_search=_same_search(then, snapshot),
        )
        for run, then in ((run, run.snapshot()) for run in decided)
        if not then.pilot and then.control.identity() == snapshot.control.identity()
        for found in _answers(run, then, snapshot, route)
    ]


def _answers(run: Run, then: Snapshot, now: Snapshot, route: NamedRoute) -> list[CandidateDecision]:
    """A benchmark or a verification permits no switch, so only its holds are answers."""
    decided, asked = run.decision().candidates, now.identity_of(route)
    same = [one for one in decided if then.identity_of(then.route(one.name)) == asked]
    if _same_search(then, now):
        return same or decided[:1]
    return [one for one in same if one.verdict == "hold" or then.can_switch]


def _same_search(then: Snapshot, now: Snapshot) -> bool:
    return bool(then.ladder and now.ladder and then.ladder.search_id == now.ladder.search_id)


def confirmation_of(search: Run) -> Run | None:
    """The newest Run on this search's ladder."""
    for run in list_runs(search.home, search.row().monitor):
        if (ladder := run.snapshot().ladder) and ladder.search_id == search.id:
            return run
    return None


def differences(then: Snapshot, now: Snapshot) -> list[str]:
    """In words. There are none between two contracts that ask the same."""
    was, is_now = (one.contract.model_dump(mode="json") | one.terms_asked for one in (then, now))
    said = [
        f"{key} changed from {_as_written(was.get(key))} to {_as_written(is_now.get(key))}"
        for key in then.terms_asked | now.terms_asked
        if then.terms_asked.get(key) != now.terms_asked.get(key)
    ]
    said += ["the rubric changed"] * (then.rubric != now.rubric)
    return said + ["an extension's checks changed"] * (then.answer_checks != now.answer_checks)


def _as_written(value: object) -> str:
    return "unset" if value is None else json.dumps(value, ensure_ascii=False)


def extension_of(run: Run) -> Run | None:
    """The Run that carries this one on, unless it was given up."""
    for later in list_runs(run.home, run.row().monitor):
        if later.extended() == run and (DECISION in later.files() or not later.row().purged_at):
            return later
    return None


def paused_runs(home: Home, snapshot: Snapshot) -> list[Run]:
    """Those that ask one of this Run's questions and can still be resumed, newest first."""
    kinds = ["search" if snapshot.search else "run"]
    rows = ((run, run.row()) for run in list_runs(home, snapshot.monitor, kinds))
    resumable = (run for run, row in rows if status_of(row)[0] == "paused" and not row.purged_at)
    alike = (run for run in resumable if _questions(run.snapshot()) & _questions(snapshot))
    return [run for run in alike if not why_outdated(run)]


def _questions(snapshot: Snapshot) -> set[str]:
    benchmark = snapshot.sample.benchmark
    return {f"{snapshot.question(one)} {benchmark or ''}" for one in snapshot.routes}


def is_repeat(earlier: Sequence[EarlierRun], sample_size: int) -> bool:
    """Twice the sample after an inconclusive Run is the honest follow-up, and no repeat."""
    asked = any(run.verdict == "hold" or run.same_search for run in _same_question(earlier))
    return asked or sample_size < least_follow_up(earlier)


def least_follow_up(earlier: Sequence[EarlierRun]) -> int:
    """The smallest sample that these inconclusive Runs make no repeat of."""
    sizes = (run.sample_size for run in _same_question(earlier) if run.verdict == "inconclusive")
    return 2 * max(sizes, default=0)


def _same_question(earlier: Sequence[EarlierRun]) -> list[EarlierRun]:
    return [run for run in earlier if not (run.failed_check or run.differences or run.extended)]


def later_answer(run: Run, candidate: str) -> Run | None:
    """The newest Run after this one that decided on the same candidate, or on another control."""
    then = run.snapshot()
    for later in takewhile(lambda one: one != run, list_runs(run.home, then.monitor)):
        if DECISION not in later.files() or (now := later.snapshot()).pilot:
            continue
        is_held = now.verifies == run.id and any(
            (one.name, one.verdict) == (candidate, "hold") for one in later.decision().candidates
        )
        is_other_control = now.can_switch and now.control.identity() != then.control.identity()
        if is_other_control or is_held or _answers(later, now, then, then.route(candidate)):
            return later
    return None


def latest_verification(run: Run, candidate: str) -> Run | None:
    """An inconclusive one says nothing, and so leaves the one before it standing."""
    answers = (candidate, "hold"), (candidate, "switch")
    for later in takewhile(lambda one: one != run, list_runs(run.home, run.row().monitor)):
        is_of_run = DECISION in later.files() and later.snapshot().verifies == run.id
        if is_of_run and any((c.name, c.verdict) in answers for c in later.decision().candidates):
            return later
    return None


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


def _noise_source(snapshot: Snapshot) -> tuple[object, ...]:
    compared = snapshot.contract.compare, snapshot.contract.fields, snapshot.truth_field
    return snapshot.control.identity(), compared, snapshot.rubric
