"""The commands of the decision record, and the record's parts in the terminal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import App
from rich.console import RenderableType
from rich.text import Text

from switchgate.cli.arguments import MonitorFile
from switchgate.cli.governance.arguments import opened, signer
from switchgate.cli.terminal import JsonFlag, Output, line, table

if TYPE_CHECKING:
    from switchgate.schemas.notice import Finding
    from switchgate.tasks.governance.record.chats import Passage
    from switchgate.tasks.governance.record.document import DecisionRecord
    from switchgate.tasks.governance.record.layout import Block, Cell, Table

STYLES = {
    **dict.fromkeys(("in order", "passed", "covered", "steady", "switch"), "green"),
    **dict.fromkeys(("blocked", "failed", "drifted", "uncovered", "hold"), "red"),
    **dict.fromkeys(("needs attention", "missing", "lapsed", "uncertain"), "yellow"),
}


record = App(name="record", help="Write the evaluation decision record, as Markdown and as HTML.")


@record.default
def write(monitor: MonitorFile, /, *, markdown: bool = False, json: JsonFlag = False) -> None:
    """Write the evaluation decision record, as Markdown and as HTML.

    Args:
        markdown: Print the Markdown instead of a summary.
    """
    from switchgate.tasks.governance.record.document import record_of, write_record

    loaded, journal = opened(monitor)
    made = record_of(journal, loaded)
    files = dict(zip(("markdown", "html"), map(str, write_record(journal, made)), strict=True))
    sections = [
        {"id": one.id, "state": one.state, "missing": one.missing, "findings": one.findings}
        for one in made.sections
    ]
    Output(json).show(
        files
        | {
            "approvals": made.decisions.signoffs,
            "sections": sections,
            "governance": made.governance,
        },
        lambda: [line(made.markdown())] if markdown else record_summary(made, files),
    )


@record.command
def find(export: Path, /, *, json: JsonFlag = False) -> None:
    """List decisions on evaluation in a chat history. It works offline, and stores nothing.

    Args:
        export: A data export of ChatGPT or Claude, as its zip or its conversations.json.
    """
    from switchgate.tasks.governance.record.chats import find_passages

    found = find_passages(export)
    Output(json).show({"passages": found}, lambda: _passages_summary(found))


@record.command
def accept(
    monitor: MonitorFile, export: Path, ids: list[str], /, *, by: str, json: JsonFlag = False
) -> None:
    """Let the record cite passages that `record find` listed.

    Args:
        export: The same export.
        ids: The passages' ids.
        by: Who accepts them.
    """
    from switchgate.schemas.wording import counted
    from switchgate.tasks.governance.record.citations import accept_passages

    new = accept_passages(opened(monitor)[1], export, ids, signer(by))
    said = f"The record now cites {counted(len(new), 'more passage')}."
    Output(json).show({"passages": new}, lambda: [line(said)])


def _passages_summary(passages: list[Passage]) -> Iterator[RenderableType]:
    from switchgate.tasks.governance.record.citations import TITLES

    for section, title in TITLES.items():
        own = [one for one in passages if one.section == section]
        yield line(title, "bold") + line("" if own else "\n  Nothing was found.")
        for one in own:
            about = f"  {one.date or 'undated'}, the {one.speaker} in {one.conversation}"
            yield (
                line(f"  {one.id}", "bold") + line(about, "dim") + line(f'\n    "{one.quotation}"')
            )
    if passages:
        yield line("\nTo cite one: `switchgate record accept MONITOR EXPORT ID --by NAME`.")


def record_summary(record: DecisionRecord, files: Mapping[str, str]) -> Iterator[RenderableType]:
    yield line(f"{record.decisions.headline}.", "bold")
    yield from (line(said, "italic") for said in record.disclaimers)
    yield from tables_summary(record.decisions.tables)
    yield line(f"\n{record.safeguards}.", "bold")
    for section in record.sections if record.is_governed else ():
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
