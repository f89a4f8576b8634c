"""A gate sets bounds against a limit: it passes, fails or stays uncertain.

These are the bounds of a fixed sample. An unresolved pair counts against whichever verdict a bound
could support: as a loss for a switch, and not as one for a hold.
"""

from collections.abc import Sequence
from typing import NamedTuple

from switchgate.schemas.contract import Contract
from switchgate.schemas.decision import Gate, Status
from switchgate.schemas.route import NamedRoute
from switchgate.stats.bounds import lower, upper, upper_difference
from switchgate.stats.savings import CostRatio, cost_ratio
from switchgate.stats.tally import Mark, Rates, Tally, rates_of, size_of

# In place of a category, for a gate that reads all of the traffic.
OVERALL = ""


class ErrorRates(NamedTuple):
    switch: float
    hold: float
    # The share of the true losses that the judges notice.
    recall: float = 1.0


class RateCriterion(NamedTuple):
    """A share of the pairs that must stay at or under its limit."""

    limit: float
    mark: Mark
    # Whether wins offset losses.
    is_net: bool = False
    category: str = OVERALL
    # Whether judges decide what counts, so that their recall applies.
    is_judged: bool = False

    def recall(self, errors: ErrorRates) -> float:
        return errors.recall if self.is_judged else 1.0

    def estimate(self, rates: Rates) -> float:
        return rates.loss - self.is_net * rates.win


class SavingsCriterion(NamedTuple):
    """The share of the control's cost that must be saved."""

    limit: float
    category: str = OVERALL
    # The part of that cost which the pairs stand for. The rest stays on the control.
    cost_share: float = 1.0


# What one gate asks. Either design can test it, and a plan can simulate it.
Criterion = RateCriterion | SavingsCriterion


def on_route(criterion: Criterion, route: NamedRoute | None) -> Criterion | None:
    """None for a critical category that stays on the control, which needs no gate."""
    if route and isinstance(criterion, SavingsCriterion):
        return criterion._replace(cost_share=route.cost_share)
    stays = route and criterion.category != OVERALL and not route.moves(criterion.category)
    return None if stays else criterion


def error_rates(contract: Contract, candidates: int, recall: float = 1.0) -> ErrorRates:
    """Any candidate could switch wrongly, and any one gate could hold wrongly."""
    alpha = contract.alpha
    return ErrorRates(alpha / candidates, alpha / (len(contract.critical) + 2), recall)


def fixed_gate(criterion: Criterion, tallies: Sequence[Tally], errors: ErrorRates) -> Gate:
    if isinstance(criterion, SavingsCriterion):
        return savings_gate(cost_ratio(tallies), criterion, errors)
    return rate_gate(criterion, rates_of(tallies, criterion.mark), size_of(tallies), errors)


def rate_gate(criterion: RateCriterion, rates: Rates, size: float, errors: ErrorRates) -> Gate:
    recall, against = criterion.recall(errors), min(1.0, rates.loss + rates.unresolved)
    missed = rates.judged * (1 / recall - 1)
    if criterion.is_net:
        least = -upper_difference(rates.win + rates.unresolved, rates.loss, size, errors.hold)
        most = upper_difference(against, rates.win, size, errors.switch, 1 / recall)
    else:
        least, most = lower(rates.loss, size, errors.hold), upper(against, size, errors.switch)
        most += (most - against) * (1 / recall - 1)
    most, limit = min(1.0, most + missed), criterion.limit
    status = status_of(fails=least > limit, passes=most <= limit)
    estimate = criterion.estimate(rates)
    return Gate(estimate=estimate, lower=least, upper=most, limit=limit, status=status)


def savings_gate(costs: CostRatio | None, criterion: SavingsCriterion, errors: ErrorRates) -> Gate:
    limit, share = criterion.limit, criterion.cost_share
    if costs is None:
        return Gate(estimate=None, lower=None, upper=None, limit=limit, status="uncertain")
    least = share * (1 - costs.ratio * costs.reach(errors.switch))
    most = share * (1 - costs.ratio / costs.reach(errors.hold))
    status = status_of(fails=most < limit, passes=least >= limit)
    saved = share * (1 - costs.ratio)
    return Gate(estimate=saved, lower=least, upper=most, limit=limit, status=status)


def status_of(*, fails: bool, passes: bool) -> Status:
    return "fail" if fails else "pass" if passes else "uncertain"
