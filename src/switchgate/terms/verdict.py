"""All terms together: their gates, the verdict, a sequential schedule, and a decision's table."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import floor

from switchgate.schemas.base import Json
from switchgate.schemas.contract import Contract
from switchgate.schemas.decision import CandidateDecision, Gate, Gates, Verdict
from switchgate.schemas.extension import load_extensions
from switchgate.schemas.route import NamedRoute
from switchgate.schemas.rows import Draw
from switchgate.schemas.snapshot import Snapshot
from switchgate.stats.betting import GRID, sequential_test
from switchgate.stats.cells import Estimator
from switchgate.stats.gates import Criterion, RateCriterion, error_rates, on_route
from switchgate.stats.sequence import Entrant, Pairs, Schedule
from switchgate.stats.waves import Waves
from switchgate.terms.term import Observed, Reading, Term


def gates_of(terms: Sequence[Term], observed: Observed) -> Gates:
    measured = {term.key: term.measure(observed) for term in terms}
    return Gates.model_validate({key: one for key, one in measured.items() if one is not None})


def each_gate(terms: Sequence[Term], gates: Gates) -> Iterator[tuple[Term, str, Gate]]:
    """With its term and its subject, in the order of the list."""
    for term in terms:
        yield from ((term, subject, gate) for subject, gate in gates.of(term.key).items())


def verdict(gates: Gates) -> Verdict:
    statuses = {gate.status for key, _ in gates for gate in gates.of(key).values()}
    if "fail" in statuses:
        return "hold"
    return "inconclusive" if "uncertain" in statuses else "switch"


def criteria_of(
    terms: Sequence[Term], contract: Contract, route: NamedRoute | None = None
) -> list[Criterion]:
    asked = (criterion for term in terms for criterion in term.criteria(contract).values())
    return [*filter(None, (on_route(criterion, route) for criterion in asked))]


def break_even_recall(terms: Sequence[Term], observed: Observed) -> float:
    """The smallest share of the true losses that the judges must notice for a switch to stand."""
    judged = [
        one
        for one in criteria_of(terms, observed.contract)
        if isinstance(one, RateCriterion) and one.is_judged
    ]

    def stands(steps: int) -> bool:
        gates = map(replace(observed, recall=steps / GRID).gate, judged)
        return all(gate.status == "pass" for gate in gates if gate)

    steps = range(1, floor(observed.recall * GRID) + 1)
    return min(observed.recall, (1 + bisect_left(steps, True, key=stands)) / GRID)


def schedule_of(snapshot: Snapshot, draws: Sequence[Draw], known: Mapping[int, Pairs]) -> Schedule:
    """A sequential Run's, taken as far as these draws' pairs take it."""
    entrants = [_entrant(snapshot, route) for route in snapshot.routes]
    reserves = {one.id: one.required for one in snapshot.sample.strata if one.critical}
    # An extension goes through the earlier Runs again, and so has each of their last looks.
    earlier = snapshot.sample.extends
    caps = [*(one.sample_size for one in earlier), snapshot.sample.requested]
    firsts = [draw for draw in draws if not draw.step]
    schedule = Schedule(firsts, reserves, entrants, caps[0], is_ladder=bool(snapshot.ladder))
    schedule.record(known)
    for ended, cap in zip(earlier, caps[1:], strict=True):
        schedule.extend(cap, ended.settled)
    return schedule


def _entrant(snapshot: Snapshot, route: NamedRoute) -> Entrant:
    errors = error_rates(snapshot.contract, snapshot.rivals, snapshot.recall_of(route))
    criteria = criteria_of(snapshot.extended().terms, snapshot.contract, route)
    return Entrant(route, [sequential_test(one, errors) for one in criteria])


def estimator_of(snapshot: Snapshot) -> Estimator:
    """What a search reckons with."""
    assert snapshot.search, "only a search has one"
    contract = snapshot.contract
    errors = error_rates(contract, 1, min(snapshot.judge_recall.values(), default=1.0))
    return Estimator(
        criteria_of(snapshot.extended().terms, contract), errors, snapshot.search.categories
    )


def waves_of(snapshot: Snapshot, draws: Sequence[Draw]) -> Waves:
    return Waves(draws, [one.name for one in snapshot.candidates], estimator_of(snapshot))


def readings_of(decision: CandidateDecision) -> list[Reading]:
    """The rows of a decision's table, with the limits to stay under first."""
    ours = {term.key: term for term in load_extensions(()).terms}
    rows = [row for term in ours.values() for row in term.readings(decision)]
    added = decision.gates.model_extra or {}
    rows += [Reading(gate.name or key, gate) for key, gate in added.items() if key not in ours]
    rows = [*map(_unmeasured, rows)] if decision.evidence.failed_check else rows
    return sorted(rows, key=lambda row: not row.is_ceiling)


def _unmeasured(row: Reading) -> Reading:
    """What a panel that failed its check found, or left open, is no figure to go by."""
    if not row.pairs or row.gate.status != "uncertain":
        return row
    blank: Json = {"estimate": None, "lower": None, "upper": None, "looks": []}
    return row._replace(gate=row.gate.model_copy(update=blank))
