"""Where each judge stands: passed, failed, lapsed or uncalibrated."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from switchgate.providers.catalog import resolve
from switchgate.schemas.base import digest
from switchgate.schemas.governance.calibration import JudgeStanding
from switchgate.schemas.model import Model
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.monitor_file import read_text_file
from switchgate.store.governance.journal import Journal
from switchgate.store.governance.sittings import Sitting, barred_by, open_failures, sittings_in
from switchgate.store.reviews import reviewed_since
from switchgate.tasks.governance.calibration.spot_checks import leniency, spot_checks
from switchgate.tasks.governance.calibration.thresholds import shortfalls
from switchgate.tasks.judge.prompt import judge_prompt


def judge_identity(judge: Model) -> str:
    return digest(judge.identity(), judge.entry.extra_body)


def rubric_of(monitor: Monitor) -> str | None:
    """The team's own criteria for the judges."""
    file = monitor.contract.rubric_file
    return read_text_file(monitor.locate(file), "rubric") if file else None


def standings(journal: Journal, monitor: Monitor, documented: Sequence[str]) -> list[JudgeStanding]:
    pool = [resolve(monitor, name) for name in monitor.run.judges]
    sittings = sittings_in(journal)
    return [_standing(journal, sittings, monitor, judge, documented) for judge in pool]


def _last_sitting(sittings: Sequence[Sitting], judge: Model) -> Sitting | None:
    """A failure follows the model, so that no name, alias or setting gives a seat back."""
    if failures := open_failures(sittings, judge):
        return failures[-1]
    if not (of_model := [one for one in sittings if one.is_of(judge.ids)]):
        # What passed under this name was another model, and that pass has lapsed.
        named = [one for one in sittings if one.result.name == judge.name]
        return named[-1] if named and named[-1].result.passed else None
    # Newest first. A pass from before a failure says nothing of the model as it is now.
    passes = list(takewhile(lambda one: one.result.passed, reversed(of_model)))
    as_it_is = [one for one in passes if one.result.identity == judge_identity(judge)]
    return next(iter(as_it_is or passes), None)


def _standing(
    journal: Journal,
    sittings: Sequence[Sitting],
    monitor: Monitor,
    judge: Model,
    documented: Sequence[str],
) -> JudgeStanding:
    if not (last := _last_sitting(sittings, judge)):
        return JudgeStanding(name=judge.name, status="uncalibrated")
    act, result, _ = last
    lapses = list(_lapses(journal, monitor, judge, last, documented)) if result.passed else []
    earlier = [one.result for one in sittings if one.is_of(judge.ids)]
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
        barred_by=barred_by(sittings, judge),
    )


def _lapses(
    journal: Journal, monitor: Monitor, judge: Model, last: Sitting, documented: Sequence[str]
) -> Iterator[str]:
    act, result, _ = last
    if result.identity != judge_identity(judge):
        yield "Its model or its settings have changed."
    if act.judge_prompt != digest(judge_prompt(rubric_of(monitor))):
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
