"""Blind sheets for people to score, with the rubric beside them."""

from collections.abc import Sequence
from pathlib import Path

from switchgate.review.sheets.cells import conversation_cell, turn_cell
from switchgate.review.sheets.spreadsheet import write_output, write_sheet
from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.example import Example
from switchgate.schemas.monitor import Monitor
from switchgate.tasks.governance.benchmark.items import Items
from switchgate.tasks.governance.benchmark.rubrics import wording_of
from switchgate.tasks.report.transcript import exchange_of


def export_items(
    monitor: Monitor, items: Items, chosen: Sequence[str], path: Path, overwrite: bool
) -> tuple[int, Path]:
    """It shows no score, category or model. Returns its rows, and the rubric's file beside it."""
    if monitor.zero_retention:
        raise InputError(
            "Zero retention keeps no answers, so there are none to put on a sheet. Scores that "
            "were given elsewhere can still be taken in, by the examples' ids."
        )
    if not (examples := items.texts(chosen)):
        run = monitor.command("run", "--benchmark", items.version.label)
        raise InputError(f"No example has an answer to score. Get some with {run}, and give --run.")
    rubric = items.version.rubric
    wording = wording_of(items.journal, rubric)
    blanks = [""] * len(rubric.dimensions)
    rows = [[one.id, *example_cells(one), *blanks] for one in examples]
    write_sheet(path, [["item", "conversation", "answer", *rubric.dimensions], *rows], overwrite)
    parts = [f"Score each answer on each dimension, from {rubric.scale}.", wording.instructions]
    parts += [f"{name}\n{text.strip()}" for name, text in wording.dimensions.items()]
    text = "\n\n".join(filter(None, map(str.strip, parts))) + "\n"
    beside = path.with_name(f"{path.stem}.rubric.txt")
    write_output(beside, text.encode(), overwrite=True)
    return len(rows), beside


def example_cells(example: Example) -> tuple[str, str]:
    exchange = exchange_of(example.prompt, example.answer)
    answer = turn_cell(exchange.control) if exchange.control else ""
    return conversation_cell((*exchange.setup, *exchange.turns)), answer
