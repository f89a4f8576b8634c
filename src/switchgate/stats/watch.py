"""Two samples of live traffic: the new model's calls against the old one's, like with like.

Each side comes as an array by night, category and `COUNT`, `SUM` or `SQUARES` of one measure. The
old side's night 0 stands for the weeks before, and the new side's is empty.
"""

from math import hypot, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from switchgate.stats.bounds import lower, upper
from switchgate.stats.savings import CostRatio

Array = NDArray[np.float64]
COUNT, SUM, SQUARES = range(3)
FINDINGS = 3
# With less of a night's calls, the old model gets only stragglers, such as retries.
LEAST_OLD_SHARE = 0.05
FEWEST_PRICED = 30


class Harm(NamedTuple):
    """A difference of two rates or a ratio of two costs. More is worse."""

    estimate: float
    lower: float
    upper: float


class Strata(NamedTuple):
    """A row for each set of calls that are compared with each other."""

    new: Array
    old: Array
    category: NDArray[np.intp]


def look_error(alpha: float, look: int) -> float:
    """These add up to a finding's share of alpha, however many looks there are."""
    return alpha / FINDINGS / (look * (look + 1))


def both_serve(new: Array, old: Array) -> NDArray[np.bool_]:
    calls = new[..., COUNT] + old[..., COUNT]
    return (new[..., COUNT] > 0) & (old[..., COUNT] >= LEAST_OLD_SHARE * calls)


def matched(new: Array, old: Array) -> Strata:
    """A category's night in which both serve is one stratum, and all its other nights are one."""
    shared = both_serve(new, old)
    rest = np.where(shared[..., None], 0, new).sum(axis=0)
    known = (rest[:, COUNT] > 0) & (old[0, :, COUNT] > 0)
    return Strata(
        np.concatenate([new[shared], rest[known]]),
        np.concatenate([old[shared], old[0][known]]),
        np.concatenate([shared.nonzero()[1], known.nonzero()[0]]),
    )


def at_old_means(new: Array, old: Array) -> Array:
    """By night and category, the new side's sum had the old model served. NaN where unknown."""
    reference = np.where(both_serve(new, old)[..., None], old, old[0])
    counts = np.where(reference[..., COUNT] > 0, reference[..., COUNT], np.nan)
    return new[..., COUNT] * reference[..., SUM] / counts


def means(strata: Strata) -> tuple[float, float] | None:
    """The new side's and the old one's, both at the mix of categories that the new one served."""
    if not (calls := strata.new[:, COUNT].sum()):
        return None
    return strata.new[:, SUM].sum() / calls, _means(strata.old) @ strata.new[:, COUNT] / calls


def rise(strata: Strata, error: float, factor: float = 1.0) -> Harm | None:
    """The new rate less the old, for a measure from 0 to 1. `factor` is that of conversations.

    Strata have Mantel and Haenszel's weights. The two rates' exact bounds, at their effective
    sizes, are joined by the method of variance estimates recovery.
    """
    if not len(strata.new):
        return None
    weights = 1 / (1 / strata.new[:, COUNT] + 1 / strata.old[:, COUNT])
    weights /= weights.sum()
    sides = []
    for side in (strata.new, strata.old):
        rate = min(1.0, float(weights @ _means(side)))
        size = 1 / float(weights**2 @ (1 / side[:, COUNT])) / factor
        sides.append((rate, rate - lower(rate, size, error), upper(rate, size, error) - rate))
    (ours, our_below, our_above), (theirs, their_below, their_above) = sides
    gap = ours - theirs
    return Harm(gap, gap - hypot(our_below, their_above), gap + hypot(our_above, their_below))


def cost_rise(strata: Strata, error: float, factor: float = 1.0) -> Harm | None:
    """The new side's cost over what the old would have cost, with the savings gate's bounds."""
    new, old, _ = strata
    calls = int(min(new[:, COUNT].sum(), old[:, COUNT].sum()))
    ours, theirs = new[:, SUM].sum(), _means(old) @ new[:, COUNT]
    if calls < FEWEST_PRICED or not theirs:
        return None
    # Costs are skewed, so a thin side's own spread says little. Both sides lend theirs.
    spread = max(_relative_spread(side, strata) for side in (new, old))
    shares = _means(old) * new[:, COUNT] / theirs
    of_new = (new[:, SUM] ** 2 / new[:, COUNT]).sum() / ours**2 if ours else 0
    variance = spread * (of_new + shares**2 @ (1 / old[:, COUNT]))
    ratio = CostRatio(ours / theirs, sqrt(factor * variance), calls)
    reach = ratio.reach(error)
    return Harm(ratio.ratio, ratio.ratio / reach, ratio.ratio * reach)


def _means(side: Array) -> Array:
    return side[:, SUM] / side[:, COUNT]


def _relative_spread(side: Array, strata: Strata) -> float:
    """A call's variance over its squared mean within a category, weighed by the money in each."""
    count, total, squares = (np.bincount(strata.category, side[:, at]) for at in range(3))
    known = (count > 1) & (total > 0)
    if not known.any():
        return 0.0
    count, total, squares = count[known], total[known], squares[known]
    spreads = (squares * count / total**2 - 1).clip(0) * count / (count - 1)
    return float(np.average(spreads, weights=total**2 / count))
