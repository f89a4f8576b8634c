"""How often two raters give the same outcome, when the pairs were drawn at unequal rates."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from itertools import chain
from math import fsum
from typing import NamedTuple

from switchgate.schemas.review import Agreement, Rate
from switchgate.stats.bounds import lower, upper

# On each side, for a 95% interval.
ERROR = 0.025


class RatedPair(NamedTuple):
    pair: Hashable
    first: str
    second: str
    # How many of the Run's pairs its pair stands for.
    weight: float


def agreement_of(comparisons: Sequence[RatedPair]) -> Agreement:
    observed = share_of(comparisons, lambda one: one.first == one.second)
    # As for a verdict, the heaviest pair sets the effective size.
    size = 1 / max(_shares(comparisons, lambda one: one.pair).values())
    return Agreement(
        count=len(comparisons),
        agreement=observed,
        lower=lower(observed, size, ERROR),
        upper=upper(observed, size, ERROR),
        kappa=_kappa(comparisons, observed),
    )


def rate_of(agreements: Sequence[float], items: int) -> Rate:
    """Several calls or scores on one item are not independent, so the items set the interval."""
    rate = fsum(agreements) / len(agreements)
    return Rate(
        rate=rate, lower=lower(rate, items, ERROR), upper=upper(rate, items, ERROR), items=items
    )


def share_of(comparisons: Sequence[RatedPair], holds: Callable[[RatedPair], bool]) -> float:
    return _shares(comparisons, holds).get(True, 0.0)


def _kappa(comparisons: Sequence[RatedPair], observed: float) -> float | None:
    """Cohen's: the agreement beyond what the two raters' habits would give by chance."""
    firsts = _shares(comparisons, lambda one: one.first)
    seconds = _shares(comparisons, lambda one: one.second)
    chance = sum(share * seconds.get(outcome, 0) for outcome, share in firsts.items())
    return (observed - chance) / (1 - chance) if chance < 1 else None


def _shares(
    comparisons: Sequence[RatedPair], key: Callable[[RatedPair], Hashable]
) -> dict[Hashable, float]:
    """Several reviews of one pair are not independent, so they share that pair's weight."""
    weights, reviews = defaultdict(list), Counter(one.pair for one in comparisons)
    for one in comparisons:
        weights[key(one)].append(one.weight / reviews[one.pair])
    whole = fsum(chain(*weights.values()))
    return {group: fsum(members) / whole for group, members in weights.items()}
