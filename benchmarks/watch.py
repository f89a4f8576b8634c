"""How often the watch raises a finding over 60 nights. Run it as `python -m benchmarks.watch`.

It draws each night's calls and gives their sums to the watch's own bounds.
"""

from dataclasses import dataclass

import numpy as np

from switchgate.stats.watch import cost_rise, look_error, matched, rise
from switchgate.tasks.audit.watch import ERROR_MARGIN, FEEDBACK_MARGIN, RECENT, RECENT_LEEWAY

NIGHTS, NIGHTS_BEFORE, ALPHA = 60, 28, 0.05
# By category: its share, a call's mean cost, and its rates of dislikes and of errors.
MIX, COST = np.array([0.5, 0.3, 0.15, 0.05]), np.array([1.0, 2.0, 4.0, 10.0])
DISLIKED, ERRORS = np.array([0.04, 0.08, 0.15, 0.27]), np.array([0.005, 0.01, 0.02, 0.03])
RATED, COST_SPREAD, COST_LIMIT = 0.2, 1.2, 0.55


@dataclass(frozen=True)
class Rollout:
    calls: int = 400
    # The first nights move a tenth, and the rest everything.
    canary_nights: int = 14
    moved: tuple[int, ...] = (1, 1, 1, 1)
    cost_ratio: float = 0.1
    more_disliked: float = 0.0
    more_errors: float = 0.0
    # The spread of a factor on each night's rates and costs, which both models share.
    drift: float = 0.0


AT_LIMITS = {
    "cost_ratio": COST_LIMIT,
    "more_disliked": FEEDBACK_MARGIN,
    "more_errors": ERROR_MARGIN,
}
ROLLOUTS = {
    "Sound, a tenth for 14 nights and then all": Rollout(),
    "Sound, all at once": Rollout(canary_nights=0),
    "Sound, the two easy categories only": Rollout(moved=(1, 1, 0, 0)),
    "Sound, 4,000 calls a night that drift by 20%": Rollout(calls=4000, drift=0.2),
    "Exactly at all three limits": Rollout(**AT_LIMITS),
    "The same, with a tenth throughout": Rollout(canary_nights=NIGHTS, **AT_LIMITS),
    "Cost 0.8 of the old, against a limit of 0.55": Rollout(canary_nights=0, cost_ratio=0.8),
    "Dislikes up by 10 points": Rollout(canary_nights=0, more_disliked=0.1),
    "Errors up by 3 points": Rollout(canary_nights=0, more_errors=0.03),
}


def first_finding(rollout, dice):
    """The night of one Monitor's first finding, or None."""
    nights = NIGHTS_BEFORE + NIGHTS
    shares = np.r_[[0] * NIGHTS_BEFORE, [0.1] * rollout.canary_nights, [1] * NIGHTS][:nights]
    calls = dice.poisson(rollout.calls * MIX, (nights, len(MIX)))
    new = dice.binomial(calls, np.outer(shares, rollout.moved))
    old, drift = calls - new, dice.lognormal(0, rollout.drift, (nights, 1))

    def rates(counts, rate):
        events = dice.binomial(counts, rate)
        return np.stack([counts, events, events], axis=-1)

    def costs(counts, mean):
        cells = np.repeat(np.arange(counts.size), counts.ravel())
        usd = dice.lognormal(0, COST_SPREAD, cells.size) * mean.ravel()[cells]
        sums = [np.bincount(cells, usd**power, counts.size) for power in range(3)]
        return np.stack(sums, axis=-1).reshape(*counts.shape, 3)

    rated = [dice.binomial(side, RATED) for side in (new, old)]
    cost, disliked, errors = COST * drift, DISLIKED * drift, ERRORS * drift
    checks = [
        (cost_rise, COST_LIMIT, costs(new, cost * rollout.cost_ratio), costs(old, cost)),
        (
            rise,
            FEEDBACK_MARGIN,
            rates(rated[0], disliked + rollout.more_disliked),
            rates(rated[1], disliked),
        ),
        (rise, ERROR_MARGIN, rates(new, errors + rollout.more_errors), rates(old, errors)),
    ]
    checks = [(bounds, limit, *map(_as_watched, sides)) for bounds, limit, *sides in checks]
    for night in range(1, NIGHTS + 1):
        every = [*range(night + 1)]
        windows = [every, [0, *every[-RECENT.days :]]] if night > RECENT.days else [every]
        for bounds, limit, ours, theirs in checks:
            for rows in windows:
                error = look_error(ALPHA, night) / len(windows)
                harm = bounds(matched(ours[rows], theirs[rows]), error)
                leeway = RECENT_LEEWAY if bounds is rise and rows is not every else 1
                if harm and harm.lower > limit * leeway:
                    return night
    return None


def _as_watched(sums):
    return np.concatenate(
        [sums[:NIGHTS_BEFORE].sum(0, keepdims=True), sums[NIGHTS_BEFORE:]], dtype=float
    )


def raised(rollout, monitors):
    """The nights of the first findings, for the Monitors that had one."""
    dice = np.random.default_rng(7)
    return [night for _ in range(monitors) if (night := first_finding(rollout, dice))]


if __name__ == "__main__":
    for name, rollout in ROLLOUTS.items():
        nights = raised(rollout, 500)
        print(f"| {name} | {len(nights) / 500:.1%} | {np.median(nights) if nights else ''} |")
