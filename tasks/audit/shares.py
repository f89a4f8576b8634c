"""Shares of a stretch of traffic, and whether two of them differ by more than chance."""

from collections import Counter

import polars as pl

from switchgate.schemas.audit import Share
from switchgate.stats.bounds import lower, upper

# An audit makes dozens of comparisons every night, and a quiet one must raise nothing.
ERROR = 0.001
MAX_LISTED = 12


def tally(records: pl.DataFrame, column: str) -> Counter[str]:
    return Counter(dict(records.group_by(column).len().sort(column).iter_rows()))


def share(counts: Counter[str], id_: str) -> float | None:
    return counts[id_] / counts.total() if counts else None


def stands_apart(first: float, first_size: int, second: float, second_size: int) -> bool:
    """Whether the confidence intervals of two shares do not meet."""
    (low, low_size), (high, high_size) = sorted([(first, first_size), (second, second_size)])
    return upper(low, low_size, ERROR) < lower(high, high_size, ERROR)


def largest_shares(new: Counter[str], before: Counter[str], sample: Counter[str]) -> list[Share]:
    ids = {id_ for counts in (new, before) for id_, _ in counts.most_common(MAX_LISTED)}
    shares = [
        Share(
            id=id_, new=share(new, id_), before=share(before, id_), last_sample=share(sample, id_)
        )
        for id_ in sorted(ids)
    ]
    return sorted(shares, key=lambda one: -max(one.new or 0, one.before or 0))[:MAX_LISTED]
