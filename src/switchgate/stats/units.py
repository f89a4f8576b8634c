"""From the pairs of a task's steps to one outcome for the task. A lone call is its own."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from switchgate.schemas.contract import Contract, Measure
from switchgate.schemas.rows import FAILURES, Basis, Draw, Outcome, Pair, PairFigures, Replay

Figure = TypeVar("Figure", int, float)


def by_unit(
    contract: Contract, pairs: Iterable[Pair], draws: Sequence[Draw], replays: Iterable[Replay]
) -> dict[int, dict[str, PairFigures]]:
    """By the draw of its first step, and then by candidate."""
    sides = {(one.draw, one.candidate): one for one in replays}
    steps: dict[tuple[int, str], list[PairFigures]] = defaultdict(list)
    for pair in pairs:
        control, ours = sides.get((pair.draw, None)), sides.get((pair.draw, pair.candidate))
        draw = draws[pair.draw]
        steps[draw.first, pair.candidate].append(PairFigures.of(pair, draw, control, ours))
    found: dict[int, dict[str, PairFigures]] = {}
    for (first, candidate), own in steps.items():
        found.setdefault(first, {})[candidate] = whole_task(own, contract)
    return found


def whole_task(steps: Sequence[PairFigures], contract: Contract) -> PairFigures:
    """Its cost is that of all its steps, and its latency that of the slowest."""
    if len(steps) == 1:
        return steps[0]

    def of_all(name: str, join: Callable[[list[Figure]], Figure]) -> Figure | None:
        figures = [getattr(step, name) for step in steps]
        return None if None in figures else join(figures)

    return PairFigures(
        draw=min(step.draw for step in steps),
        candidate=steps[0].candidate,
        category=steps[0].category,
        outcome=task_outcome(steps, contract.measure),
        critical_outcome=task_outcome(steps, contract.critical_measure),
        basis=min(steps, key=_precedence).basis,
        steps=len(steps),
        control_output_tokens=of_all("control_output_tokens", sum),
        control_latency_ms=of_all("control_latency_ms", max),
        control_usd=of_all("control_usd", sum),
        candidate_answered=all(step.candidate_answered for step in steps),
        candidate_fault=next(filter(None, (step.candidate_fault for step in steps)), None),
        candidate_capped=any(step.candidate_capped for step in steps),
        candidate_output_tokens=of_all("candidate_output_tokens", sum),
        candidate_latency_ms=of_all("candidate_latency_ms", max),
        candidate_usd=of_all("candidate_usd", sum),
    )


def task_outcome(steps: Sequence[Pair | PairFigures], measure: Measure) -> Outcome:
    """Under the net measure, it is lost or won only if it would be however its open steps fell."""
    if any(step.basis == "no_control" for step in steps):
        return "unresolved"
    count = Counter(step.outcome for step in steps)
    lost, won, still_open = count["loss"], count["win"], count["unresolved"]
    if lost > (won + still_open if measure == "net" else 0):
        return "loss"
    if won > (lost + still_open if measure == "net" else 0) and (
        measure == "net" or not still_open
    ):
        return "win"
    return "unresolved" if still_open else "level"


def _precedence(step: PairFigures) -> tuple[bool, ...]:
    """The step that gives a task its basis. What judges decided comes after what rules did."""
    judged: tuple[Basis, ...] = ("judges", "disputed")
    return (
        step.basis != "no_control",
        step.basis not in FAILURES,
        step.outcome != "loss",
        step.outcome != "unresolved",
        step.basis in judged,
    )
