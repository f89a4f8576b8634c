"""The share of the control's cost that a candidate saves, and its bounds."""

from collections.abc import Sequence
from math import exp, sqrt
from statistics import fmean
from typing import NamedTuple

from scipy.special import stdtrit

from switchgate.schemas.rows import PairFigures
from switchgate.stats.tally import Tally

# Costs are skewed, which makes a t interval too narrow. A fifth of the error rate offsets that.
SKEW_ALLOWANCE = 5


class CostRatio(NamedTuple):
    """The candidate's cost over the control's."""

    ratio: float
    # Of the ratio's logarithm.
    standard_error: float
    pairs: int

    def reach(self, error: float) -> float:
        """The factor between the ratio and either of its bounds."""
        return exp(float(stdtrit(self.pairs - 1, 1 - error / SKEW_ALLOWANCE)) * self.standard_error)


def mean_costs(tallies: Sequence[Tally]) -> tuple[float, float] | None:
    """The control's and the candidate's cost for an average pair. None where none is known."""
    costs = _weighted(tallies)
    return (sum(control for control, _ in costs), sum(ours for _, ours in costs)) if costs else None


def call_costs(tallies: Sequence[Tally]) -> tuple[float, float] | None:
    """The same for an average call, where the figures may be those of whole tasks."""
    priced = [
        (one.steps, tally.weight) for tally in tallies for one in tally.figures if _costs_of(one)
    ]
    if not (costs := mean_costs(tallies)):
        return None
    steps = fmean(*zip(*priced, strict=True))
    return costs[0] / steps, costs[1] / steps


def cost_ratio(tallies: Sequence[Tally]) -> CostRatio | None:
    """None where there is no control cost to compare with."""
    costs = _weighted(tallies)
    control, candidate = mean_costs(tallies) or (0, 0)
    count = len(costs)
    if control == 0 or count < 2:
        return None
    if candidate == 0:
        return CostRatio(0.0, 0.0, count)
    # The delta method's variance for the logarithm of a ratio of two sums.
    spread = sum((ours / candidate - theirs / control) ** 2 for theirs, ours in costs)
    factor = max(tally.conversation_factor for tally in tallies)
    return CostRatio(candidate / control, sqrt(factor * count / (count - 1) * spread), count)


def _weighted(tallies: Sequence[Tally]) -> list[tuple[float, float]]:
    return [
        (control * tally.weight, candidate * tally.weight)
        for tally in tallies
        for control, candidate in filter(None, map(_costs_of, tally.figures))
    ]


def _costs_of(pair: PairFigures) -> tuple[float, float] | None:
    """None where a side was not asked, or its price is unknown."""
    control, candidate = pair.control_usd, pair.candidate_usd
    if control is None or candidate is None:
        return None
    # Someone would still have to answer a prompt that failed: it saves nothing.
    return control, candidate if pair.candidate_answered else max(control, candidate)
