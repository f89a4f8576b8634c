"""The term on latency: its 95th percentile is within a limit if at most 5% are slower."""

from collections.abc import Iterator
from dataclasses import dataclass

from switchgate.schemas.contract import Contract
from switchgate.schemas.rows import PairFigures
from switchgate.schemas.snapshot import Snapshot
from switchgate.schemas.wording import percent
from switchgate.stats.gates import OVERALL, Criterion, RateCriterion
from switchgate.stats.tally import LEVEL, LOST, UNRESOLVED, Rates
from switchgate.terms.term import Term

SLOW_SHARE = 0.05


@dataclass(frozen=True)
class SlowerThan:
    milliseconds: float

    def __call__(self, pair: PairFigures) -> Rates:
        """A call that ended in a timeout is slow, however short the timeout was set."""
        if pair.candidate_latency_ms is None:
            return UNRESOLVED
        is_slow = pair.candidate_latency_ms > self.milliseconds or pair.candidate_fault == "timeout"
        return LOST if is_slow else LEVEL


class Latency(Term):
    key, contract_key, name = "latency", "max_p95_latency_ms", "Slow answers"

    def criteria(self, contract: Contract) -> dict[str, Criterion]:
        limit = self.limit(contract)
        return {OVERALL: RateCriterion(SLOW_SHARE, SlowerThan(limit))} if limit else {}

    def gate_name(self, contract: Contract) -> str:
        return f"Answers slower than {self.limit(contract):,g} ms"

    def requirements(self, snapshot: Snapshot) -> Iterator[tuple[str, str]]:
        if self.limit(snapshot.contract):
            yield self.gate_name(snapshot.contract), f"at most {percent(SLOW_SHARE)}"
