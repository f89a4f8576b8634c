"""A gate sets bounds against a limit: it passes, fails or stays uncertain.

An unresolved pair counts against whichever verdict a bound could support: as a loss for a switch,
and not as one for a hold.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

from switchgate.schemas.contract import Contract
from switchgate.schemas.decision import Gate
from switchgate.stats.bounds import lower, upper, upper_difference
from switchgate.stats.savings import CostRatio
from switchgate.stats.tally import Rates


class ErrorRates(NamedTuple):
    switch: float
    hold: float


RateGate = Callable[[Rates, float, ErrorRates], Gate]


def error_rates(contract: Contract, candidates: int) -> ErrorRates:
    """Any candidate could switch wrongly, and any one gate could hold wrongly."""
    return ErrorRates(contract.alpha / candidates, contract.alpha / (len(contract.critical) + 2))


def gross_gate(rates: Rates, limit: float, errors: ErrorRates) -> Gate:
    least = lower(rates.loss, rates.size, errors.hold)
    most = upper(rates.loss + rates.unresolved, rates.size, errors.switch)
    return _loss_gate(rates.loss, least, most, limit)


def net_gate(rates: Rates, limit: float, errors: ErrorRates) -> Gate:
    least = -upper_difference(rates.win + rates.unresolved, rates.loss, rates.size, errors.hold)
    most = upper_difference(rates.loss + rates.unresolved, rates.win, rates.size, errors.switch)
    return _loss_gate(rates.loss - rates.win, least, most, limit)


def failures_gate(rates: Rates, limit: float, errors: ErrorRates) -> Gate:
    least = lower(rates.failures, rates.size, errors.hold)
    most = upper(rates.failures + rates.cut_off, rates.size, errors.switch)
    return _loss_gate(rates.failures, least, most, limit)


def savings_gate(costs: CostRatio | None, limit: float, errors: ErrorRates) -> Gate:
    if costs is None:
        return Gate(estimate=None, lower=None, upper=None, limit=limit, status="uncertain")
    least = 1 - costs.ratio * costs.reach(errors.switch)
    most = 1 - costs.ratio / costs.reach(errors.hold)
    status = _status(fails=most < limit, passes=least >= limit)
    return Gate(estimate=1 - costs.ratio, lower=least, upper=most, limit=limit, status=status)


def _loss_gate(estimate: float, least: float, most: float, limit: float) -> Gate:
    status = _status(fails=least > limit, passes=most <= limit)
    return Gate(estimate=estimate, lower=least, upper=most, limit=limit, status=status)


def _status(*, fails: bool, passes: bool) -> Literal["pass", "fail", "uncertain"]:
    return "fail" if fails else "pass" if passes else "uncertain"
