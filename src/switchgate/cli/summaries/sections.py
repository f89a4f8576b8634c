"""Governance's sections, blocks and tables in the terminal."""

from collections.abc import Iterable, Iterator

from rich.console import RenderableType
from rich.text import Text

from switchgate.cli.terminal import line, table
from switchgate.schemas.finding import Finding
from switchgate.tasks.report.record.sections import Block, Cell, Table

STYLES = {
    **dict.fromkeys(("in order", "passed", "covered", "steady"), "green"),
    **dict.fromkeys(("blocked", "failed", "drifted", "uncovered", "hold"), "red"),
    **dict.fromkeys(("needs attention", "missing", "lapsed", "uncertain"), "yellow"),
}


def block_summary(block: Block) -> Iterator[RenderableType]:
    if block.title:
        yield line(block.title, "bold")
    if block.facts:
        yield table(["", ""], block.facts)
    yield from tables_summary(block.tables)


def tables_summary(listed: Iterable[Table]) -> Iterator[RenderableType]:
    for one in listed:
        yield line()
        yield line(one.caption)
        yield table(one.headings, [[_cell(cell) for cell in row] for row in one.rows])


def findings_summary(findings: Iterable[Finding]) -> Iterator[RenderableType]:
    for one in findings:
        label = (
            line("  Blocked: ", "red") if one.severity == "blocking" else line("  Note: ", "yellow")
        )
        yield label + line(one.message)


def _cell(cell: Cell) -> Text:
    return line(cell, STYLES.get(cell.text, "") if cell.is_state else "")
