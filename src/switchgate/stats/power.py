"""A Run's design, and simulated Runs of it, from which the chance of each verdict follows."""

from collections.abc import Callable, Mapping, Sequence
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
from switchgate.stats.gates import ErrorRates, RateGate, error_rates, gross_gate, savings_gate
from switchgate.stats.savings import CostRatio
from switchgate.stats.tally import Rates

RUNS = 20_000
# For a search over many designs. A chance is then good to about a point.
SEARCH_RUNS = 4_000
WORTHWHILE_CHANCE = 0.8

Table = NDArray[np.float64]
# One gate's status in each simulated Run.
Statuses = list[str]


class Truth(NamedTuple):
    """The assumed rates of a stratum, in the order of `Rates`. Failures are among the losses."""

    loss: float
    win: float = 0.0
    unresolved: float = 0.0
    failures: float = 0.0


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

    def costs_at_size(self, seen: CostRatio, effective_size: float) -> CostRatio:
        """A ratio measured at another size, with the precision that this design would give."""
        narrowing = sqrt(effective_size / self.effective_size)
        return CostRatio(seen.ratio, seen.standard_error * narrowing, self.size)


class Simulation:
    """Seeded Runs of one design, which each term puts through its own gates."""

    def __init__(self, design: Design, truths: Mapping[str, Truth], runs: int) -> None:
        self.design, self._runs, self._dice = design, runs, np.random.default_rng(0)
        self._rates = {
            one.id: self._drawn(one.effective_size, truths[one.id]) for one in design.strata
        }

    def overall(self, gate: RateGate, limit: float) -> Statuses:
        rates = np.sum([one.share * self._rates[one.id] for one in self.design.strata], axis=0)
        return self._of_rates(gate, rates, self.design.effective_size, limit)

    def within(self, stratum: Stratum, gate: RateGate, limit: float) -> Statuses:
        return self._of_rates(gate, self._rates[stratum.id], stratum.effective_size, limit)

    def share(self, seen: Rates | None, limit: float) -> Statuses:
        """For a share that is bounded as a loss is, and has nothing to do with the losses."""
        truth = Truth(seen.loss, unresolved=seen.unresolved) if seen else Truth(0)
        size = self.design.effective_size
        return self._of_rates(gross_gate, self._drawn(size, truth), size, limit)

    def savings(self, costs: CostRatio, limit: float) -> Statuses:
        errors, noise = self.design.errors, self._dice.standard_normal((self._runs, 1)).round(2)
        ratios = costs.ratio * np.exp(costs.standard_error * noise)
        return _statuses(
            lambda ratio: savings_gate(costs._replace(ratio=ratio), limit, errors), ratios
        )

    def _drawn(self, effective_size: float, truth: Truth) -> Table:
        """A row of rates for each Run. Turns of one conversation are taken to fall together."""
        pairs = max(1, round(effective_size))
        shares = [
            max(0.0, truth.loss - truth.failures),
            truth.win,
            truth.unresolved,
            truth.failures,
        ]
        # numpy gives the last outcome, a level pair, whatever the others leave.
        rates = self._dice.multinomial(pairs, [*shares, 0.0], self._runs)[:, :4] / pairs
        rates[:, 0] += rates[:, 3]
        return rates

    def _of_rates(self, gate: RateGate, rates: Table, size: float, limit: float) -> Statuses:
        errors, rows = (
            self.design.errors,
            np.column_stack([rates.round(4), np.full(len(rates), size)]),
        )
        return _statuses(lambda *row: gate(Rates(*row), limit, errors), rows)


def _statuses(gate: Callable[..., Gate], rows: Table) -> Statuses:
    """Most Runs see what another has seen, so each different row is worked out once."""
    status_of = cache(lambda *row: gate(*row).status)
    return [status_of(*row) for row in rows.tolist()]
