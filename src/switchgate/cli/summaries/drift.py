"""A drift check in the terminal."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import RenderableType
from rich.text import Text

from switchgate.cli.summaries.sections import findings_summary, tables_summary
from switchgate.cli.terminal import line, table
from switchgate.review.sheets.disagreements import by_annotator
from switchgate.schemas.finding import Finding
from switchgate.schemas.governance.drift import DriftResult
from switchgate.schemas.wording import counted
from switchgate.tasks.report.record.drift import agreement_table
from switchgate.tasks.report.record.sections import rate

SHOWN = 10


def drift_summary(
    result: DriftResult, findings: Sequence[Finding], file: Path | None
) -> Iterator[RenderableType]:
    overall = result.overall_interval
    said = f" {result.fresh} agrees with {rate(overall)} of the scores"
    yield _verdict(result) + line(f"{said}, on {counted(overall.items, 'item')}.")
    yield from (*tables_summary(agreement_table(result)), line())
    if apart := result.disagreements:
        where = f"All are in {file}." if file else "--disagreements FILE.csv writes them all."
        yield line(f"{counted(len(apart), 'disagreement')}, the widest first. {where}")
        rows = [
            (one.item, one.dimension, f"{one.fresh:g}", by_annotator(one.primary)) for one in apart
        ]
        yield from (table(["Item", "Dimension", ">Fresh", "Primary"], rows[:SHOWN]), line())
    yield line(f"Recorded on {result.benchmark}." if result.benchmark else "Nothing was recorded.")
    yield from findings_summary(findings)


def _verdict(result: DriftResult) -> Text:
    if result.qualified is not None:
        word = "The rubric qualifies." if result.qualified else "The rubric does not qualify."
        return line(word, "bold green" if result.qualified else "bold red")
    if not result.signal:
        return line("No drift.", "bold green")
    return line(f"Drift in {', '.join(result.drifted) or 'the scores overall'}.", "bold red")
