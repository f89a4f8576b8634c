"""A Run's design, and simulated Runs of it, from which the chance of each verdict follows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from math import ceil, sqrt
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from switchgate.schemas.contract import Contract
from switchgate.schemas.route import NamedRoute
from switchgate.schemas.sample import Stratum
from switchgate.schemas.snapshot import Snapshot
from switchgate.stats.allocation import allocate, critical_reserve, effective_size
from switchgate.stats.betting import FIRST_LOOK, LOOK_EVERY, Bets, Flags, Table, errors_at_look
from switchgate.stats.gates import (
    OVERALL,
    Criterion,
    ErrorRates,
    RateCriterion,
    SavingsCriterion,
    error_rates,
    rate_gate,
)
from switchgate.stats.savings import CostRatio
from switchgate.stats.tally import LEVEL, Mark, Rates

RUNS = 20_000
# Each has up to so many looks, so there are fewer. A chance is then good to about a point.
SEQUENTIAL_RUNS = 2_000
MOST_LOOKS = 120
WORTHWHILE_CHANCE = 0.8
# By design. Past these, the few losses that slip through a sound panel raise the error rate.
LARGEST_SAFE_SIZE = {"fixed": 150, "sequential": 1_200}

# The rates that are taken to be true of a gate's traffic.
Truth = Callable[[RateCriterion], Rates]


class Chances(NamedTuple):
    switch: float
    hold: float
    # How many the gates read, on average.
    prompts: float


@dataclass(frozen=True)
class Design:
    """What decides a Run's chances, apart from the candidate."""

    contract: Contract
    candidates: int
    strata: Sequence[Stratum]
    recall: float = 1.0
    # That of the whole sample, whose conversations may span strata.
    conversation_factor: float = 1.0

    @classmethod
    def of(cls, snapshot: Snapshot, route: NamedRoute | None = None) -> Self:
        """For a route, with only the strata that it moves."""
        sample, recall = snapshot.sample, min(snapshot.judge_recall.values(), default=1.0)
        strata = sample.strata_of(route.name) if route else sample.strata
        return cls(snapshot.contract, snapshot.rivals, strata, recall, sample.conversation_factor)

    @property
    def size(self) -> int:
        return sum(stratum.size for stratum in self.strata)

    @property
    def effective_size(self) -> float:
        return effective_size(
            (one.share, min(one.effective_size, one.size / self.conversation_factor))
            for one in self.strata
        )

    @property
    def errors(self) -> ErrorRates:
        return error_rates(self.contract, self.candidates, self.recall)

    @property
    def least_reserve(self) -> int:
        allowed = self.contract.allowed_critical_loss * self.recall
        return critical_reserve(allowed, self.errors.switch)

    @property
    def raised_reserves(self) -> dict[str, int]:
        """What critical_sample must say for the sampler to keep these reserves."""
        return {one.id: one.required for one in self.strata if one.required > self.least_reserve}

    def stratum(self, id_: str) -> Stratum:
        return next(one for one in self.strata if one.id == id_)

    def best_case(self, criterion: RateCriterion) -> tuple[float, float]:
        """The most that a gate's pairs can be worth, and its upper bound if none counts against."""
        stratum = self.stratum(criterion.category) if criterion.category else None
        if self.contract.design == "fixed":
            size = (stratum or self).effective_size
            gate = rate_gate(criterion, LEVEL, size, self.errors) if size else None
            return size, gate.upper if gate and gate.upper is not None else 1.0
        pairs = min(self.size, stratum.available) if stratum else self.size
        factor = (stratum or self).conversation_factor
        _, most = Bets(criterion, self.errors, [LEVEL], np.array([pairs]), [factor]).bounds()
        return pairs / factor, float(most[0])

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


def chances(criteria: Sequence[Criterion], design: Design, truth: Truth) -> Chances:
    """From simulated Runs, put through the real gates. The same arguments give the same figures.

    Costs cannot be assumed, so savings are left out.
    """
    of_rates = [one for one in criteria if isinstance(one, RateCriterion)]
    if design.contract.design == "sequential":
        return SequentialRuns(design, truth, design.size).endings(of_rates).within(design.size)
    runs = FixedRuns(design, truth)
    statuses = np.array([runs.statuses(one) for one in of_rates])
    switch, hold = (statuses == "pass").all(0).mean(), (statuses == "fail").any(0).mean()
    return Chances(float(switch), float(hold), design.size)


def _counts(
    dice: np.random.Generator, pairs: object, truth: Rates, shape: tuple[int, ...]
) -> Table:
    """The last axis is laid out as `Rates`. numpy makes level whatever the others leave."""
    counts = dice.multinomial(np.asarray(pairs), [*truth[:3], 0.0], shape).astype(float)
    against = truth.loss + truth.unresolved
    counts[..., 3] = (counts[..., 0] + counts[..., 2]) * (truth.judged / against if against else 0)
    return counts


class FixedRuns:
    """Gates that count pairs in the same way see the same pairs."""

    def __init__(self, design: Design, truth: Truth) -> None:
        self._design, self._truth, self._dice = design, truth, np.random.default_rng(0)
        self._drawn: dict[tuple[Mark, str], Table] = {}

    def statuses(self, criterion: RateCriterion) -> list[str]:
        design, errors = self._design, self._design.errors
        if criterion.category == OVERALL:
            shares = [one.share * self._rates(criterion, one) for one in design.strata]
            rates, size = np.sum(shares, axis=0), design.effective_size
        else:
            stratum = design.stratum(criterion.category)
            rates, size = self._rates(criterion, stratum), stratum.effective_size
        # Most Runs see what another has seen, so each different row is worked out once.
        status_of = cache(lambda *row: rate_gate(criterion, Rates(*row), size, errors).status)
        return [status_of(*row) for row in rates.round(4).tolist()]

    def _rates(self, criterion: RateCriterion, stratum: Stratum) -> Table:
        """A row for each Run. Turns of one conversation are taken to fall together."""
        if (key := (criterion.mark, stratum.id)) not in self._drawn:
            pairs = max(1, round(stratum.effective_size))
            self._drawn[key] = _counts(self._dice, pairs, self._truth(criterion), (RUNS,)) / pairs
        return self._drawn[key]


