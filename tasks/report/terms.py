"""The contract's terms as rows, worded once for the terminal and for every report."""

from collections.abc import Iterator
from typing import NamedTuple

from switchgate.schemas.decision import CandidateDecision, Gate
from switchgate.schemas.result import RunResult
from switchgate.schemas.wording import counted, dollars, percent

STATUS_WORDS = {"pass": "passed", "fail": "failed", "uncertain": "uncertain"}


class Term(NamedTuple):
    name: str
    gate: Gate
    # Whether the limit is one to stay under, as for a loss, or to reach.
    is_ceiling: bool = True

    @property
    def observed(self) -> str:
        return percent(self.gate.estimate)

    @property
    def bounds(self) -> str:
        return f"{percent(self.gate.lower)} to {percent(self.gate.upper)}"

    @property
    def limit(self) -> str:
        return f"{'at most' if self.is_ceiling else 'at least'} {percent(self.gate.limit)}"

    @property
    def status(self) -> str:
        return STATUS_WORDS[self.gate.status]


def terms_of(candidate: CandidateDecision) -> Iterator[Term]:
    gates = candidate.gates
    yield Term("Overall net loss" if gates.failures else "Overall loss", gates.overall)
    for category, gate in gates.critical.items():
        yield Term(f"Loss in {category} (critical)", gate)
    if gates.failures:
        yield Term("Failed or malformed answers", gates.failures)
    if gates.savings:
        yield Term("Savings", gates.savings, is_ceiling=False)


def coverage_sentence(result: RunResult) -> str:
    coverage = result.coverage
    return (
        f"This speaks for {percent(coverage.share)} of the logged traffic: the "
        f"{coverage.replayable:,} of {counted(coverage.records, 'record')} that are in scope "
        "and replayable."
    )


def pairs_sentence(candidate: CandidateDecision) -> str:
    pairs = candidate.pairs
    gross = f" (gross loss {percent(candidate.gross_loss)})" if candidate.gates.failures else ""
    return (
        f"{counted(pairs.total, 'pair')}: {pairs.loss} lost, {pairs.level} level, {pairs.win} won, "
        f"{pairs.unresolved} unresolved{gross}."
    )


def money_sentence(candidate: CandidateDecision) -> str | None:
    if not (cost := candidate.cost):
        return None
    saves = "Saves" if cost.monthly_savings_usd >= 0 else "Costs a further"
    estimated = " (estimated)" if cost.estimated else ""
    return f"{saves} {dollars(abs(cost.monthly_savings_usd))} a month{estimated}."


def repeat_sentence(candidate: CandidateDecision) -> str | None:
    if not candidate.earlier_runs:
        return None
    earlier = ", ".join(
        f"{run.run_id} ({run.verdict}, {run.sample_size} prompts)" for run in candidate.earlier_runs
    )
    return f"{'A repeat. ' if candidate.repeat else ''}Earlier Runs of this question: {earlier}."
