"""The contract's terms as rows, worded once for the terminal and for every report."""

from collections.abc import Iterator
from typing import NamedTuple

from switchgate.schemas.decision import CandidateDecision, Gate, PairCounts
from switchgate.schemas.wording import percent

STATUS_WORDS = {"pass": "passed", "fail": "failed", "uncertain": "uncertain"}


class Term(NamedTuple):
    name: str
    gate: Gate
    # The pairs that a loss was counted over.
    pairs: PairCounts | None = None
    # Whether the limit is one to stay under, as for a loss, or to reach.
    is_ceiling: bool = True
    # Where its figures are counts and not shares, the number of examples that they are of.
    out_of: int | None = None

    def figure(self, value: float | None) -> str:
        return f"{value:.0f}" if self.out_of else percent(value)

    @property
    def estimate(self) -> float | None:
        """No loss among pairs of which none was resolved is no finding of 0%."""
        unmeasured = self.pairs and self.pairs.unresolved == self.pairs.total
        return None if unmeasured else self.gate.estimate

    @property
    def observed(self) -> str:
        return self.figure(self.estimate) + (f" of {self.out_of}" if self.out_of else "")

    @property
    def bounds(self) -> str:
        gate = self.gate
        if gate.lower is None:
            return "n/a"
        is_exact = self.out_of and gate.lower == gate.upper
        return "exact" if is_exact else f"{self.figure(gate.lower)} to {self.figure(gate.upper)}"

    @property
    def limit(self) -> str:
        return f"{'at most' if self.is_ceiling else 'at least'} {self.figure(self.gate.limit)}"

    @property
    def status(self) -> str:
        return STATUS_WORDS[self.gate.status]

    def cells(self) -> dict[str, str]:
        return {
            "Term": self.name,
            "Observed": self.observed,
            "Bounds": self.bounds,
            "Contract": self.limit,
            "Result": self.status,
        }


def terms_of(candidate: CandidateDecision) -> Iterator[Term]:
    gates = candidate.gates
    yield Term(
        "Overall net loss" if gates.failures else "Overall loss", gates.overall, candidate.pairs
    )
    for category, gate in gates.critical.items():
        yield Term(f"Loss in {category} (critical)", gate, candidate.pairs_by_stratum[category])
    if gates.failures:
        yield Term("Failed or malformed answers", gates.failures)
    if gates.regressions and candidate.regressions:
        yield Term("Regressions", gates.regressions, out_of=candidate.regressions.examples)
    if gates.savings:
        yield Term("Savings", gates.savings, is_ceiling=False)


def deciding_loss(candidate: CandidateDecision) -> Term:
    """The loss to lead with: a good average must not stand in front of a failed category."""
    losses = [term for term in terms_of(candidate) if term.is_ceiling]
    return min(losses, key=lambda term: ("fail", "uncertain", "pass").index(term.gate.status))
