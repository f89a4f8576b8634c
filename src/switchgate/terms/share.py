"""A term on the share of a candidate's answers that have some fault, such as being slow."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from switchgate.schemas.contract import Contract
from switchgate.schemas.outside_code import call_outside
from switchgate.schemas.rows import PairFigures
from switchgate.stats.gates import OVERALL, Criterion, RateCriterion
from switchgate.stats.tally import LEVEL, LOST, UNRESOLVED, Rates
from switchgate.terms.term import Term


@dataclass(frozen=True, kw_only=True)
class ShareTerm(Term):
    """It applies once a contract sets `contract_key`, to the share of traffic that it allows."""

    key: str
    contract_key: str = field()
    # A plural, such as "Slow answers".
    name: str
    # Whether a pair counts toward the share. It is asked only where the candidate answered.
    counts: Callable[[PairFigures], Any]

    def criteria(self, contract: Contract) -> dict[str, Criterion]:
        limit = self.limit(contract)
        return {OVERALL: RateCriterion(limit, self._mark)} if limit else {}

    def gate_name(self, contract: Contract) -> str:
        return self.name

    def code(self) -> list[Callable[..., Any]]:
        return [self.counts]

    def _mark(self, pair: PairFigures) -> Rates:
        """It is bounded as a loss is. A missing answer may have counted, so it is unresolved."""
        if not pair.candidate_answered:
            return UNRESOLVED
        return LOST if call_outside(f'The term "{self.key}"', self.counts, pair) else LEVEL
