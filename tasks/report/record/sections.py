"""The shape in which governance is worded once, for the terminal, Markdown and HTML."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from switchgate.schemas.finding import Finding
from switchgate.schemas.governance.act import Act
from switchgate.schemas.governance.rate import Rate
from switchgate.schemas.wording import day, percent


class Cell(NamedTuple):
    text: str
    # Shown smaller, or in brackets.
    aside: str = ""
    # Whether the text is a state, such as "passed".
    is_state: bool = False

    def __str__(self) -> str:
        return f"{self.text} ({self.aside})" if self.aside else self.text


class Table(NamedTuple):
    caption: str
    # One that starts with ">" marks a column of figures.
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Block:
    title: str = ""
    facts: Sequence[tuple[str, str]] = ()
    tables: Sequence[Table] = ()


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    # What it guards against.
    purpose: str
    # A sentence for each thing that is in place.
    summary: Sequence[str]
    # What was never done, each with the command that does it.
    missing: Sequence[str]
    findings: Sequence[Finding]
    blocks: Sequence[Block] = field(default_factory=list)

    @property
    def state(self) -> str:
        if any(finding.severity == "blocking" for finding in self.findings):
            return "blocked"
        if self.findings or (self.missing and self.summary):
            return "needs attention"
        return "missing" if self.missing else "in order"


def tables(*listed: tuple[str, Sequence[str], Iterable[Sequence[object]]]) -> list[Table]:
    """Those that have rows."""
    made = (
        Table(caption, headings, [[_cell(one) for one in row] for row in rows])
        for caption, headings, rows in listed
    )
    return [_without_blank_columns(table) for table in made if table.rows]


def _without_blank_columns(table: Table) -> Table:
    kept = [at for at in range(len(table.headings)) if any(row[at].text for row in table.rows)]
    rows = [[row[at] for at in kept] for row in table.rows]
    return Table(table.caption, [table.headings[at] for at in kept], rows)


def state(word: str) -> Cell:
    return Cell(word, is_state=True)


def rate(found: Rate | None) -> Cell:
    if found is None:
        return Cell("n/a")
    return Cell(percent(found.rate), f"{percent(found.lower)} to {percent(found.upper)}")


def signed(act: Act) -> str:
    return f"{day(act.at)}, by {act.by}"


def _cell(value: object) -> Cell:
    return (
        value
        if isinstance(value, Cell)
        else Cell(f"{value:,}" if type(value) is int else str(value))
    )
