"""The chance of each verdict: simulated Runs of one design, put through the real gates."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from math import ceil, sqrt
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from switchgate.schemas.contract import Contract
from switchgate.schemas.decision import Gate
from switchgate.schemas.sample import Stratum
from switchgate.schemas.snapshot import Snapshot
from switchgate.stats.allocation import allocate, critical_reserve, effective_size
from switchgate.stats.savings import CostRatio
from switchgate.stats.tally import Rates
from switchgate.stats.verdict import (
    ErrorRates,
    error_rates,
    failures_gate,
    gross_gate,
    net_gate,
    savings_gate,
)

RUNS = 20_000
# For a search over many designs. A chance is then good to about a point.
SEARCH_RUNS = 4_000
WORTHWHILE_CHANCE = 0.8

Table = NDArray[np.float64]


class Truth(NamedTuple):
    """The assumed rates of a stratum, in the order of `Rates`. Failures are among the losses."""

    loss: float
    win: float = 0.0
    unresolved: float = 0.0
    failures: float = 0.0


class Chances(NamedTuple):
    switch: float
    hold: float


@dataclass(frozen=True)
class Design:
    """What decides a Run's chances, apart from the candidate."""

    contract: Contract
    candidates: int
    strata: Sequence[Stratum]

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        return cls(snapshot.contract, len(snapshot.candidates), snapshot.sample.strata)

    @property
    def size(self) -> int:
        return sum(stratum.size for stratum in self.strata)

    @property
    def effective_size(self) -> float:
        return effective_size((one.share, one.effective_size) for one in self.strata)

    @property
    def errors(self) -> ErrorRates:
        return error_rates(self.contract, self.candidates)

    @property
    def least_reserve(self) -> int:
        return critical_reserve(self.contract.allowed_critical_loss, self.errors.switch)

    @property
    def raised_reserves(self) -> dict[str, int]:
        """What critical_sample must say for the sampler to keep these reserves."""
        return {one.id: one.required for one in self.strata if one.required > self.least_reserve}

    def resized(self, size: int, critical_sample: Mapping[str, int]) -> Self:
        """As the sampler would spread this many prompts, given records enough."""
        critical = [one for one in self.strata if one.critical]
        wanted = {
            one.id: max(self.least_reserve, critical_sample.get(one.id, 0)) for one in critical
        }
        floors = {one.id: ceil(wanted[one.id] * one.conversation_factor) for one in critical}
        shares = {one.id: one.share for one in self.strata}
        sizes = allocate(size, shares, dict.fromkeys(shares, size), floors)
        strata = [
            one.model_copy(update={"size": sizes[one.id], "required": wanted.get(one.id, 0)})
            for one in self.strata
        ]
        return replace(self, strata=strata)

    def costs_at_size(self, seen: CostRatio, seen_in: "Design") -> CostRatio:
        """A ratio that another design measured, with the precision that this one would give."""
        narrowing = sqrt(seen_in.effective_size / self.effective_size)
        return CostRatio(seen.ratio, seen.standard_error * narrowing, self.size)


def chances(
    design: Design, truths: Mapping[str, Truth], costs: CostRatio | None = None, runs: int = RUNS
) -> Chances:
    """Without `costs`, of the loss gates alone. The same arguments give the same figures."""
    dice = np.random.default_rng(0)
    seen = {one.id: _seen_rates(one, truths[one.id], runs, dice) for one in design.strata}
    gates = list(_loss_statuses(design, seen))
    if costs and design.contract.min_savings is not None:
        gates.append(
            _savings_statuses(costs, design.contract.min_savings, design.errors, runs, dice)
        )
    statuses = np.array(gates)
    return Chances(
        switch=float((statuses == "pass").all(axis=0).mean()),
        hold=float((statuses == "fail").any(axis=0).mean()),
    )


def _seen_rates(stratum: Stratum, truth: Truth, runs: int, dice: np.random.Generator) -> Table:
    """A row for each Run. Turns of one conversation are taken to fall together."""
    pairs = max(1, round(stratum.effective_size))
    shares = [max(0.0, truth.loss - truth.failures), truth.win, truth.unresolved, truth.failures]
    # numpy gives the last outcome, a level pair, whatever the others leave.
    rates = dice.multinomial(pairs, [*shares, 0.0], runs)[:, :4] / pairs
    rates[:, 0] += rates[:, 3]
    return rates


def _loss_statuses(design: Design, seen: Mapping[str, Table]) -> Iterator[list[str]]:
    contract, errors = design.contract, design.errors

    def statuses(
        gate: Callable[[Rates, float, ErrorRates], Gate], rates: Table, size: float, limit: float
    ) -> list[str]:
        rows = np.column_stack([rates.round(4), np.full(len(rates), size)])
        return _statuses(lambda *row: gate(Rates(*row), limit, errors), rows)

    overall = np.sum([one.share * seen[one.id] for one in design.strata], axis=0)
    for gate in (net_gate, failures_gate) if contract.measure == "net" else (gross_gate,):
        yield statuses(gate, overall, design.effective_size, contract.allowed_loss)
    for one in design.strata:
        if one.critical:
            yield statuses(
                gross_gate, seen[one.id], one.effective_size, contract.allowed_critical_loss
            )


def _savings_statuses(
    costs: CostRatio, limit: float, errors: ErrorRates, runs: int, dice: np.random.Generator
) -> list[str]:
    ratios = costs.ratio * np.exp(costs.standard_error * dice.standard_normal((runs, 1)).round(2))
    return _statuses(lambda ratio: savings_gate(costs._replace(ratio=ratio), limit, errors), ratios)


def _statuses(gate: Callable[..., Gate], rows: Table) -> list[str]:
    """Most Runs see what another has seen, so each different row is worked out once."""
    status_of = cache(lambda *row: gate(*row).status)
    return [status_of(*row) for row in rows.tolist()]
