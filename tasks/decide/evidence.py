"""Measures the three parts of a decision's evidence strength."""

from collections import defaultdict
from statistics import fmean

from switchgate.schemas.decision import Evidence
from switchgate.stats.strength import grade_evidence
from switchgate.stats.tally import Rates
from switchgate.tasks.decide.findings import Findings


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
    read: dict[tuple[int, str, bool], bool] = defaultdict(bool)
    # A panel that failed its check made no other calls.
    for one in findings.check_judgments if findings.failed_check else findings.judgments:
        read[one.draw, one.judge, one.control_first] |= one.score is not None
    return [*(replay.ending != "failed" for replay in replays), *read.values()]
