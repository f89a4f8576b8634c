"""An approved switch as one audit saw it in production. It holds figures and names."""

from datetime import date, datetime
from typing import Literal

from switchgate.schemas.base import Shape

WatchCode = Literal["savings_shortfall", "feedback_worse", "errors_up"]
VERIFY_HELD = "verify_held"
# The blocking findings, in words.
IN_PRODUCTION = {
    "savings_shortfall": "it saves less than was promised",
    "feedback_worse": "users like its answers less",
    "errors_up": "more of its requests fail",
    VERIFY_HELD: "it has since failed the same test",
}


class Sides(Shape):
    """One figure for each model, at the mix of categories that the new one served."""

    new: float
    old: float


class Check(Shape):
    """One blocking finding's test, which each audit takes over from the one before."""

    # The nights on which there was something new to look at, and the calls that it last read.
    looks: int = 0
    calls: int = 0
    # It counts only later calls: those since the trouble began, or since it was last over.
    since: datetime | None = None
    # The new model's cost over the old one's, or the rise of a rate. Null until it can be measured.
    estimate: float | None = None
    lower: float | None = None
    upper: float | None = None
    limit: float
    # While the finding stands: when it was raised, and the time of the newest call then.
    raised_at: datetime | None = None
    raised_on: datetime | None = None
    acknowledged_by: str | None = None


class WatchedNight(Shape):
    day: date
    # The new model's, and their share of the calls in scope.
    calls: int
    share_moved: float
    # Null where the calls of one side have no price or no token counts.
    saving: float | None
    saved_usd: float | None
    promised_usd: float | None


class WatchedCategory(Shape):
    id: str
    calls: int
    share_moved: float
    usd: Sides | None
    unanswered: Sides | None
    feedback: Sides | None


class Watch(Shape):
    run_id: str
    candidate: str
    # What the candidate is called in a sentence.
    title: str
    control: str
    # The approval's number.
    approval: int
    approved_by: str
    approved_at: datetime
    calls: int
    # Since the approval. Each night has its own.
    share_moved: float
    is_moved_back: bool
    # Of the new model's calls, those with old ones from the same night and category to compare.
    same_nights: float
    # Of the last two days' calls, those with no old ones to compare, as after `retain` erased them.
    without_baseline: float = 0.0
    # Where a failed call does not say whose it was, both models' failures count as the new one's.
    failures_pooled: bool = False
    # Where the logs cannot tell the two apart, every call after the approval counts as new.
    told_by_time: bool
    # Shares of what the moved calls would have cost on the old model.
    promised_saving: float | None
    saving: float | None
    saved_usd: float | None
    promised_usd: float | None
    # By measure: usd, errors, empty, cut, feedback, median_ms and p95_ms, where each is logged.
    measures: dict[str, Sides]
    ratings: int
    # Whether every rating is the same good one, so that none can show a change.
    only_likes: bool = False
    nights: list[WatchedNight]
    categories: list[WatchedCategory]
    checks: dict[WatchCode, Check]
    # The id and verdict of the newest verification that was not inconclusive.
    verified: tuple[str, str] | None = None
