"""The panel against the reviewers: their agreement, and findings for a person to act on."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

from switchgate.schemas.notice import Notice
from switchgate.schemas.policy import Policy, reaches
from switchgate.schemas.review import Agreement, NoReviews, Reviews
from switchgate.schemas.rows import Outcome
from switchgate.schemas.wording import counted, percent
from switchgate.stats.agreement import Comparison, agreement_of
from switchgate.store.runs import Run
from switchgate.tasks.governance.calibration.spot_checks import (
    OUTCOMES,
    SpotCheck,
    grouped,
    leniency,
    spot_checks,
    with_panel,
)

MIN_AGREEMENT = 0.80


def reviews_of(run: Run) -> Reviews | NoReviews:
    if not (checks := spot_checks(run)):
        return NoReviews()
    snapshot = run.snapshot()
    policy = snapshot.governance.policy if snapshot.governance else Policy()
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
        findings=[*_disagreement(overall), *leniency(checks, policy.max_leniency)],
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


def _among_reviewers(checks: Sequence[SpotCheck]) -> Iterator[Comparison]:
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
