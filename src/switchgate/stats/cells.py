"""What a search expects of each candidate in each category, from its few pairs there."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from switchgate.schemas.route import CategoryTraffic
from switchgate.schemas.rows import PairFigures
from switchgate.schemas.search import Obstacle
from switchgate.stats.gates import (
    OVERALL,
    Criterion,
    ErrorRates,
    RateCriterion,
    SavingsCriterion,
    rate_gate,
)
from switchgate.stats.savings import mean_costs
from switchgate.stats.tally import Rates, Tally, rates_of

# Where categories seem all alike, a category's own pairs still break ties.
MOST_PRIOR_PAIRS = 200
# A category's savings are pulled toward the candidate's as if by so many more pairs.
PRIOR_COST_PAIRS = 3
LEAST_SAVINGS = 0.01
# As multiples of the margin: what a critical category may be expected to lose, and any other.
MOST_IF_CRITICAL, MOST_IN_ANY = 0.6, 2.0
# A candidate whose overall loss is surely above this leaves too little that could move.
HOPELESS = 0.75


class Expectation(NamedTuple):
    """Of one candidate in one category."""

    candidate: str
    category: str
    pairs: Sequence[PairFigures]
    # Shrunk toward the candidate's means.
    rates: dict[RateCriterion, Rates]
    savings: float | None
    obstacle: Obstacle | None


class Estimator:
    def __init__(
        self,
        criteria: Sequence[Criterion],
        errors: ErrorRates,
        traffic: Mapping[str, CategoryTraffic],
    ) -> None:
        """The first criterion is the overall loss."""
        self.errors, self.traffic = errors, traffic
        self._of_rates = [one for one in criteria if isinstance(one, RateCriterion)]
        self.overall = [one for one in self._of_rates if one.category == OVERALL]
        limits = (one.limit for one in criteria if isinstance(one, SavingsCriterion))
        self.least_savings = next(limits, None)

    def score(self, criterion: RateCriterion, rates: Rates) -> float:
        """What counts toward a switch: unresolved pairs too, and the losses that judges miss."""
        missed = rates.judged * (1 / criterion.recall(self.errors) - 1)
        return criterion.estimate(rates) + rates.unresolved + missed

    def critical(self, category: str) -> list[RateCriterion]:
        return [one for one in self._of_rates if one.category == category]

    def expectations(self, pairs: Iterable[PairFigures]) -> list[Expectation]:
        """From the pairs of one candidate."""
        tallies = self._tallies(pairs)
        if not tallies:
            return []
        shrunk = {one: self._shrunk(one, tallies) for one in self._of_rates}
        found = []
        for at, (tally, savings) in enumerate(zip(tallies, _savings(tallies), strict=True)):
            rates = {criterion: own[at] for criterion, own in shrunk.items()}
            obstacle = self._obstacle(tally, rates, savings)
            name, figures = tally.figures[0].candidate, tally.figures
            found.append(Expectation(name, tally.stratum, figures, rates, savings, obstacle))
        return found

    def why_dropped(self, pairs: Sequence[PairFigures]) -> Obstacle | None:
        """Why no category is worth asking this candidate about."""
        if any(pair.basis == "panel_check" for pair in pairs):
            return "failed_check"
        if not (tallies := self._tallies(pairs)):
            return None
        if all(map(self._saves_nothing, _savings(tallies))):
            return "saves_nothing"
        whole = Tally("", 1, 1, [pair for tally in tallies for pair in tally.figures])
        return "loses" if self.is_past(self.overall[0]._replace(limit=HOPELESS), whole) else None

    def surely_losing(self, pairs: Iterable[PairFigures]) -> set[str]:
        """The categories whose own lower bound is past a margin."""
        return {tally.stratum for tally in self._tallies(pairs) if self._surely_loses(tally)}

    def is_past(self, criterion: RateCriterion, tally: Tally) -> bool:
        rates = rates_of([tally], criterion.mark)
        return rate_gate(criterion, rates, len(tally.figures), self.errors).status == "fail"

    def _surely_loses(self, tally: Tally) -> bool:
        return any(self.is_past(one, tally) for one in self.overall)

    def _saves_nothing(self, savings: float | None) -> bool:
        """A contract with no term on savings, or a negative one, asks for none."""
        return (self.least_savings or 0) > 0 and (savings or 0) < LEAST_SAVINGS

    def _tallies(self, pairs: Iterable[PairFigures]) -> list[Tally]:
        by_category = defaultdict(list)
        for pair in pairs:
            if pair.basis not in ("no_control", "panel_check"):
                by_category[pair.category].append(pair)
        return [
            Tally(id_, one.share, 1, by_category[id_])
            for id_, one in self.traffic.items()
            if by_category[id_]
        ]

    def _shrunk(self, criterion: RateCriterion, tallies: Sequence[Tally]) -> list[Rates]:
        scores = [
            np.array([self.score(criterion, criterion.mark(pair)) for pair in tally.figures])
            for tally in tallies
        ]
        prior, mean = prior_pairs(scores), rates_of(tallies, criterion.mark)
        weights = (len(own) / (len(own) + prior) for own in scores)
        return [
            Rates.total([(rates_of([tally], criterion.mark), weight), (mean, 1 - weight)])
            for tally, weight in zip(tallies, weights, strict=True)
        ]

    def _obstacle(
        self, tally: Tally, rates: Mapping[RateCriterion, Rates], savings: float | None
    ) -> Obstacle | None:
        def expects_over(multiple: float, criteria: Iterable[RateCriterion]) -> bool:
            return any(self.score(one, rates[one]) > multiple * one.limit for one in criteria)

        if self._surely_loses(tally) or expects_over(MOST_IN_ANY, self.overall):
            return "loses"
        if self._saves_nothing(savings):
            return "saves_nothing"
        return "critical" if expects_over(MOST_IF_CRITICAL, self.critical(tally.stratum)) else None


def prior_pairs(scores: Sequence[np.ndarray]) -> float:
    """The variance within categories over that between them, by the method of moments."""
    sizes, means = np.array([len(own) for own in scores]), np.array([own.mean() for own in scores])
    total, groups = sizes.sum(), len(scores)
    if groups < 2 or total == groups:
        return 0.0 if groups < 2 else MOST_PRIOR_PAIRS
    within = sum(len(own) * own.var() for own in scores) / (total - groups)
    spread = (sizes * (means - np.average(means, weights=sizes)) ** 2).sum() / (groups - 1)
    between = (spread - within) * (groups - 1) / (total - (sizes**2).sum() / total)
    return float(min(MOST_PRIOR_PAIRS, within / between)) if between > 0 else MOST_PRIOR_PAIRS


def _savings(tallies: Sequence[Tally]) -> list[float | None]:
    control, ours = mean_costs(tallies) or (0, 0)
    found: list[float | None] = []
    for tally in tallies:
        theirs, own = mean_costs([tally]) or (0, 0)
        weight = len(tally.figures) / (len(tally.figures) + PRIOR_COST_PAIRS) if theirs else 0
        ratio = weight * own / (theirs or 1) + (1 - weight) * ours / (control or 1)
        found.append(1 - ratio if control else None)
    return found
