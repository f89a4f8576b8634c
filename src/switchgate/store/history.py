"""Earlier answers to the same question. Asking until it says "switch" defeats the error rate."""

from collections.abc import Sequence

from switchgate.schemas.decision import EarlierRun
from switchgate.store.home import Home
from switchgate.store.runs import DECISION, list_runs


def earlier_runs(home: Home, monitor_name: str, question: str) -> list[EarlierRun]:
    """Newest first."""
    return [
        EarlierRun(run_id=run.id, verdict=candidate.verdict, sample_size=candidate.pairs.total)
        for run in list_runs(home, monitor_name)
        if DECISION in run.files()
        for candidate in run.decision().candidates
        if candidate.question == question
    ]


def is_repeat(earlier: Sequence[EarlierRun], sample_size: int) -> bool:
    """A larger sample after an inconclusive Run is the honest follow-up, and no repeat."""
    return any(
        run.verdict == "hold" or (run.verdict == "inconclusive" and run.sample_size >= sample_size)
        for run in earlier
    )
