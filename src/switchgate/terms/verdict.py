"""All terms together: their gates, the verdict, its chances, and a decision's table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from switchgate.schemas.decision import CandidateDecision, Gate, Gates, Verdict
from switchgate.schemas.extension import load_extensions
from switchgate.stats.power import RUNS, Design, Simulation, Truth
from switchgate.terms.term import Observed, Reading, Term


class Chances(NamedTuple):
    switch: float
    hold: float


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


def chances(
    terms: Sequence[Term],
    design: Design,
    truths: Mapping[str, Truth],
    seen: Observed | None = None,
    runs: int = RUNS,
) -> Chances:
    """From simulated Runs, put through the real gates. The same arguments give the same figures."""
    simulation = Simulation(design, truths, runs)
    statuses = np.array([one for term in terms for one in term.simulate(simulation, seen)])
    return Chances(
        switch=float((statuses == "pass").all(axis=0).mean()),
        hold=float((statuses == "fail").any(axis=0).mean()),
    )


def readings_of(decision: CandidateDecision) -> list[Reading]:
    """The rows of a decision's table, with the limits to stay under first."""
    ours = {term.key: term for term in load_extensions(()).terms}
    rows = [row for term in ours.values() for row in term.readings(decision)]
    added = decision.gates.model_extra or {}
    rows += [Reading(gate.name or key, gate) for key, gate in added.items() if key not in ours]
    return sorted(rows, key=lambda row: not row.is_ceiling)
