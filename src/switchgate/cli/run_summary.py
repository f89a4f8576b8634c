"""A Run, and the list of Runs, in the terminal."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.padding import Padding

from switchgate.cli.plan_summary import notices_summary
from switchgate.cli.terminal import line, table
from switchgate.schemas.decision import CandidateDecision
from switchgate.schemas.result import RunResult
from switchgate.schemas.wording import counted, dollars
from switchgate.tasks.report import terms

VERDICT_STYLES = {"switch": "bold green", "hold": "bold red", "inconclusive": "bold yellow"}
STATUS_STYLES = {"pass": "green", "fail": "red", "uncertain": "yellow"}


def run_summary(result: RunResult) -> Iterator[RenderableType]:
    sample = f"{counted(result.sample.size, 'prompt')}, {result.control_mode} control"
    yield line(f"Run {result.run_id} of {result.monitor}", "bold") + line(f": {sample}")
    if result.simulated:
        yield line("The models are simulated. This says nothing about any real one.", "italic")
    for candidate in result.candidates:
        yield line()
        yield from _candidate(candidate, result.control)
    yield line()
    if result.status == "completed":
        yield line(terms.coverage_sentence(result))
    else:
        yield from _unfinished(result)
    yield from notices_summary(result.warnings)
    yield line(_spend(result))
    if result.report:
        yield line(f"Report: {result.report}")


def runs_summary(results: Sequence[RunResult]) -> Iterator[RenderableType]:
    if not results:
        yield line("There is no Run yet. Start one with `switchgate run MONITOR`.")
        return
    rows = [
        (
            one.run_id,
            f"{one.created_at:%Y-%m-%d %H:%M}",
            one.monitor,
            one.sample.size,
            dollars(one.spend.usd),
            _outcome(one),
        )
        for one in results
    ]
    yield table(["Run", "Started (UTC)", "Monitor", ">Prompts", ">Spent", "Result"], rows)


def _candidate(candidate: CandidateDecision, control: str) -> Iterator[RenderableType]:
    verdict = line(candidate.verdict.upper(), VERDICT_STYLES[candidate.verdict])
    yield verdict + line(f"  {candidate.name}", "bold") + line(f" in place of {control}")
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
        for one in terms.terms_of(candidate)
    ]
    yield table(["Term", ">Observed", "Bounds", "Contract", ""], rows)
    strength = f"The evidence is {candidate.evidence.strength}."
    money = terms.money_sentence(candidate) if candidate.verdict == "switch" else None
    yield _indented(terms.pairs_sentence(candidate), strength, money)
    if repeat := terms.repeat_sentence(candidate):
        yield _indented(repeat)
    yield from notices_summary(candidate.notices)
    yield _indented(f"Next: {candidate.next_step}")


def _unfinished(result: RunResult) -> Iterator[RenderableType]:
    if result.status == "running":
        yield line("It is still running, and has no verdict yet.")
        return
    yield line("Paused, with no verdict. ", "bold yellow") + line(result.pause_reason)
    if result.text != "none":
        yield line(f"What it paid for is kept. Go on with `switchgate resume {result.run_id}`.")


def _spend(result: RunResult) -> str:
    spend = result.spend
    said = f"Spent {dollars(spend.usd)} on {counted(spend.calls, 'call')}"
    said += f", under a ceiling of {dollars(spend.ceilings[-1].usd)}."
    if spend.kept_usd:
        said += f" That counts {dollars(spend.kept_usd)} for calls that may have been billed."
    return said


def _outcome(result: RunResult) -> str:
    verdicts = [
        f"{one.name}: {one.verdict}{' (repeat)' if one.repeat else ''}" for one in result.candidates
    ]
    notes = ["simulated"] if result.simulated else []
    if result.text == "none":
        notes.append("purged")
    elif result.zero_retention and result.text == "all":
        notes.append("keeps its answers until it is completed or purged")
    return "; ".join([", ".join(verdicts) or result.status, *notes])


def _indented(*sentences: str | None) -> RenderableType:
    return Padding(line(" ".join(filter(None, sentences))), (0, 0, 0, 2), expand=False)
