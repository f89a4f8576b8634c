"""Blind review through a spreadsheet."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple, cast, get_args

from switchgate.review.queue import BlindPair, Queue
from switchgate.schemas.errors import InputError, refuse_file
from switchgate.schemas.review import MAX_NOTE, Choice, Review
from switchgate.schemas.wording import counted, first_few
from switchgate.store.reviews import add_reviews, every_review, latest_reviews
from switchgate.tasks.report.spreadsheet import (
    conversation_cell,
    read_sheet,
    turn_cell,
    write_sheet,
)

HEADINGS = ("item", "conversation", "answer_a", "answer_b", "verdict", "note", "reviewed_by")
NOTE_HEADINGS = ("note", "notes", "comment", "comments", "remark", "remarks")
CHOICES = {choice.casefold(): choice for choice in get_args(Choice)}

Rows = list[tuple[int, dict[str, str]]]


class Imported(NamedTuple):
    added: int
    unchanged: int
    # The rows that say what the reviewer has since corrected.
    corrected: list[int]
    # Whatever else was written in the sheet and is not stored, in words.
    unread: list[str]


def export_sheet(queue: Queue, size: int, path: Path, overwrite: bool) -> int:
    """Returns the number of pairs written. It names who reviewed each, but not what they said."""
    done = defaultdict(list)
    for one in latest_reviews(queue.run):
        done[one.pair].append(one.reviewer + " (skipped)" * (one.verdict == "skip"))
    rows = [
        [*_row(queue.blind(item)), ", ".join(done[item.pair.draw, item.pair.candidate])]
        for item in queue.draw(size)
    ]
    write_sheet(path, [HEADINGS, *rows], overwrite)
    return len(rows)


def import_sheet(queue: Queue, path: Path, reviewer: str, restore: bool) -> Imported:
    """A sheet has no date, so a row that was stored before is taken for an old copy."""
    rows = read_sheet(path, required=("item", "verdict"))
    reviews = _reviews(queue, path, rows, reviewer)
    history = defaultdict(list)
    for one in every_review(queue.run):
        history[one.reviewer_id, one.pair].append(one)
    new, corrected = [], []
    for review, number in reviews.items():
        repeats = [_repeats(review, one) for one in history[review.reviewer_id, review.pair]]
        if restore or not any(repeats):
            new.append(review)
        elif not repeats[-1]:
            corrected.append(number)
    added = add_reviews(queue.run, new)
    return Imported(added, len(reviews) - added - len(corrected), corrected, _unread(rows))


def _repeats(row: Review, stored: Review) -> bool:
    """An empty cell takes back no note, and spreadsheets differ in how they end a line."""
    return row.verdict == stored.verdict and row.note.split() in ([], stored.note.split())


def _unread(rows: Rows) -> list[str]:
    filled = dict.fromkeys(heading for _, row in rows for heading, cell in row.items() if cell)
    said = [
        f"""The column {f'"{one[:40]}"' if one else "with no heading"} was not read. """
        'If it holds notes, head it "note" and import the sheet again.'
        for one in filled
        if one not in (*HEADINGS, *NOTE_HEADINGS)
    ]
    if lone := [number for number, row in rows if _note(row) and not row["verdict"]]:
        said.append(
            f"A note with no verdict is not stored: {named_rows(lone)}. "
            'Give a verdict or "skip", and import the sheet again.'
        )
    return said


def named_rows(numbers: list[int]) -> str:
    return f"{counted(len(numbers), 'row')} ({first_few([str(one) for one in numbers])})"


def _note(row: dict[str, str]) -> str:
    return "\n".join(filter(None, map(row.get, NOTE_HEADINGS)))


def _reviews(queue: Queue, path: Path, rows: Rows, reviewer: str) -> dict[Review, int]:
    """Those of the rows that have a verdict, with their numbers. A wrong one refuses them all."""
    reviews: dict[str, tuple[Review, int]] = {}
    faults = []
    for number, row in rows:
        if not row["verdict"]:
            continue
        try:
            review = _review(queue, row, reviewer)
            if reviews.setdefault(row["item"].lower(), (review, number))[0] != review:
                raise InputError(f"{row['item']} stands above too, filled in otherwise. Keep one.")
        except InputError as fault:
            faults.append(f"{path}, row {number}: {fault}")
    refuse_file(faults)
    return dict(reviews.values())


def _review(queue: Queue, row: dict[str, str], reviewer: str) -> Review:
    item, note = queue.items.get(row["item"].lower()), _note(row)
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
