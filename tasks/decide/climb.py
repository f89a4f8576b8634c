"""How far a confirmation got on its ladder. The first rung that does not pass ends it."""

from collections.abc import Sequence
from itertools import takewhile

from switchgate.schemas.decision import CandidateDecision, Climb, RungOutcome
from switchgate.schemas.route import Rung
from switchgate.schemas.wording import dollars, first_few, percent
from switchgate.tasks.decide.findings import Findings
from switchgate.tasks.decide.follow_up import Rerun


def ends_of_climb(tested: Sequence[Findings]) -> list[Findings]:
    """The widest rung that passed, and the one that did not. Either may be missing."""
    passed = len(_passed(tested))
    return list(tested[max(0, passed - 1) : passed + 1])


def _passed(tested: Sequence[Findings]) -> list[Findings]:
    return [*takewhile(lambda one: one.verdict == "switch", tested)]


def climb_of(tested: Sequence[Findings], decided: Sequence[CandidateDecision]) -> Climb | None:
    if not (ladder := tested[0].snapshot.ladder):
        return None
    passed = len(_passed(tested))
    # A term with no test of its own, such as the regression suite, is known only at the end.
    # Rungs beyond one that it stopped may have read pairs, and count for nothing.
    reached = {one.candidate.name: one for one in tested[: passed + 1]}
    rungs = [_outcome(rung, reached.get(rung.name)) for rung in ladder.rungs]
    step = "Every rung has passed."
    if passed < len(rungs):
        step = _toward(rungs[passed], decided[-1], tested[0])
    return Climb(search_id=ladder.search_id, rungs=rungs, next_step=step)


def _outcome(rung: Rung, findings: Findings | None) -> RungOutcome:
    if not findings:
        return RungOutcome(**dict(rung))
    loss, savings = (
        gate and gate.model_copy(update={"looks": []})
        for gate in (findings.gates.overall, findings.gates.savings)
    )
    return RungOutcome(**dict(rung), verdict=findings.verdict, loss=loss, savings=savings)


def _toward(rung: RungOutcome, last: CandidateDecision, findings: Findings) -> str:
    said = (
        f"{rung.name} would move {percent(rung.share)} of the traffic, with {first_few(rung.adds)}."
    )
    if rung.verdict == "hold":
        return f"{said} It is held, so no further prompt is worth buying. {' '.join(last.reasons)}"
    if rung.verdict:
        return f"{said} It is not settled. {last.next_step}"
    run, size = findings.run, findings.snapshot.sample.requested
    each, _, _ = Rerun(run, settled=()).prices
    return (
        f"{said} The prompts ran out before it began. As many again would cost at most about "
        f"{dollars(each * size)}: run `switchgate extend {run.id} --sample-size {2 * size}`."
    )
