"""The share of the control's cost that a candidate saves, and its bounds."""

from collections.abc import Sequence
from math import exp, sqrt

from scipy.special import stdtrit

from switchgate.stats.tally import Tally

# Costs are skewed, which makes a t interval too narrow. A fifth of the error rate offsets that.
SKEW_ALLOWANCE = 5


def mean_costs(tallies: Sequence[Tally]) -> tuple[float, float]:
    """The control's and the candidate's cost for an average call of the traffic."""
    costs = _weighted(tallies)
    return sum(control for control, _ in costs), sum(candidate for _, candidate in costs)


def savings_interval(
    tallies: Sequence[Tally], switch_error: float, hold_error: float
) -> tuple[float, float, float] | None:
    """The estimate, lower and upper bound; None where there is no control cost to compare with."""
    costs = _weighted(tallies)
    control, candidate = mean_costs(tallies)
    if control == 0 or len(costs) < 2:
        return None
    if candidate == 0:
        return 1.0, 1.0, 1.0
    ratio, count = candidate / control, len(costs)
    # The delta method's variance for the logarithm of a ratio of two sums.
    spread = sum((ours / candidate - theirs / control) ** 2 for theirs, ours in costs)
    factor = max(tally.conversation_factor for tally in tallies)
    standard_error = sqrt(factor * count / (count - 1) * spread)

    def reach(error: float) -> float:
        return exp(float(stdtrit(count - 1, 1 - error / SKEW_ALLOWANCE)) * standard_error)

    return 1 - ratio, 1 - ratio * reach(switch_error), 1 - ratio / reach(hold_error)


def _weighted(tallies: Sequence[Tally]) -> list[tuple[float, float]]:
    return [
        (control * tally.weight, candidate * tally.weight)
        for tally in tallies
        for control, candidate in tally.costs
    ]
