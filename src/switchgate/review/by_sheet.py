"""Blind review through a spreadsheet."""

from pathlib import Path
from typing import cast, get_args

from switchgate.review.queue import BlindPair, Queue
from switchgate.review.sheets import read_sheet, sheet_bytes
from switchgate.schemas.errors import InputError
from switchgate.schemas.review import MAX_NOTE, Choice, Review
from switchgate.tasks.report.transcript import Turn

HEADINGS = ("item", "conversation", "answer_a", "answer_b", "verdict", "note")
CHOICES = {choice.casefold(): choice for choice in get_args(Choice)}
FAULTS_SHOWN = 10


def export_sheet(queue: Queue, size: int, path: Path, overwrite: bool) -> int:
    """Returns the number of pairs written."""
    rows = [_row(queue.blind(item)) for item in queue.draw(size)]
    sheet = sheet_bytes([HEADINGS, *rows])
    try:
        if not overwrite and path.exists() and path.read_bytes() != sheet:
            raise InputError(
                f"{path} exists, and may hold verdicts. Give --overwrite to replace it."
            )
        path.write_bytes(sheet)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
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
    if faults:
        more = [f"And {len(faults) - FAULTS_SHOWN} more."] if faults[FAULTS_SHOWN:] else []
        raise InputError("\n".join([*faults[:FAULTS_SHOWN], *more, "Nothing was imported."]))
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
    turns = (f"[{turn.speaker}]\n{_spoken(turn)}" for turn in (*pair.setup, *pair.turns))
    return [pair.id, "\n\n".join(turns), _spoken(pair.answer_a), _spoken(pair.answer_b), "", ""]


def _spoken(turn: Turn) -> str:
    return "\n".join(filter(None, [turn.text, *(f"Tool call: {call}" for call in turn.calls)]))
