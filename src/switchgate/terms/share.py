"""A term on the share of a candidate's answers that have some fault, such as being slow."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from switchgate.schemas.decision import Gate, PairCounts
from switchgate.schemas.outside_code import call_outside
from switchgate.schemas.rows import PairFigures
from switchgate.stats.gates import gross_gate
from switchgate.stats.power import Simulation, Statuses
from switchgate.stats.tally import Rates, Tally
from switchgate.terms.term import Observed, Term


@dataclass(frozen=True, kw_only=True)
class ShareTerm(Term):
    """It applies once a contract sets `contract_key`, to the share of traffic that it allows."""

    key: str
    contract_key: str = field()
    # A plural, such as "Slow answers".
    name: str
    # Whether a pair counts toward the share. It is asked only where the candidate answered.
    counts: Callable[[PairFigures], Any]

    def measure(self, observed: Observed) -> Gate | None:
        if not (limit := self.limit(observed.contract)):
            return None
        gate = gross_gate(self._rates(observed), limit, observed.errors)
        # The decision must stay readable where the term's own package is not installed.
        return gate.model_copy(update={"name": self.name})

    def simulate(self, simulation: Simulation, seen: Observed | None) -> Iterator[Statuses]:
        """A plan assumes that no pair counts."""
        if limit := self.limit(simulation.design.contract):
            yield simulation.share(self._rates(seen) if seen else None, limit)

    def code(self) -> list[Callable[..., Any]]:
        return [self.counts]

    def _rates(self, observed: Observed) -> Rates:
        return Rates.of([replace(one, pairs=self._counted(one)) for one in observed.tallies])

    def _counted(self, tally: Tally) -> PairCounts:
        """It is bounded as a loss is. A missing answer may have counted, so it is unresolved."""
        answered = [pair for pair in tally.figures if pair.candidate_answered]
        culprit = f'The term "{self.key}"'
        counted = sum(bool(call_outside(culprit, self.counts, pair)) for pair in answered)
        missing = len(tally.figures) - len(answered)
        level = tally.pairs.total - counted - missing
        return PairCounts(loss=counted, level=level, unresolved=missing)
