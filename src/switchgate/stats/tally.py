"""What was seen in each stratum, and the traffic-weighted rates that follow."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from switchgate.schemas.rows import PairFigures
from switchgate.stats.allocation import effective_size


class Rates(NamedTuple):
    """The share of some pairs that a gate counts in each way. The rest are level."""

    loss: float = 0.0
    win: float = 0.0
    unresolved: float = 0.0
    # The part of `loss` and `unresolved` that judges found. They may have missed more like it.
    judged: float = 0.0

    @classmethod
    def total(cls, weighted: Iterable[tuple["Rates", float]]) -> Self:
        rows = [[weight * share for share in rates] for rates, weight in weighted]
        return cls(*map(sum, zip(*rows, strict=True)))


LEVEL, LOST, WON, UNRESOLVED = Rates(), Rates(loss=1), Rates(win=1), Rates(unresolved=1)
# How a gate counts one pair.
Mark = Callable[[PairFigures], Rates]


@dataclass(frozen=True)
class Tally:
    """The pairs of one stratum."""

    stratum: str
    share: float
    conversation_factor: float
    figures: Sequence[PairFigures]

    @property
    def weight(self) -> float:
        """The share of traffic that each of its pairs stands for."""
        return self.share / len(self.figures)


def rates_of(tallies: Sequence[Tally], mark: Mark) -> Rates:
    """Over the traffic of these strata."""
    whole = sum(tally.share for tally in tallies)
    rates = Rates.total(
        (marked, count * tally.weight / whole)
        for tally in tallies
        for marked, count in Counter(map(mark, tally.figures)).items()
    )
    return Rates(*(min(1.0, share) for share in rates))


def size_of(tallies: Sequence[Tally]) -> float:
    """How many independent pairs these strata are worth together."""
    whole = sum(tally.share for tally in tallies)
    return effective_size(
        (tally.share / whole, len(tally.figures) / tally.conversation_factor) for tally in tallies
    )
