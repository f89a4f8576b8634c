"""Each term of the contract against the evidence, and the verdict that they give together.

An unresolved pair counts against whichever verdict a bound could support: as a loss for a switch,
and not as one for a hold.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from switchgate.schemas.contract import Contract
from switchgate.schemas.decision import Gate, Gates, Verdict
from switchgate.stats.bounds import lower, upper, upper_difference
from switchgate.stats.savings import savings_interval
from switchgate.stats.tally import Rates, Tally


class ErrorRates(NamedTuple):
    switch: float
    hold: float


def error_rates(contract: Contract, candidates: int) -> ErrorRates:
    """Any candidate could switch wrongly, and any one gate could hold wrongly."""
    return ErrorRates(contract.alpha / candidates, contract.alpha / (len(contract.critical) + 2))


def contract_gates(contract: Contract, candidates: int, tallies: Sequence[Tally]) -> Gates:
    errors = error_rates(contract, candidates)
    rates = Rates.of(tallies)
    is_net = contract.measure == "net"
    return Gates(
        overall=(net_gate if is_net else gross_gate)(rates, contract.allowed_loss, errors),
        critical={
            tally.stratum: gross_gate(Rates.of([tally]), contract.allowed_critical_loss, errors)
            for tally in tallies
            if tally.critical
        },
        failures=_failures_gate(rates, contract.allowed_loss, errors) if is_net else None,
        savings=_savings_gate(tallies, contract.min_savings, errors),
    )


def verdict(gates: Gates) -> Verdict:
    statuses = {gate.status for gate in gates.every()}
    if "fail" in statuses:
        return "hold"
    return "inconclusive" if "uncertain" in statuses else "switch"


def gross_gate(rates: Rates, limit: float, errors: ErrorRates) -> Gate:
    least = lower(rates.loss, rates.size, errors.hold)
    most = upper(rates.loss + rates.unresolved, rates.size, errors.switch)
    return _loss_gate(rates.loss, least, most, limit)


def net_gate(rates: Rates, limit: float, errors: ErrorRates) -> Gate:
    least = -upper_difference(rates.win + rates.unresolved, rates.loss, rates.size, errors.hold)
    most = upper_difference(rates.loss + rates.unresolved, rates.win, rates.size, errors.switch)
    return _loss_gate(rates.loss - rates.win, least, most, limit)


def _failures_gate(rates: Rates, limit: float, errors: ErrorRates) -> Gate:
    least = lower(rates.failures, rates.size, errors.hold)
    most = upper(rates.failures, rates.size, errors.switch)
    return _loss_gate(rates.failures, least, most, limit)


def _loss_gate(estimate: float, least: float, most: float, limit: float) -> Gate:
    status = _status(fails=least > limit, passes=most <= limit)
    return Gate(estimate=estimate, lower=least, upper=most, limit=limit, status=status)


def _savings_gate(tallies: Sequence[Tally], limit: float | None, errors: ErrorRates) -> Gate | None:
    if limit is None:
        return None
    interval = savings_interval(tallies, *errors)
    if interval is None:
        return Gate(estimate=None, lower=None, upper=None, limit=limit, status="uncertain")
    estimate, least, most = interval
    status = _status(fails=most < limit, passes=least >= limit)
    return Gate(estimate=estimate, lower=least, upper=most, limit=limit, status=status)


def _status(*, fails: bool, passes: bool) -> Literal["pass", "fail", "uncertain"]:
    return "fail" if fails else "pass" if passes else "uncertain"
