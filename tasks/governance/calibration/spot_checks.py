"""Blind reviews beside the panel's outcomes, and where they show the panel to be lenient."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from switchgate.schemas.notice import Notice
from switchgate.schemas.policy import reaches
from switchgate.schemas.review import Review
from switchgate.schemas.rows import Draw, Outcome, Pair
from switchgate.schemas.wording import counted, percent
from switchgate.stats.agreement import Comparison, share_of
from switchgate.store.reviews import latest_reviews
from switchgate.store.runs import Run

OUTCOMES: tuple[Outcome, ...] = ("loss", "level", "win")


class SpotCheck(NamedTuple):
    review: Review
    pair: Pair
    category: str
    weight: float

    def against(self, outcome: str) -> Comparison:
        return Comparison(self.review.pair, outcome, self.review.outcome, self.weight)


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


def with_panel(checks: Iterable[SpotCheck]) -> list[Comparison]:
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
