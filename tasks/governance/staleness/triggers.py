"""When a benchmark is due for review: once a year, and at once on any of four triggers."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Literal

from switchgate.schemas.governance.act import Act
from switchgate.schemas.governance.benchmark import Alignment, AlignmentCheck, Version
from switchgate.schemas.governance.drift import DriftCheck
from switchgate.schemas.governance.staleness import BenchmarkReview, Change, Trigger
from switchgate.schemas.policy import Policy
from switchgate.schemas.wording import day
from switchgate.store.governance.benchmarks import find_version
from switchgate.store.governance.journal import Journal

CHANGES = {"model": "A change in the model's capabilities", "product": "A change of the product"}


def last_review(journal: Journal, name: str) -> BenchmarkReview | Version:
    """A new edition is a review's outcome. A top-up is not: it leaves the old examples unread."""
    editions = [one for one in journal.on(name, Version) if one.version == one.edition]
    reviews: list[BenchmarkReview | Version] = [*editions, *journal.on(name, BenchmarkReview)]
    return max(reviews, key=lambda act: act.number)


def review_due(review: Act, policy: Policy) -> datetime:
    return review.at + timedelta(days=policy.review_days)


def triggers_of(
    journal: Journal, name: str, gaps: Sequence[Alignment], policy: Policy, at: datetime
) -> Iterator[Trigger]:
    review = last_review(journal, name)
    since = journal.after(review)
    if at >= review_due(review, policy):
        yield Trigger(kind="age", reason=f"It was last reviewed on {day(review.at)}.")
    drifted = {one for check in since.on(name, DriftCheck) for one in check.found.drifted}
    if len(drifted) >= policy.review_dimensions:
        yield Trigger(kind="drift", reason=f"Labels drifted in {', '.join(sorted(drifted))}.")
    recorded = [gap for check in since.on(name, AlignmentCheck) for gap in check.gaps]
    if categories := sorted({gap.category for gap in (*gaps, *recorded)}):
        state = "has" if gaps else "had"
        yield Trigger(kind="alignment", reason=f"It {state} a gap in {', '.join(categories)}.")
    for kind, change in {one.of: one for one in since.of(Change)}.items():
        reason = f"{CHANGES[kind]} was recorded by {change.by} on {day(change.at)}."
        yield Trigger(kind=kind, reason=reason)


def record_review(journal: Journal, label: str, note: str, by: str) -> Journal:
    """It answers every trigger but a gap that is still open."""
    name = find_version(journal, label).benchmark
    return journal.add(BenchmarkReview(by=by, benchmark=name, note_file=journal.keep_note(note)))


def record_change(journal: Journal, of: Literal["model", "product"], note: str, by: str) -> Journal:
    return journal.add(Change(by=by, of=of, note_file=journal.keep_note(note)))
