"""People's scores: their means, and how far a fresh annotator agrees with the primary team."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import sqrt
from statistics import fmean, stdev
from typing import NamedTuple

from scipy.special import stdtrit

from switchgate.schemas.governance.benchmark import Mean
from switchgate.schemas.governance.drift import Drift
from switchgate.schemas.governance.rate import Rate
from switchgate.schemas.governance.rubric import Meaning, Score
from switchgate.schemas.policy import Policy, reaches
from switchgate.stats.agreement import ERROR, rate_of


class Rescored(NamedTuple):
    """One item on one dimension: the fresh score, and each primary annotator's."""

    item: str
    dimension: str
    fresh: float
    primary: dict[str, float]
    # The share of the primary annotators that the fresh one agrees with.
    agreement: float

    @property
    def offset(self) -> float:
        return fmean(self.primary.values()) - self.fresh


def means_of(scores: Iterable[Score]) -> dict[str, Mean]:
    """By dimension. An item counts once, however many people scored it."""
    by_dimension = defaultdict(list)
    for (_, dimension), given in _by_place(scores).items():
        by_dimension[dimension].append(fmean(given.values()))
    return {dimension: _mean(items) for dimension, items in by_dimension.items()}


def rescored(fresh: Iterable[Score], primary: Iterable[Score], meaning: Meaning) -> list[Rescored]:
    """The fresh scores that some primary annotator has one to compare with."""
    earlier = _by_place(primary)
    return [
        Rescored(
            one.item,
            one.dimension,
            one.score,
            given,
            fmean(meaning.holds(one.score, score) for score in given.values()),
        )
        for one in fresh
        if (given := earlier.get((one.item, one.dimension)))
    ]


def drift_of(compared: Sequence[Rescored], fresh: str, meaning: Meaning, policy: Policy) -> Drift:
    groups = defaultdict(list)
    for one in compared:
        groups[one.dimension].append(one)
    overall, rates = _rate(compared), {name: _rate(groups[name]) for name in sorted(groups)}
    least = policy.dimension_agreement
    drifted = [name for name, one in rates.items() if not reaches(one.rate, least)]
    return Drift(
        overall=overall.rate,
        dimensions={name: one.rate for name, one in rates.items()},
        drifted=drifted,
        signal=bool(drifted) or not reaches(overall.rate, policy.drift_agreement),
        fresh=fresh,
        primary=sorted({name for one in compared for name in one.primary}),
        agreement=str(meaning),
        overall_interval=overall,
        intervals=rates,
        offsets={name: fmean(one.offset for one in groups[name]) for name in rates},
    )


def _by_place(scores: Iterable[Score]) -> dict[tuple[str, str], dict[str, float]]:
    """A person's later score of an item takes the place of their earlier one."""
    places: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for one in scores:
        places[one.item, one.dimension][one.annotator] = one.score
    return places


def _rate(compared: Sequence[Rescored]) -> Rate:
    return rate_of([one.agreement for one in compared], len({one.item for one in compared}))


def _mean(values: Sequence[float]) -> Mean:
    if (count := len(values)) < 2:
        return Mean(mean=values[0], margin=None)
    reach = float(stdtrit(count - 1, 1 - ERROR))
    return Mean(mean=fmean(values), margin=reach * stdev(values) / sqrt(count))
