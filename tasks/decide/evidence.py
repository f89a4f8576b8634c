"""What describes a decision and makes none: the strength of its evidence, and the judges' lean."""

from math import fsum
from statistics import fmean
from typing import get_args

from switchgate.schemas.decision import Evidence, Preference, Strength
from switchgate.schemas.rows import Pair
from switchgate.stats.tally import size_of
from switchgate.stats.votes import passes_check
from switchgate.tasks.decide.findings import Findings, last_replies


def evidence_of(findings: Findings) -> Evidence:
    alike = [pair.votes[0] == pair.votes[1] for pair in findings.pairs if pair.votes]
    return grade_evidence(
        effective_size=size_of(findings.overall),
        calls_succeeded=fmean(_calls(findings) or [False]),
        determinate_pairs=fmean(unit.outcome != "unresolved" for unit in findings.units),
        first_judges_alike=fmean(alike) if alike else None,
        panel_check_caught=findings.check.caught if findings.check else None,
        has_unproven_kin=findings.snapshot.has_unproven_kin(findings.candidate),
    )


def _calls(findings: Findings) -> list[bool]:
    """Whether each call succeeded in the end. A judge's does once its reply can be read."""
    replays = list(findings.replays.values())
    if findings.snapshot.control_mode == "replayed":
        replays += findings.control_replays.values()
    # A panel that failed its check made no other calls.
    judged = last_replies(findings.check_judgments if findings.failed_check else findings.judgments)
    return [
        *(one.ending != "failed" for one in replays),
        *(one.score is not None for one in judged),
    ]


def preference_of(findings: Findings) -> Preference | None:
    if not any(pair.votes for pair in findings.pairs):
        return None
    control, neither, candidate = (
        min(1.0, fsum(findings.weight_of(pair) for pair in findings.pairs if _side(pair) == side))
        for side in (-1, 0, 1)
    )
    return Preference(control=control, candidate=candidate, neither=neither)


def _side(pair: Pair) -> int:
    """Below zero for the control. A loss leans its way even where no judge was asked."""
    lean = {"loss": -1, "win": 1}.get(pair.outcome, pair.lean)
    return (lean > 0) - (lean < 0)


def grade_evidence(
    *,
    effective_size: float,
    calls_succeeded: float,
    determinate_pairs: float,
    first_judges_alike: float | None,
    panel_check_caught: int | None,
    has_unproven_kin: bool = False,
) -> Evidence:
    sufficiency = _grade(effective_size, strong=100, moderate=50)
    cleanliness = _grade(calls_succeeded, strong=0.99, moderate=0.95)
    agreement = _grade(determinate_pairs, strong=0.98, moderate=0.95)
    if first_judges_alike is not None:
        agreement = _lowest(agreement, _grade(first_judges_alike, strong=0.80, moderate=0.65))
    if has_unproven_kin:
        # Judges of one maker can agree because they share their faults.
        agreement = _lowest(agreement, "moderate")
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
