"""Tests that may be looked at again and again, for the sequential design.

A gate bets against its margin with every pair (Waudby-Smith and Ramdas, "Estimating means of
bounded random variables by betting"). At the margin the bets are fair, so by Ville's inequality the
wealth ever reaches 1 / error in at most that share of Runs.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from switchgate.schemas.decision import Bounds, Gate, PairCounts, Status
from switchgate.schemas.rows import PairFigures
from switchgate.stats.gates import (
    Criterion,
    ErrorRates,
    RateCriterion,
    SavingsCriterion,
    savings_gate,
    status_of,
)
from switchgate.stats.savings import cost_ratio
from switchgate.stats.tally import Rates, Tally

STAKES = np.array([0.03, 0.06, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9])
# A gate is looked at after so many pairs, and then after every so many more.
FIRST_LOOK, LOOK_EVERY = 30, 10
# Bounds lie on a grid of this many steps to one.
GRID = 1000
# A decision keeps the bounds of at most about so many looks, for its chart.
LOOKS_KEPT = 60

Table = NDArray[np.float64]
Flags = NDArray[np.bool_]


class Look(NamedTuple):
    """A moment at which gates are tested, on the first so many pairs that they read."""

    pairs: int
    conversation_factor: float = 1.0
    is_last: bool = False


class Bets:
    """One gate's bets at many looks at once. The last axis of `counts` is laid out as `Rates`."""

    def __init__(
        self,
        criterion: RateCriterion,
        errors: ErrorRates,
        counts: ArrayLike,
        pairs: ArrayLike,
        conversation_factor: ArrayLike,
    ) -> None:
        loss, win, unresolved, judged = np.moveaxis(np.asarray(counts, float), -1, 0)
        level, won = pairs - loss - win - unresolved, -float(criterion.is_net)
        self._errors, self._factor = errors, np.asarray(conversation_factor)
        self._limit, self._least, self._most = criterion.limit, won, 1 / criterion.recall(errors)
        # Each kind of pair with its score. What is unresolved counts against either verdict.
        self._for_switch = (
            np.stack([judged, loss + unresolved - judged, win, level], -1),
            np.array([self._most, 1, won, 0]),
        )
        self._for_hold = np.stack([loss, win + unresolved, level], -1), np.array([1, won, 0])
        self._is_inside: Flags = loss + won * win <= criterion.limit * np.asarray(pairs)

    def log_wealth_to_pass(self, margin: ArrayLike) -> Table:
        (counts, scores), at = self._for_switch, np.asarray(margin)[..., None]
        return _log_wealth(counts, (at - scores) / (self._most - at), self._factor)

    def log_wealth_to_fail(self, margin: ArrayLike) -> Table:
        return self._above(*self._for_hold, margin)

    def passes(self, margin: ArrayLike) -> Flags:
        return self.log_wealth_to_pass(margin) >= -log(self._errors.switch)

    def fails(self, margin: ArrayLike) -> Flags:
        return self.log_wealth_to_fail(margin) >= -log(self._errors.hold)

    def rules_out(self) -> Flags:
        """Whether no switch can come, though the confirmed losses give no sign of a hold."""
        is_past = self._above(*self._for_switch, self._limit) >= -log(self._errors.hold)
        return is_past & self._is_inside

    def bounds(self) -> tuple[Table, Table]:
        """At each look, the margins at which the tests would have been met by then."""
        inside = np.arange(self._least * GRID + 1, GRID) / GRID
        margins = np.unique([*inside, self._limit])
        looks = len(self._is_inside)
        least = _first_met(self.fails, margins[::-1], self._least, looks)
        most = _first_met(self.passes, margins, 1.0, looks)
        return np.maximum.accumulate(least), np.minimum.accumulate(most)

    def _above(self, counts: Table, scores: Table, margin: ArrayLike) -> Table:
        at = np.asarray(margin)[..., None]
        return _log_wealth(counts, (scores - at) / (at - self._least), self._factor)


def _log_wealth(counts: Table, gains: Table, conversation_factor: Table) -> Table:
    """Of the mean over the stakes, where each kind of pair pays its gain on what is staked."""
    growth = np.log1p(gains[..., None] * STAKES)
    logs = counts @ growth if growth.ndim == 2 else np.einsum("lk,lks->ls", counts, growth)
    top = logs.max(-1)
    wealth: Table = top + np.log(np.exp(logs - top[..., None]).mean(-1))
    return wealth / conversation_factor


