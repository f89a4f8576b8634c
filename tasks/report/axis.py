"""Where a term's figures fall on its chart."""

from math import ceil, floor
from typing import NamedTuple, Self

from switchgate.schemas.result import RunResult
from switchgate.terms.term import Reading
from switchgate.terms.verdict import readings_of

STEP = 0.05


class Axis(NamedTuple):
    low: float
    high: float

    @classmethod
    def shared(cls, result: RunResult, term: Reading) -> Self:
        """One for all candidates, so that their bars compare, with room beyond the limit."""
        if term.out_of:
            return cls(0, max(term.out_of, term.gate.limit))
        alike = [
            other.gate
            for one in result.candidates
            for other in readings_of(one)
            if other.name == term.name
        ]
        bounds = [bound or 0 for gate in alike for bound in (gate.lower, gate.upper)]
        limit = term.gate.limit
        low = min(0, 2 * limit, *bounds)
        high = min(1, max(2 * limit, *bounds)) if term.is_ceiling else 1
        return cls(STEP * floor(round(low / STEP, 9)), STEP * ceil(round(high / STEP, 9)))

    def at(self, value: float) -> float:
        """In percent of the chart's width."""
        return round(100 * (value - self.low) / (self.high - self.low), 2)
