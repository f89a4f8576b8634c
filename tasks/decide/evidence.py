"""What describes a decision and makes none: the strength of its evidence, and the judges' lean."""

from statistics import fmean

from switchgate.schemas.decision import Evidence, Preference
from switchgate.schemas.rows import Pair
from switchgate.stats.strength import grade_evidence
from switchgate.stats.tally import Rates
from switchgate.tasks.decide.findings import Findings, last_replies


def evidence_of(findings: Findings) -> Evidence:
    alike = [pair.votes[0] == pair.votes[1] for pair in findings.pairs if pair.votes]
    return grade_evidence(
        effective_size=Rates.of(findings.tallies).size,
        calls_succeeded=fmean(_calls(findings) or [False]),
        determinate_pairs=fmean(pair.outcome != "unresolved" for pair in findings.pairs),
        first_judges_alike=fmean(alike) if alike else None,
        panel_check_caught=findings.check.caught if findings.check else None,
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
        findings.share_of(pair for pair in findings.pairs if _side(pair) == side)
        for side in (-1, 0, 1)
    )
    return Preference(control=control, candidate=candidate, neither=neither)


def _side(pair: Pair) -> int:
    """Below zero for the control. A loss leans its way even where no judge was asked."""
    lean = {"loss": -1, "win": 1}.get(pair.outcome, pair.lean)
    return (lean > 0) - (lean < 0)
