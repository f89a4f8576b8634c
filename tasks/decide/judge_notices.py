"""Notices on the judges: those that did not vote, and those whose habits show in their votes."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from scipy.special import bdtrc

from switchgate.schemas.notice import Notice
from switchgate.schemas.wording import by_cause, counted
from switchgate.tasks.decide.findings import Findings

# A habit is named when it accounts for this share of the cases, and chance hardly could.
POSITION_SHARE = 0.25
LENGTH_SHARE = 0.8
BY_CHANCE = 0.005
# How much longer an answer must be to count as the longer one.
LONGER = 1.2
# A judge that seldom prefers either answer moves no verdict by which one it picks.
OFTEN = 1 / 3

# A judge's scores for the candidate, by draw and by whether the control came first.
Scores = dict[int, dict[bool, int]]


def judge_notices(findings: Findings) -> Iterator[Notice]:
    for judge in findings.snapshot.judges_of(findings.candidate):
        scores: Scores = defaultdict(dict)
        for one in findings.judgments:
            if one.judge == judge and one.score is not None:
                scores[one.draw][one.control_first] = one.score
        yield from _no_verdict(judge, scores, findings)
        yield from _position_bias(judge, scores)
        yield from _length_bias(judge, scores, findings)


def _no_verdict(judge: str, scores: Scores, findings: Findings) -> Iterator[Notice]:
    faults = {
        one.draw: one.fault or ""
        for one in findings.judgments
        if one.judge == judge and one.control_first not in scores.get(one.draw, {})
    }
    if faults:
        yield Notice(
            code="judge_faults",
            message=f"{judge} gave no verdict on {counted(len(faults), 'pair')} in one order or "
            f"both ({by_cause(Counter(faults.values()))}). A missing verdict is never a vote.",
        )


def _position_bias(judge: str, scores: Scores) -> Iterator[Notice]:
    """The order is drawn by lot, so even a pair that was shown once has an even chance of each."""
    picks = [
        [1 if (score < 0) == control_first else -1 for control_first, score in one.items() if score]
        for one in scores.values()
    ]
    leans = [sum(own) for own in picks if own]
    first, second = sum(lean > 0 for lean in leans), sum(lean < 0 for lean in leans)
    most, place = max((first, "first"), (second, "second"))
    if abs(first - second) >= POSITION_SHARE * len(leans) and _is_no_accident(most, first + second):
        yield Notice(
            code="position_bias",
            message=f"{judge} picked whichever answer came {place} in {most} of the {len(leans)} "
            "pairs where it had a preference. Such picks are never a loss vote, so they can hide "
            "losses.",
        )


def _length_bias(judge: str, scores: Scores, findings: Findings) -> Iterator[Notice]:
    picks = [
        (sum(one.values()) > 0) == is_longer
        for draw, one in scores.items()
        if sum(one.values()) and (is_longer := _candidate_is_longer(findings, draw)) is not None
    ]
    most, kind = max((sum(picks), "longer"), (len(picks) - sum(picks), "shorter"))
    is_habit = most >= LENGTH_SHARE * len(picks) and most >= OFTEN * len(scores)
    if is_habit and _is_no_accident(most, len(picks)):
        yield Notice(
            code="length_bias",
            message=f"{judge} preferred the {kind} answer in {most} of the {len(picks)} pairs "
            "where it had a preference and the lengths differed. Read a few, to see whether those "
            f"answers are better or only {kind}.",
        )


def _candidate_is_longer(findings: Findings, draw: int) -> bool | None:
    """None where the two are about as long."""
    ours, control = findings.replays[draw].answer_bytes, findings.control_replays[draw].answer_bytes
    return ours > control if max(ours, control) > LONGER * min(ours, control) else None


def _is_no_accident(most: int, cases: int) -> bool:
    """A sign test: whether a fair coin would hardly fall one way so often."""
    return most > 0 and float(bdtrc(most - 1, cases, 0.5)) < BY_CHANCE