class Endings(NamedTuple):
    """Of each simulated Run, were there no cap."""

    switches: Flags
    holds: Flags
    # The further prompts that it takes, which are endless where it has no end.
    prompts: Table
    # The pairs that its gates have read by then.
    by_category: dict[str, Table]

    def within(self, cap: int) -> Chances:
        ends = self.prompts <= cap
        switch, hold = (self.switches & ends).mean(), (self.holds & ends).mean()
        return Chances(float(switch), float(hold), float(np.minimum(self.prompts, cap).mean()))


@dataclass(frozen=True)
class SequentialRuns:
    """In each round, every gate that is still open reads the same number of further pairs."""

    design: Design
    truth: Truth
    # The most that any gate may go on to read.
    most: int
    # What savings are taken to be, and how closely so many pairs measure them.
    costs: CostRatio | None = None
    # For Runs that go on from an earlier one, by category: the pairs that have been read at the
    # true rates, and the records that there are.
    read: Mapping[str, int] = field(default_factory=dict)
    records: Mapping[str, int] = field(default_factory=dict)

    @cached_property
    def _dice(self) -> np.random.Generator:
        return np.random.default_rng(0)

    @cached_property
    def _further(self) -> NDArray[np.int64]:
        """How many more pairs an open gate has read after each round."""
        step = LOOK_EVERY * ceil(self.most / LOOK_EVERY / MOST_LOOKS)
        return np.unique([*range(FIRST_LOOK, self.most, step), self.most])

    def endings(self, criteria: Sequence[Criterion]) -> Endings:
        passed, failed, ruled_out = np.array([self._rounds(one) for one in criteria]).swapaxes(0, 1)
        settled = np.minimum(passed, failed)
        hold = np.where(failed <= passed, failed, np.inf).min(0)
        switch = np.where(passed < failed, passed, np.inf).max(0)
        stop = np.where(ruled_out < settled, ruled_out, np.inf).min(0)
        end = np.min([hold, switch, stop], axis=0)
        read = {}
        for id_ in {OVERALL, *(one.category for one in criteria)}:
            own = [one.category == id_ for one in criteria]
            read[id_] = self.read.get(id_, 0) + np.minimum(end, settled[own].max(0, initial=0))
        is_over = np.isfinite(end)
        before = self._prompts({id_: np.array(self.read.get(id_, 0.0)) for id_ in read})
        prompts = np.where(is_over, self._prompts(read) - before, np.inf)
        return Endings(is_over & (end == switch), is_over & (end == hold), prompts, read)

    def _prompts(self, read: Mapping[str, Table]) -> Table:
        """The overall gates come to some of a category's pairs, which are then bought once."""
        ended = {id_: np.nan_to_num(pairs, posinf=0) for id_, pairs in read.items()}
        overall = ended.pop(OVERALL)
        shares = {id_: self.design.stratum(id_).share for id_ in ended}
        return overall + sum(np.maximum(0, ended[id_] - shares[id_] * overall) for id_ in ended)

    def _rounds(self, criterion: Criterion) -> list[Table]:
        """After how many further pairs it passes, fails and rules a switch out, in each Run."""
        id_, errors = criterion.category, self.design.errors
        start = self.read.get(id_, 0)
        pairs = np.minimum(start + self._further, self.records.get(id_, start + self.most))
        if isinstance(criterion, SavingsCriterion):
            met = self._savings(criterion, pairs, start)
        else:
            truth = self.truth(criterion)
            # Where nothing ever counts, all Runs are alike.
            shape = SEQUENTIAL_RUNS if any(truth) else 1, len(pairs)
            added = _counts(self._dice, np.diff(pairs, prepend=start), truth, shape)
            counts = start * np.array(truth) + added.cumsum(1)
            owner = self.design if id_ == OVERALL else self.design.stratum(id_)
            bets = Bets(criterion, errors, counts, pairs, owner.conversation_factor)
            met = [bets.passes(criterion.limit), bets.fails(criterion.limit), bets.rules_out()]
        first = (np.where(one, pairs - start, np.inf).min(-1) for one in met)
        return [np.broadcast_to(one, SEQUENTIAL_RUNS) for one in first]

    def _savings(
        self, criterion: SavingsCriterion, pairs: NDArray[np.int64], start: int
    ) -> list[Flags]:
        """Each of its looks comes in the first round that reaches it."""
        met = np.zeros((3, SEQUENTIAL_RUNS, len(pairs)), bool)
        noise = self._dice.standard_normal(SEQUENTIAL_RUNS)
        for number in range(1, (int(pairs[-1]) // FIRST_LOOK).bit_length() + 1):
            if self.costs and (size := FIRST_LOOK * 2 ** (number - 1)) > start:
                error = self.costs.standard_error * sqrt(self.costs.pairs / size)
                costs = CostRatio(self.costs.ratio, error, size)
                errors = errors_at_look(self.design.errors, number)
                ratios, place = costs.ratio * np.exp(error * noise), pairs.searchsorted(size)
                least = criterion.cost_share * (1 - ratios * costs.reach(errors.switch))
                most = criterion.cost_share * (1 - ratios / costs.reach(errors.hold))
                met[:2, :, place] = least >= criterion.limit, most < criterion.limit
        return list(met)
