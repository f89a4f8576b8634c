"""Blind review through a spreadsheet."""

from pathlib import Path
from typing import cast, get_args

from switchgate.review.queue import BlindPair, Queue
from switchgate.schemas.errors import InputError, refuse_file
from switchgate.schemas.review import MAX_NOTE, Choice, Review
from switchgate.tasks.report.spreadsheet import (
    conversation_cell,
    read_sheet,
    turn_cell,
    write_sheet,
)

HEADINGS = ("item", "conversation", "answer_a", "answer_b", "verdict", "note")
CHOICES = {choice.casefold(): choice for choice in get_args(Choice)}


def export_sheet(queue: Queue, size: int, path: Path, overwrite: bool) -> int:
    """Returns the number of pairs written."""
    rows = [_row(queue.blind(item)) for item in queue.draw(size)]
    write_sheet(path, [HEADINGS, *rows], overwrite)
    return len(rows)


def reviews_in_sheet(queue: Queue, path: Path, reviewer: str) -> list[Review]:
    """Those of the rows that have a verdict. One wrong row refuses the whole sheet."""
    reviews: dict[str, Review] = {}
    faults = []
    for number, row in read_sheet(path, required=("item", "verdict")):
        if not row["verdict"]:
            continue
        try:
            review = _review(queue, row, reviewer)
            if reviews.setdefault(row["item"].lower(), review) != review:
                raise InputError(f"{row['item']} stands above too, filled in otherwise. Keep one.")
        except InputError as fault:
            faults.append(f"{path}, row {number}: {fault}")
    refuse_file(faults)
    return list(reviews.values())


def _review(queue: Queue, row: dict[str, str], reviewer: str) -> Review:
    item, note = queue.items.get(row["item"].lower()), row.get("note", "")
    verdict = CHOICES.get("".join(row["verdict"].casefold().split()))
    if not item:
        raise InputError(
            f'Run {queue.run.id} has no item "{row["item"][:40]}". Name the Run that the sheet '
            "was exported from."
        )
    if not verdict:
        raise InputError(
            f'"{row["verdict"][:40]}" is no verdict. Write one of {", ".join(CHOICES.values())}.'
        )
    if len(note) > MAX_NOTE:
        raise InputError(f"The note has {len(note):,} characters. Cut it to {MAX_NOTE:,}.")
    return item.review(reviewer, cast(Choice, verdict), note)


def _row(pair: BlindPair) -> list[str]:
    conversation = conversation_cell((*pair.setup, *pair.turns))
    return [pair.id, conversation, turn_cell(pair.answer_a), turn_cell(pair.answer_b), "", ""]
