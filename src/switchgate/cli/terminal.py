"""Standard output for results, standard error for the rest. Users' text is never markup here."""

import json
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter
from rich.console import Console, RenderableType
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from switchgate.progress import Advance, watched
from switchgate.schemas.wording import printable

JsonFlag = Annotated[bool, Parameter(name="--json", help="Print one JSON document instead.")]


def line(text: object = "", style: str = "") -> Text:
    """Text that a terminal shows and does not obey."""
    return Text(printable(str(text)), style=style)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """A plain table. A heading that starts with ">" marks a column of figures."""
    grid = Table(box=None, header_style="dim", show_header=any(headings), padding=(0, 0, 0, 2))
    for heading in headings:
        justify = heading.startswith(">")
        grid.add_column(
            line(heading.lstrip(">")), justify="right" if justify else "left", overflow="fold"
        )
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else line(cell) for cell in row))
    return grid


@dataclass(frozen=True)
class Output:
    json: bool

    def show(self, document: object, summary: Callable[[], Iterable[RenderableType]]) -> None:
        """Print the JSON document, or else the summary for people."""
        if self.json:
            from pydantic_core import to_jsonable_python

            print(json.dumps(document, indent=2, default=to_jsonable_python), flush=True)
            return
        console = Console(highlight=False, width=None if sys.stdout.isatty() else 100)
        for piece in summary():
            # A line is left to the terminal to wrap, so that paths and commands can be copied.
            console.print(piece, soft_wrap=isinstance(piece, Text))

    def fail(self, message: str) -> None:
        Console(stderr=True).print(line("Error: ", "bold red") + line(message), soft_wrap=True)
        self.show({"status": "error", "message": message}, list)


def progress_bars() -> AbstractContextManager[None]:
    return watched(ProgressBars().bar, _remark)


def _remark(message: str) -> None:
    Console(stderr=True).print(line("Note: ", "yellow") + line(message), soft_wrap=True)


class ProgressBars:
    """One display for all work, as stages run side by side. It is up only while there is a bar."""

    def __init__(self) -> None:
        self._console, self._changing = Console(stderr=True), threading.Lock()
        name = TextColumn("{task.description}", markup=False)
        columns = (name, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
        self._bars = Progress(
            *columns, console=self._console, transient=True, redirect_stdout=False
        )

    @contextmanager
    def bar(self, label: str, total: int | None) -> Iterator[Advance]:
        if not self._console.is_terminal:
            self._console.print(line(f"{label}..."), soft_wrap=True)
            yield lambda _steps: None
            return
        with self._changing:
            self._bars.start()
            work = self._bars.add_task(line(label).plain, total=total)
        try:
            yield lambda steps: self._bars.advance(work, steps)
        finally:
            with self._changing:
                self._bars.remove_task(work)
                if not self._bars.tasks:
                    self._bars.stop()
