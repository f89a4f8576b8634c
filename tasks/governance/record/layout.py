"""The shapes in which governance is worded once, for the terminal, Markdown and HTML."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from switchgate.personal.masking import for_reports
from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.act import Act
from switchgate.schemas.governance.benchmark import Version
from switchgate.schemas.governance.calibration import CalibrationWithdrawal
from switchgate.schemas.notice import Finding
from switchgate.schemas.privacy import Masked
from switchgate.schemas.review import Rate
from switchgate.schemas.wording import day, percent
from switchgate.tasks.governance.benchmark.rubrics import wording_of
from switchgate.tasks.governance.benchmark.versions import description_of
from switchgate.tasks.governance.journal import Journal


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


class Words:
    """What people wrote beside their acts. A figures-only report goes without it."""

    def __init__(self, journal: Journal | None = None, mask: Collection[Masked] = ()) -> None:
        self._journal, self._masked = journal, for_reports(mask)

    def note(self, act: Act) -> str:
        return self._masked(self._journal.note_of(act)) if self._journal else ""

    def reason(self, act: CalibrationWithdrawal) -> str:
        return self.note(act)

    def description(self, version: Version) -> list[tuple[str, str]]:
        about = description_of(self._journal, version) if self._journal else ()
        return [(name.capitalize(), self._masked(said)) for name, said in about]

    def dimensions(self, version: Version) -> dict[str, str]:
        return wording_of(self._journal, version.rubric).dimensions if self._journal else {}


class ReasonsOnly(Words):
    """For a Run's report. A withdrawal can reseat a judge, so the verdict may rest on it."""

    def __init__(self, journal: Journal, mask: Collection[Masked]) -> None:
        super().__init__()
        self._all = Words(journal, mask)

    def reason(self, act: CalibrationWithdrawal) -> str:
        try:
            return self._all.reason(act)
        except InputError:
            # An edited note must not keep a paid Run from its report.
            return "The note was changed afterwards."
