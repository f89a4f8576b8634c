"""What was seen in each stratum, and the traffic-weighted rates that follow."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from switchgate.schemas.decision import PairCounts
from switchgate.schemas.rows import PairFigures
from switchgate.stats.allocation import effective_size


@dataclass(frozen=True)
class Tally:
    stratum: str
    critical: bool
    share: float
    conversation_factor: float
    pairs: PairCounts
    # Of the losses, the answers that failed, were empty or broke their schema.
    failures: int = 0
    # The control's and the candidate's cost for each pair; empty where a price is unknown.
    costs: Sequence[tuple[float, float]] = ()
    # Of the unresolved, the candidate's answers that ran into our cap, and may be failures too.
    cut_off: int = 0
    figures: Sequence[PairFigures] = ()

    @property
    def effective_size(self) -> float:
        return self.pairs.total / self.conversation_factor

    @property
    def weight(self) -> float:
        """The share of traffic that each of its pairs stands for."""
        return self.share / self.pairs.total


@dataclass(frozen=True)
class Rates:
    loss: float
    win: float
    unresolved: float
    failures: float
    size: float
    cut_off: float = 0.0

    @classmethod
    def of(cls, tallies: Sequence[Tally]) -> Self:
        """Over the traffic of these strata."""
        whole = sum(tally.share for tally in tallies)

        def weighted(counts: list[int]) -> float:
            shares = (tally.weight * count for tally, count in zip(tallies, counts, strict=True))
            return min(1.0, sum(shares) / whole)

        return cls(
            loss=weighted([tally.pairs.loss for tally in tallies]),
            win=weighted([tally.pairs.win for tally in tallies]),
            unresolved=weighted([tally.pairs.unresolved for tally in tallies]),
            failures=weighted([tally.failures for tally in tallies]),
            cut_off=weighted([tally.cut_off for tally in tallies]),
            size=effective_size((tally.share / whole, tally.effective_size) for tally in tallies),
        )
