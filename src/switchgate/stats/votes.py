"""From judges' scores to a pair's outcome. A missing score is never a vote."""

from collections.abc import Sequence

from switchgate.schemas.decision import CHECK_MUST_CATCH
from switchgate.schemas.rows import Outcome, Vote

PANEL_SIZE = 3


def vote(scores: Sequence[int | None]) -> Vote:
    """A judge's vote from its scores in the two orders, from -2 (candidate worse) to 2."""
    if 0 in scores:
        return "level"
    known = [score for score in scores if score is not None]
    if len(known) < 2 or sorted(known) == [-2, 2]:
        return "unsure"
    if sum(known) <= -3:
        return "loss"
    return "win" if sum(known) >= 3 else "level"


def outcome(votes: Sequence[Vote]) -> Outcome:
    if votes.count("loss") >= 2:
        return "loss"
    if votes.count("win") >= 2:
        return "win"
    return "level" if votes.count("level") + votes.count("win") >= 2 else "unresolved"


def needs_second_order(first_score: int | None) -> bool:
    return first_score != 0


def needs_third_judge(first: Vote, second: Vote) -> bool:
    return first != second


def passes_check(caught: int) -> bool:
    """Without this check, a panel that always ties would pass every candidate."""
    return caught >= CHECK_MUST_CATCH