def _first_met(
    is_met: Callable[[Table], Flags], margins: Table, if_none: float, looks: int
) -> Table:
    """By bisection, for all looks at once. A test met at one margin is met at all later ones."""
    low, high = np.zeros(looks, int), np.full(looks, len(margins))
    while (low < high).any():
        middle = np.minimum((low + high) // 2, len(margins) - 1)
        met = is_met(margins[middle])
        low, high = np.where(met, low, middle + 1), np.where(met, middle, high)
    return np.append(margins, if_none).take(high)


class RateTest:
    """It is given each look in turn. Once it has passed or failed, it stays so."""

    def __init__(self, criterion: RateCriterion, errors: ErrorRates) -> None:
        self.criterion, self._errors = criterion, errors
        self.status: Status = "uncertain"
        self.rules_out_a_switch = False
        self._marks: Counter[Rates] = Counter()
        self._looks: list[tuple[Rates, int, float]] = []

    @property
    def is_open(self) -> bool:
        return self.status == "uncertain"

    def look(self, figures: Sequence[PairFigures], look: Look) -> None:
        if not self.is_open or look.pairs == (read := self._marks.total()):
            return
        self._marks.update(map(self.criterion.mark, figures[read : look.pairs]))
        seen = Rates.total(self._marks.items()), look.pairs, look.conversation_factor
        self._looks.append(seen)
        bets, limit = Bets(self.criterion, self._errors, *seen), self.criterion.limit
        self.status = status_of(fails=bool(bets.fails(limit)), passes=bool(bets.passes(limit)))
        self.rules_out_a_switch = self.is_open and bool(bets.rules_out())

    def gate(self) -> Gate:
        criterion = self.criterion
        if not self._looks:
            floor = -float(criterion.is_net)
            return Gate(
                estimate=None, lower=floor, upper=1, limit=criterion.limit, status=self.status
            )
        counts, pairs, factors = zip(*self._looks, strict=True)
        least, most = Bets(criterion, self._errors, counts, np.array(pairs), factors).bounds()
        looks = [
            Bounds(pairs=n, lower=a, upper=b) for n, a, b in zip(pairs, least, most, strict=True)
        ]
        loss, win, unresolved, _ = map(round, counts[-1])
        level = pairs[-1] - loss - win - unresolved
        return Gate(
            estimate=criterion.estimate(counts[-1]) / pairs[-1],
            lower=least[-1],
            upper=most[-1],
            limit=criterion.limit,
            status=self.status,
            pairs=PairCounts(loss=loss, level=level, win=win, unresolved=unresolved),
            looks=[*looks[: -1 : 1 + len(looks) // LOOKS_KEPT], looks[-1]],
        )


class SavingsTest:
    """Costs have no largest value to bet on, so it shares the error rates among a few looks."""

    rules_out_a_switch = False

    def __init__(self, criterion: SavingsCriterion, errors: ErrorRates) -> None:
        self.criterion, self._errors = criterion, errors
        self._gate = savings_gate(None, criterion, errors)
        self._looks: list[Bounds] = []
        self.is_open = True

    @property
    def status(self) -> Status:
        return self._gate.status

    def look(self, figures: Sequence[PairFigures], look: Look) -> None:
        is_new = look.pairs > (self._looks[-1].pairs if self._looks else 0)
        if not (self.is_open and is_new and (look.is_last or is_savings_look(look.pairs))):
            return
        costs = cost_ratio([Tally("", 1, look.conversation_factor, figures[: look.pairs])])
        errors = errors_at_look(self._errors, len(self._looks) + 1)
        self._gate = gate = savings_gate(costs, self.criterion, errors)
        # Where the control costs nothing, more pairs would settle nothing.
        self.is_open = gate.status == "uncertain" and costs is not None
        if gate.lower is not None and gate.upper is not None:
            self._looks.append(Bounds(pairs=look.pairs, lower=gate.lower, upper=gate.upper))

    def gate(self) -> Gate:
        return self._gate.model_copy(update={"looks": self._looks})


SequentialTest = RateTest | SavingsTest


def sequential_test(criterion: Criterion, errors: ErrorRates) -> SequentialTest:
    if isinstance(criterion, SavingsCriterion):
        return SavingsTest(criterion, errors)
    return RateTest(criterion, errors)


def is_savings_look(pairs: int) -> bool:
    """After 30, 60, 120 and so on."""
    doublings, rest = divmod(pairs, FIRST_LOOK)
    return not rest and doublings.bit_count() == 1


def errors_at_look(errors: ErrorRates, number: int) -> ErrorRates:
    """These parts add up to the whole, however many looks there are."""
    parts = number * (number + 1)
    return ErrorRates(errors.switch / parts, errors.hold / parts)
