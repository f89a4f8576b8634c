"""From judges' scores to a pair's outcome. A missing score is never a vote."""

from collections.abc import Sequence
from typing import Final

from switchgate.schemas.decision import CHECK_MUST_CATCH
from switchgate.schemas.rows import Outcome, Vote

PANEL_SIZE = 3
# That of new Runs. Rule 1 has no disputed pairs, and stops asking once `outcome` is certain.
VOTE_RULE: Final = 2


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


def is_plainly_level(first_scores: Sequence[int | None]) -> bool:
    """Whether the judges' first scores spare them the other order."""
    return all(score is not None and abs(score) < 2 for score in first_scores)


def panel_outcome(scores: Sequence[Sequence[int | None]]) -> tuple[Outcome, bool]:
    """From each judge's scores, in the order asked: the outcome, and whether it is disputed.

    A loss takes two judges in both orders, which misses half of the losses when each call notices
    70% of them. So two scores of -2 keep a pair from counting in the candidate's favour.
    """
    if is_plainly_level([own[0] for own in scores]):
        return "level", False
    found = outcome([vote(own) for own in scores])
    is_disputed = found != "loss" and sum(own.count(-2) for own in scores) >= 2
    return "unresolved" if is_disputed else found, is_disputed


def passes_check(caught: int) -> bool:
    """Without this check, a panel that always ties would pass every candidate."""
    return caught >= CHECK_MUST_CATCH
