"""Where each judge stands: passed, failed, lapsed or uncalibrated."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from switchgate.providers.catalog import resolve
from switchgate.schemas.acts import Calibration, JudgeResult
from switchgate.schemas.base import digest
from switchgate.schemas.governance import JudgeStanding
from switchgate.schemas.model import Model
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.monitor_file import read_text_file
from switchgate.schemas.policy import Policy, reaches
from switchgate.schemas.wording import percent
from switchgate.store.journal import Journal
from switchgate.store.reviews import reviewed_since
from switchgate.tasks.governance.spot_checks import leniency, spot_checks
from switchgate.tasks.judge.prompt import judge_prompt


class Sitting(NamedTuple):
    """One judge's part in one calibration."""

    calibration: Calibration
    result: JudgeResult


def judge_identity(judge: Model) -> str:
    return digest(judge.identity(), judge.entry.extra_body)


def rubric_of(monitor: Monitor) -> str | None:
    """The team's own criteria for the judges."""
    file = monitor.contract.rubric_file
    return read_text_file(monitor.locate(file), "rubric") if file else None


def standings(journal: Journal, monitor: Monitor, documented: Sequence[str]) -> list[JudgeStanding]:
    pool = [resolve(monitor, name) for name in monitor.run.judges]
    return [_standing(journal, monitor, judge, documented) for judge in pool]


def owed_by(journal: Journal, judge: Model) -> dict[str, str]:
    """The pairs that a set must hold to clear this judge: their ids, by key."""
    last = _last_sitting(journal, judge)
    return last.calibration.owed.get(last.result.name, {}) if last else {}


def shortfalls(overall: float, adversarial: float, policy: Policy) -> Iterator[str]:
    if not reaches(overall, policy.judge_agreement):
        yield f"It agrees on {percent(overall)} overall, under {percent(policy.judge_agreement)}."
    if not reaches(adversarial, policy.adversarial_agreement):
        yield (
            f"It agrees on {percent(adversarial)} of the adversarial subset, under "
            f"{percent(policy.adversarial_agreement)}."
        )


def _sittings(journal: Journal) -> list[Sitting]:
    return [Sitting(act, result) for act in journal.of(Calibration) for result in act.judges]


def _last_sitting(journal: Journal, judge: Model) -> Sitting | None:
    """A failure follows the model, so that a new name or setting does not give a seat back."""
    of_model = [one for one in _sittings(journal) if one.result.model == judge.entry.model]
    as_it_is = [one for one in of_model if one.result.identity == judge_identity(judge)]
    if not of_model:
        # What passed under this name was another model, and that pass has lapsed.
        named = [one for one in _sittings(journal) if one.result.name == judge.name]
        return named[-1] if named and named[-1].result.passed else None
    return (as_it_is or of_model)[-1]


def _standing(
    journal: Journal, monitor: Monitor, judge: Model, documented: Sequence[str]
) -> JudgeStanding:
    if not (last := _last_sitting(journal, judge)):
        return JudgeStanding(name=judge.name, status="uncalibrated")
    act, result = last
    lapses = list(_lapses(journal, monitor, judge, last, documented)) if result.passed else []
    earlier = [one.result for one in _sittings(journal) if one.result.model == judge.entry.model]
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
    )


def _lapses(
    journal: Journal, monitor: Monitor, judge: Model, last: Sitting, documented: Sequence[str]
) -> Iterator[str]:
    act, result = last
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
        seats = {one.name for one in snapshot.judges if one.entry.model == judge.entry.model}
        checks = [one for one in spot_checks(run) if seats & {*snapshot.panels[one.pair.candidate]}]
        for notice in leniency(checks, monitor.policy.max_leniency):
            yield f"Its panel was too lenient in Run {run.id}. {notice.message}"
