"""A benchmark's scores by cycle: people's, and those of Runs on it."""

from collections.abc import Iterator

from switchgate.schemas.governance.benchmark import BenchmarkRun, RunScore, Scoring
from switchgate.store.governance.journal import Journal
from switchgate.store.runs import DECISION, Run


def cycle_scores(journal: Journal, name: str) -> list[Scoring]:
    """The latest of each version in each cycle, with the cycles in the order that they began."""
    scorings = journal.on(name, Scoring)
    cycles = list(dict.fromkeys(one.cycle for one in scorings))
    latest = {(one.cycle, one.version): one for one in scorings}
    return sorted(latest.values(), key=lambda one: (cycles.index(one.cycle), one.version))


def run_scores(journal: Journal, name: str) -> Iterator[RunScore]:
    for act in journal.on(name, BenchmarkRun):
        run = Run(journal.home, act.run_id)
        for candidate in run.decision().candidates if DECISION in run.files() else []:
            yield RunScore(
                run_id=run.id,
                cycle=act.cycle,
                version=act.version,
                candidate=candidate.name,
                loss=candidate.gross_loss,
                held=candidate.verdict == "hold",
                simulated=run.snapshot().simulated,
            )
