"""Evidence strength: three things graded apart. It describes a Run and never changes a verdict."""

from typing import get_args

from switchgate.schemas.decision import Evidence, Strength
from switchgate.stats.votes import passes_check


def grade_evidence(
    *,
    effective_size: float,
    calls_succeeded: float,
    determinate_pairs: float,
    first_judges_alike: float | None,
    panel_check_caught: int | None,
) -> Evidence:
    sufficiency = _grade(effective_size, strong=100, moderate=50)
    cleanliness = _grade(calls_succeeded, strong=0.99, moderate=0.95)
    agreement = _grade(determinate_pairs, strong=0.98, moderate=0.95)
    if first_judges_alike is not None:
        agreement = _lowest(agreement, _grade(first_judges_alike, strong=0.80, moderate=0.65))
    if panel_check_caught is not None and not passes_check(panel_check_caught):
        agreement = "weak"
    return Evidence(
        strength=_lowest(sufficiency, cleanliness, agreement),
        sufficiency=sufficiency,
        cleanliness=cleanliness,
        agreement=agreement,
        effective_size=effective_size,
        calls_succeeded=calls_succeeded,
        determinate_pairs=determinate_pairs,
        first_judges_alike=first_judges_alike,
        panel_check_caught=panel_check_caught,
    )


def _grade(value: float, *, strong: float, moderate: float) -> Strength:
    # A size worked out from shares can fall a rounding error short of a threshold that it meets.
    value = round(value, 9)
    return "strong" if value >= strong else "moderate" if value >= moderate else "weak"


def _lowest(*grades: Strength) -> Strength:
    return min(grades, key=get_args(Strength).index)
