"""From what a search expects to a ladder of ever wider routes. Only their confirmation decides."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from switchgate.schemas.route import RUNG, Route, Rung
from switchgate.schemas.sample import MIN_SAMPLE
from switchgate.stats.betting import Bets
from switchgate.stats.cells import Estimator, Expectation
from switchgate.stats.gates import RateCriterion
from switchgate.stats.tally import Rates

# What each rung's moved traffic is expected to lose, as a share of the margin.
LEVELS = (0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.95)
PLAINLY_SAFE = 0.45
# A stop at the first rung moves nothing, so it should pass on a small part of its records. Failing
# that, the ladder starts where the chance is best, as long as twice the records would be enough.
RECORDS_NEEDED = (0.3, 0.5, 0.7, 1.0, 1.4, 2.0)

# The categories that a route moves, each with its candidate.
Moved = Sequence[Expectation]


def build_ladder(
    by_candidate: Mapping[str, Sequence[Expectation]],
    estimator: Estimator,
    control: str,
    *,
    may_mix: bool,
) -> list[Rung]:
    """Where one panel cannot judge all candidates, it is that of the best one alone."""
    cells = [[one for one in own if not one.obstacle] for own in by_candidate.values()]
    choices = [[one for own in cells for one in own]] if may_mix else cells
    ladders = [_rungs(_best_of_each(own, estimator), estimator, control) for own in choices]
    return max(filter(None, ladders), key=_worth, default=[])


def _worth(rungs: Sequence[Rung]) -> float:
    return float(np.mean([rung.expected_savings or rung.share for rung in rungs]))


def _best_of_each(cells: Sequence[Expectation], estimator: Estimator) -> list[Expectation]:
    """For each category, the cheapest candidate that is plainly safe, or else the best bargain."""

    def merit(cell: Expectation) -> tuple[bool, float]:
        is_safe = _load([cell], estimator) <= PLAINLY_SAFE
        return is_safe, (cell.savings or 0) if is_safe else -_price(cell, 0, estimator)

    by_category = defaultdict(list)
    for cell in cells:
        by_category[cell.category].append(cell)
    return [max(own, key=merit) for own in by_category.values()]


def _price(cell: Expectation, level: float, estimator: Estimator) -> float:
    """Its loss beyond the level, for each dollar saved. Below zero, it makes room for others."""
    share = estimator.traffic[cell.category].share
    gain = _saved([cell], estimator) if (estimator.least_savings or 0) > 0 else share
    return share * (_load([cell], estimator) - level) / (gain or share)


def _widening(cells: Sequence[Expectation], estimator: Estimator) -> Iterator[Moved]:
    """At each level, all that the last one moved, and what else fits at the lowest price."""
    moved: list[Expectation] = []
    for level in LEVELS:
        taken = {one.category for one in moved}
        others = (one for one in cells if one.category not in taken)
        for cell in sorted(others, key=lambda one: _price(one, level, estimator)):
            if _load([*moved, cell], estimator) <= level:
                moved.append(cell)
        if len(moved) > len(taken):
            yield list(moved)


def _rungs(cells: Sequence[Expectation], estimator: Estimator, control: str) -> list[Rung]:
    routes = list(_widening(cells, estimator))
    starts = (
        at
        for times in RECORDS_NEEDED
        for at, moved in enumerate(routes)
        if _saves_enough(moved, estimator) and _passes_on(times, moved, estimator)
    )
    # A wider rung that falls short blocks nothing, and may be better than it is expected to be.
    routes = routes[next(starts, len(routes)) :]
    return [
        _rung(f"{RUNG}{at + 1}", moved, len(routes[at - 1]) if at else 0, estimator, control)
        for at, moved in enumerate(routes)
    ]


def _rung(name: str, moved: Moved, before: int, estimator: Estimator, control: str) -> Rung:
    """A category that the search has not seen stays on the control, unless all others move."""
    models = {cell.category: cell.candidate for cell in sorted(moved, key=lambda one: one.category)}
    is_whole = models.keys() == estimator.traffic.keys() and len({*models.values()}) == 1
    criterion = estimator.overall[0]
    return Rung(
        name=name,
        route=Route(default=moved[0].candidate)
        if is_whole
        else Route(default=control, categories=models),
        adds=[cell.category for cell in moved[before:]],
        share=min(1.0, sum(estimator.traffic[cell.category].share for cell in moved)),
        expected_loss=estimator.score(criterion, _rates(moved, criterion, estimator)),
        expected_savings=_saved(moved, estimator),
    )


def _rates(moved: Moved, criterion: RateCriterion, estimator: Estimator) -> Rates:
    shares = [estimator.traffic[cell.category].share for cell in moved]
    whole = sum(shares)
    return Rates.total(
        (cell.rates[criterion], share / whole) for cell, share in zip(moved, shares, strict=True)
    )


def _load(moved: Moved, estimator: Estimator) -> float:
    """How much of its margin the tightest overall gate is expected to take.

    Net loss can be below zero, which a gate that nothing counts against must not hide.
    """
    loss, *others = (
        estimator.score(one, _rates(moved, one, estimator)) / one.limit for one in estimator.overall
    )
    return max([loss, *filter(None, others)])


def _saved(moved: Moved, estimator: Estimator) -> float | None:
    """As a share of the control's whole cost."""
    if any(cell.savings is None for cell in moved):
        return None
    return sum((cell.savings or 0) * estimator.traffic[cell.category].cost_share for cell in moved)


def _saves_enough(moved: Moved, estimator: Estimator) -> bool:
    saved, least = _saved(moved, estimator), estimator.least_savings
    return least is None or (saved is not None and saved > least)


def _passes_on(times: float, moved: Moved, estimator: Estimator) -> bool:
    """Whether its overall gates pass at the expected rates, on so many times its records."""
    records = sum(estimator.traffic[cell.category].worth for cell in moved)
    pairs = times * records
    return min(records, pairs) >= MIN_SAMPLE and all(
        Bets(
            one, estimator.errors, pairs * np.array(_rates(moved, one, estimator)), pairs, 1
        ).passes(one.limit)
        for one in estimator.overall
    )
