"""Shares of the new traffic, and when one counts as having moved from that of the nights before."""

from collections import Counter
from dataclasses import dataclass, replace
from statistics import median

import polars as pl

from switchgate.schemas.audit import Share
from switchgate.schemas.policy import reaches
from switchgate.schemas.wording import percent
from switchgate.stats.bounds import lower, upper
from switchgate.tasks.audit.stretches import Stretches

# An audit makes dozens of comparisons every night, and a quiet one must raise nothing.
ERROR = 0.001
MAX_LISTED = 12

# Fewer records than this are no basis for a share.
FEWEST = 30
NEWCOMER_RECORDS = 5
LEAST_MOVE = 0.10
# A share within this of one that an earlier night had is the traffic's own rhythm.
BEYOND_ANY_NIGHT = 0.05


def tally(records: pl.DataFrame, column: str) -> Counter[str]:
    return Counter(dict(records.group_by(column).len().sort(column).iter_rows()))


def _share(counts: Counter[str], id_: str) -> float | None:
    return counts[id_] / counts.total() if counts else None


def stands_apart(first: float, first_size: int, second: float, second_size: int) -> bool:
    """Whether the confidence intervals of two shares do not meet."""
    (low, low_size), (high, high_size) = sorted([(first, first_size), (second, second_size)])
    return upper(low, low_size, ERROR) < lower(high, high_size, ERROR)


def largest_shares(new: Counter[str], before: Counter[str], sample: Counter[str]) -> list[Share]:
    ids = {id_ for counts in (new, before) for id_, _ in counts.most_common(MAX_LISTED)}
    shares = [
        Share(
            id=id_,
            new=_share(new, id_),
            before=_share(before, id_),
            last_sample=_share(sample, id_),
        )
        for id_ in sorted(ids)
    ]
    return sorted(shares, key=lambda one: -max(one.new or 0, one.before or 0))[:MAX_LISTED]


@dataclass(frozen=True)
class Move:
    id: str
    records: int
    now: float
    before: float
    when: str = "before"

    def __str__(self) -> str:
        return f"{percent(self.now)} of the new traffic, against {percent(self.before)} {self.when}"

    def figures(self) -> dict[str, float]:
        return {"records": self.records, "share": self.now, "before": self.before}


def takers(stretches: Stretches, column: str, least_share: float) -> list[Move]:
    """Those that are new, have just taken traffic, as in a rollback, or have crept up."""
    sudden = shifts(Stretches(stretches.new, stretches.just_before()), column)
    moves = [replace(move, when="just before") for move in sudden] + shifts(stretches, column)
    moves += newcomers(stretches, column, least_share)
    return [*{move.id: move for move in moves if move.now > move.before}.values()]


def newcomers(stretches: Stretches, column: str, least_share: float) -> list[Move]:
    """A few early records, as at the start of a rollout, do not make one old."""
    new, before = tally(stretches.new, column), tally(stretches.before, column)
    sizes = new.total(), before.total()
    if sizes[1] < FEWEST:
        return []
    known = {id_ for night in _nights(stretches, column) for id_ in _notable(night, least_share)}
    moves = [_move(id_, new, before) for id_ in _notable(new, least_share) if id_ not in known]
    return [
        move
        for move in moves
        if not move.before or stands_apart(move.now, sizes[0], move.before, sizes[1])
    ]


def _notable(counts: Counter[str], least_share: float) -> list[str]:
    total = counts.total()
    return [
        id_
        for id_, count in counts.most_common()
        if count >= NEWCOMER_RECORDS and reaches(count / total, least_share)
    ]


def _nights(stretches: Stretches, column: str) -> list[Counter[str]]:
    return [tally(night, column) for night in stretches.before.partition_by("night")]


def _move(id_: str, new: Counter[str], before: Counter[str]) -> Move:
    return Move(id_, new[id_], new[id_] / new.total(), before[id_] / before.total())


def shifts(stretches: Stretches, column: str) -> list[Move]:
    """The largest first."""
    new, before = tally(stretches.new, column), tally(stretches.before, column)
    sizes = new.total(), before.total()
    if min(sizes) < FEWEST:
        return []
    nights = _nights(stretches, column)
    moves = [_move(id_, new, before) for id_ in new | before]
    found = [
        move
        for move in moves
        if reaches(abs(move.now - move.before), LEAST_MOVE)
        and stands_apart(move.now, sizes[0], move.before, sizes[1])
        and _is_unusual(move.now, [n[move.id] / n.total() for n in nights if n.total() >= FEWEST])
    ]
    return sorted(found, key=lambda move: (-abs(move.now - move.before), move.id))


def _is_unusual(share: float, earlier: list[float]) -> bool:
    """The median keeps one odd night from making the usual ones after it look odd."""
    if not earlier:
        return True
    is_familiar = min(earlier) - BEYOND_ANY_NIGHT < share < max(earlier) + BEYOND_ANY_NIGHT
    return not is_familiar and reaches(abs(share - median(earlier)), LEAST_MOVE)


def drop(new: pl.DataFrame, before: pl.DataFrame, holds: pl.Expr) -> Move | None:
    if not new.height or before.height < FEWEST:
        return None
    now, usual = (records.select(holds.mean()).item() for records in (new, before))
    if reaches(usual - now, LEAST_MOVE) and stands_apart(now, new.height, usual, before.height):
        return Move("", new.height, now, usual)
    return None
