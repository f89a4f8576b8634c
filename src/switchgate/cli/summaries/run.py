"""A Run, and the list of Runs, in the terminal."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import RenderableType
from rich.padding import Padding

from switchgate.cli.summaries.plan import notices_summary
from switchgate.cli.terminal import line, table
from switchgate.schemas.decision import CandidateDecision
from switchgate.schemas.result import RunResult
from switchgate.schemas.route import Rung
from switchgate.schemas.wording import counted, dollars, first_few, moment
from switchgate.store.runs import Run
from switchgate.tasks.report import answers, sentences
from switchgate.terms.verdict import readings_of

VERDICT_STYLES = {"switch": "bold green", "hold": "bold red", "inconclusive": "bold yellow"}
STATUS_STYLES = {"pass": "green", "fail": "red", "uncertain": "yellow"}


def run_summary(result: RunResult) -> Iterator[RenderableType]:
    sample = f"{sentences.sample(result.sample)}, {result.control_mode} control"
    yield line(f"Run {result.run_id} of {result.monitor}", "bold") + line(f": {sample}")
    yield from (line(said, "italic") for said in sentences.disclaimers(result))
    for candidate in result.ranked:
        yield line()
        yield from _candidate(candidate, result)
    yield line()
    if result.ladder and result.ladder.rungs[1:]:
        yield from (*ladder_summary(result.ladder.rungs), line(result.ladder.next_step))
    if result.status == "completed":
        closing = (sentences.choice(result), sentences.coverage(result), sentences.reviews(result))
        yield from (line(said) for said in closing if said)
    else:
        yield from unfinished(
            result.status, result.pause_reason, result.run_id, result.text != "none"
        )
    yield from notices_summary(sentences.run_notices(result))
    yield line(sentences.spend(result.spend))
    if result.report:
        yield line(f"Report: {result.report}")


def runs_summary(
    results: Sequence[RunResult], searches: Sequence[Run], home: Path
) -> Iterator[RenderableType]:
    if not results:
        yield line(f"There is no Run in {home}. Start one with `switchgate run MONITOR`.")
    for result in results:
        started = moment(result.created_at)
        size = f"{sentences.sample(result.sample)}, {dollars(result.spend.usd)}"
        said = "; ".join([size, *_remarks(result)])
        yield line(result.run_id, "bold") + line(f"  {started}  {result.monitor}  {said}")
        yield from (_history_line(one, result) for one in result.ranked)
    if searches:
        ids = first_few([one.id for one in searches], 10)
        yield line(f"Searches, newest first: {ids}. `switchgate show ID` prints one.")


def ladder_summary(rungs: Sequence[Rung]) -> Iterator[RenderableType]:
    if rungs:
        headings, *rows = sentences.ladder_rows(rungs)
        yield from (table(headings, rows), line())


def _candidate(candidate: CandidateDecision, result: RunResult) -> Iterator[RenderableType]:
    verdict = line(sentences.verdict(candidate).upper(), VERDICT_STYLES[candidate.verdict])
    yield verdict + line(f"  {candidate.name}", "bold") + line(f" in place of {result.control}")
    if candidate.route:
        yield _indented(sentences.route(candidate))
    if candidate.verdict != "switch":
        yield _indented(*candidate.reasons)
    rows = [
        (
            one.name,
            one.observed,
            one.bounds,
            one.limit,
            line(one.status, STATUS_STYLES[one.gate.status]),
        )
        for one in readings_of(candidate)
    ]
    yield table(["Term", ">Observed", "Bounds", "Contract", ""], rows)
    if accuracies := answers.accuracies(candidate, result.control):
        yield _indented(accuracies)
    money = sentences.money(candidate) if candidate.verdict == "switch" else None
    yield _indented(sentences.evidence(candidate), money, sentences.recall(candidate))
    yield from notices_summary(sentences.candidate_notices(candidate))
    if signed := sentences.approvals(result, candidate.name):
        yield _indented(signed)
    yield _indented(f"Next: {candidate.next_step}")


def unfinished(
    status: str, reason: str | None, run_id: str, can_resume: bool = True
) -> Iterator[RenderableType]:
    if status == "running":
        yield line("It is still running, and has no verdict yet.")
        return
    yield line("Paused, with no verdict. ", "bold yellow") + line(reason)
    if can_resume:
        yield line(f"What it paid for is kept. To go on: `switchgate resume {run_id}`.")


def _remarks(result: RunResult) -> list[str]:
    keeps_answers = result.zero_retention and result.text == "all"
    remarks = {
        result.status: result.status != "completed",
        "simulated": result.simulated,
        f"extends {result.sample.extends}": bool(result.sample.extends),
        f"verifies {result.verifies}": bool(result.verifies),
        f"confirms search {result.ladder and result.ladder.search_id}": bool(result.ladder),
        f"on the benchmark {result.sample.benchmark}": bool(result.sample.benchmark),
        counted(result.reviews.count, "review"): result.reviews.count > 0,
        "purged": result.text == "none",
        "keeps its answers until it is completed or purged": keeps_answers,
    }
    return [remark for remark, applies in remarks.items() if applies]


def _history_line(candidate: CandidateDecision, result: RunResult) -> RenderableType:
    verdict = line(sentences.verdict(candidate), VERDICT_STYLES[candidate.verdict])
    # The overall loss and the savings always; another term only where it stood in the way.
    overall, *others = readings_of(candidate)
    shown = [overall, *(one for one in others if not one.is_ceiling or one.gate.status != "pass")]
    figures = " ".join(f"{term.name} {term.observed}." for term in shown)
    repeat = " (repeat)" if candidate.repeat else ""
    said = f"{repeat}. {figures} {sentences.approvals(result, candidate.name, with_notes=False)}"
    return line(f"  {candidate.name}: ") + verdict + line(said.rstrip())


def _indented(*said: str | None) -> RenderableType:
    return Padding(line(" ".join(filter(None, said))), (0, 0, 0, 2), expand=False)
