"""Blind reviews beside the panel's outcomes: their agreement, and findings to act on."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from switchgate.schemas.notice import Notice
from switchgate.schemas.policy import reaches
from switchgate.schemas.review import Agreement, NoReviews, Review, Reviews
from switchgate.schemas.rows import Draw, Outcome, Pair
from switchgate.schemas.wording import counted, percent
from switchgate.stats.agreement import RatedPair, agreement_of, share_of
from switchgate.store.reviews import latest_reviews
from switchgate.store.runs import Run

OUTCOMES: tuple[Outcome, ...] = ("loss", "level", "win")
MIN_AGREEMENT = 0.80


class SpotCheck(NamedTuple):
    review: Review
    pair: Pair
    category: str
    weight: float

    def against(self, outcome: str) -> RatedPair:
        return RatedPair(self.review.pair, outcome, self.review.outcome, self.weight)


def reviewable_pairs(run: Run) -> list[Pair]:
    """Those that the panel decided. Identical answers would only flatter it."""
    return [one for one in run.rows(Pair) if one.basis == "judges" and one.outcome in OUTCOMES]


def spot_checks(run: Run) -> list[SpotCheck]:
    """The queue holds more than its share of losses, so each review stands for fewer pairs."""
    if not (reviews := [one for one in latest_reviews(run) if one.verdict != "skip"]):
        return []
    pairs = {(pair.draw, pair.candidate): pair for pair in reviewable_pairs(run)}
    categories = {draw.draw: draw.category for draw in run.rows(Draw)}
    reviewed = [(review, pairs[review.pair]) for review in reviews]
    judged = Counter(pair.outcome for pair in pairs.values())
    seen = Counter(pairs[one].outcome for one in {review.pair for review in reviews})
    return [
        SpotCheck(review, pair, categories[pair.draw], judged[pair.outcome] / seen[pair.outcome])
        for review, pair in reviewed
    ]


def with_panel(checks: Iterable[SpotCheck]) -> list[RatedPair]:
    return [one.against(one.pair.outcome) for one in checks]


def grouped(
    checks: Sequence[SpotCheck], key: Callable[[SpotCheck], str]
) -> dict[str, list[SpotCheck]]:
    return {
        name: [one for one in checks if key(one) == name] for name in sorted(set(map(key, checks)))
    }


def leniency(checks: Sequence[SpotCheck], most: float) -> Iterator[Notice]:
    """`most` is how much more of a category the panel may pass than the reviewers do."""
    for category, group in grouped(checks, lambda one: one.category).items():
        comparisons = with_panel(group)
        by_panel = share_of(comparisons, lambda one: one.first != "loss")
        by_reviewers = share_of(comparisons, lambda one: one.second != "loss")
        if not reaches(most, by_panel - by_reviewers):
            yield Notice(
                code="panel_too_lenient",
                message=f'In "{category}" the panel passes {percent(by_panel)} of the pairs '
                f"and the reviewers {percent(by_reviewers)}, going by "
                f"{counted(len(group), 'review')}. The judges may be missing a kind of failure.",
            )


def reviews_of(run: Run) -> Reviews | NoReviews:
    if not (checks := spot_checks(run)):
        return NoReviews()
    snapshot = run.snapshot()
    overall = agreement_of(with_panel(checks))
    among = list(_among_reviewers(checks))
    return Reviews(
        **overall.model_dump(),
        reviewers=sorted({one.review.reviewer for one in checks}),
        outcomes={outcome: _reviewed_as(checks, outcome) for outcome in OUTCOMES},
        by_candidate=_agreement_by(checks, lambda one: one.pair.candidate),
        by_category=_agreement_by(checks, lambda one: one.category),
        by_judge=_by_judge(checks, snapshot.panels),
        among_reviewers=agreement_of(among) if among else None,
        findings=[*_disagreement(overall), *leniency(checks, snapshot.policy.max_leniency)],
    )


def _agreement_by(
    checks: Sequence[SpotCheck], key: Callable[[SpotCheck], str]
) -> dict[str, Agreement]:
    return {name: agreement_of(with_panel(group)) for name, group in grouped(checks, key).items()}


def _reviewed_as(checks: Sequence[SpotCheck], panel: Outcome) -> dict[Outcome, int]:
    counts = Counter(one.review.outcome for one in checks if one.pair.outcome == panel)
    return {outcome: counts[outcome] for outcome in OUTCOMES}


def _by_judge(checks: Sequence[SpotCheck], panels: dict[str, list[str]]) -> dict[str, Agreement]:
    cast = defaultdict(list)
    for one in checks:
        # The third judge has no vote where the first two agreed.
        for judge, vote in zip(panels[one.pair.candidate], one.pair.votes, strict=False):
            if vote != "unsure":
                cast[judge].append(one.against(vote))
    return {judge: agreement_of(votes) for judge, votes in sorted(cast.items())}


def _among_reviewers(checks: Sequence[SpotCheck]) -> Iterator[RatedPair]:
    by_pair = defaultdict(list)
    for one in sorted(checks, key=lambda one: one.review.reviewer):
        by_pair[one.review.pair].append(one)
    for group in by_pair.values():
        for first, second in combinations(group, 2):
            yield second.against(first.review.outcome)


def _disagreement(overall: Agreement) -> Iterator[Notice]:
    if not reaches(overall.agreement, MIN_AGREEMENT):
        yield Notice(
            code="reviewers_disagree",
            message=f"The panel agreed with the reviewers only {percent(overall.agreement)} of "
            f"the time, over {counted(overall.count, 'review')}; {percent(MIN_AGREEMENT)} is "
            "expected. The verdict is unchanged: read the disputed pairs before acting on it.",
        )
