"""Blind reviews, and how often they agree with the panel. They enter no decision."""

from typing import Literal
from unicodedata import category, normalize

from switchgate.schemas.base import Shape
from switchgate.schemas.errors import InputError
from switchgate.schemas.notice import Notice
from switchgate.schemas.rows import Outcome
from switchgate.schemas.wording import UNPRINTABLE

Choice = Literal["A>>B", "A>B", "A=B", "B>A", "B>>A", "skip"]

MAX_NAME = 100
MAX_NOTE = 10_000


def reviewer_name(typed: str) -> str:
    """As it is shown. It may hold joiners, without which Persian and other names are misspelt."""
    name = " ".join(normalize("NFC", typed).split())
    seen = _visible(name)
    if not seen or len(name) > MAX_NAME or not seen.isprintable() or UNPRINTABLE.search(name):
        raise InputError(f"A reviewer's name must have 1 to {MAX_NAME} printable characters.")
    return name


def reviewer_id(typed: str) -> str:
    """So that "Ann " and "ann" are one reviewer."""
    return _visible(reviewer_name(typed)).casefold()


def _visible(name: str) -> str:
    return " ".join("".join(one for one in name if category(one) != "Cf").split())


class Review(Shape):
    """What one person said of one pair."""

    reviewer: str
    draw: int
    candidate: str
    control_first: bool
    verdict: Choice
    note: str = ""

    @property
    def reviewer_id(self) -> str:
        return reviewer_id(self.reviewer)

    @property
    def pair(self) -> tuple[int, str]:
        return self.draw, self.candidate

    @property
    def outcome(self) -> Outcome:
        """For the candidate. As with a judge, only a material difference is a loss or a win."""
        if self.verdict == "skip":
            return "unresolved"
        if ">>" not in self.verdict:
            return "level"
        return "loss" if self.verdict.startswith("A") == self.control_first else "win"


class Agreement(Shape):
    """Over `count` comparisons, weighted back to all the judged pairs, with a 95% interval."""

    count: int
    agreement: float
    lower: float
    upper: float
    # Null where both sides gave one and the same outcome throughout.
    kappa: float | None


class Reviews(Agreement):
    """The panel against each reviewer's latest word."""

    reviewers: list[str]
    # For each of the panel's outcomes, how many reviews gave each outcome.
    outcomes: dict[Outcome, dict[Outcome, int]]
    by_candidate: dict[str, Agreement]
    by_category: dict[str, Agreement]
    by_judge: dict[str, Agreement]
    # Null until two people have reviewed the same pair.
    among_reviewers: Agreement | None
    findings: list[Notice]


class NoReviews(Shape):
    count: Literal[0] = 0
    agreement: None = None


class Rate(Shape):
    """A share of agreement with its 95% interval, in which each item counts once."""

    rate: float
    lower: float
    upper: float
    items: int
