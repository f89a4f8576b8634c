"""Governance's sections, blocks and tables in the terminal."""

from collections.abc import Iterable, Iterator, Mapping

from rich.console import RenderableType
from rich.text import Text

from switchgate.cli.terminal import line, table
from switchgate.schemas.finding import Finding
from switchgate.schemas.governance import SuiteState
from switchgate.schemas.wording import counted
from switchgate.tasks.report.record import Record
from switchgate.tasks.report.sections import Block, Cell, Table, tables
from switchgate.tasks.report.suite_section import incident_table
from switchgate.tasks.report.words import Words

STYLES = {
    **dict.fromkeys(("in order", "passed", "covered", "steady"), "green"),
    **dict.fromkeys(("blocked", "failed", "drifted", "uncovered", "hold"), "red"),
    **dict.fromkeys(("needs attention", "missing", "lapsed", "uncertain"), "yellow"),
}


def record_summary(record: Record, files: Mapping[str, str]) -> Iterator[RenderableType]:
    yield line(f"{record.headline}.", "bold")
    yield from (line(said, "italic") for said in record.disclaimers)
    for section in record.sections:
        yield line()
        yield line(f"{section.title}: ", "bold") + line(section.state, STYLES[section.state])
        yield from (line(f"  {said}") for said in (*section.summary, *section.missing))
        yield from findings_summary(section.findings)
    yield line()
    yield from (line(f"Written to {path}") for path in files.values())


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


def suite_summary(
    suite: SuiteState, words: Words, findings: Iterable[Finding], lists_examples: bool
) -> Iterator[RenderableType]:
    sizes = counted(len(suite.entries), "example"), counted(len(suite.incidents), "incident")
    yield line("The regression suite has {}, for {}.".format(*sizes))
    rows = [(one.id, one.failure_category or "", one.key) for one in suite.entries]
    examples = tables(("Examples", ["Id", "Failure category", "Key"], rows))
    yield from tables_summary(examples if lists_examples else incident_table(suite, words))
    yield from findings_summary(findings)
