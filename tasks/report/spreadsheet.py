"""CSV as spreadsheets open and save it, and conversations as the text of its cells."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from switchgate.schemas.category import category_id
from switchgate.schemas.errors import InputError
from switchgate.schemas.wording import printable
from switchgate.tasks.ingest.containers import possible_headings
from switchgate.tasks.report.transcript import Turn

# A spreadsheet's cell holds 32,767 UTF-16 units, and spills the rest over the rows below.
MAX_CELL = 32_000
FORMULA_STARTS = ("=", "+", "-", "@")


def write_sheet(path: Path, rows: Iterable[Sequence[str]], overwrite: bool) -> None:
    text = io.StringIO()
    # Quoted, a cell stays whole even in a spreadsheet that also splits at semicolons.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_cell, row) for row in rows)
    # Excel reads a file as UTF-8 only after a byte order mark.
    write_output(path, text.getvalue().encode("utf-8-sig"), overwrite)


def write_output(path: Path, content: bytes, overwrite: bool) -> None:
    try:
        if not overwrite and path.exists() and path.read_bytes() != content:
            raise InputError(
                f"{path} exists, and may have been filled in. Give --overwrite to replace it."
            )
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None


def read_sheet(path: Path, required: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
    """Each row below the headings, with the number that a spreadsheet shows beside it."""
    lines = list(io.StringIO(_text(path), newline=""))
    for number, delimiter, cells in possible_headings(lines):
        headings = list(map(category_id, cells))
        if set(required) <= set(headings):
            for twice in sorted({one for one in headings if one and headings.count(one) > 1}):
                raise InputError(
                    f'{path}, row {number}: two columns are headed "{twice}". Keep one.'
                )
            rows = csv.reader(lines[number:], delimiter=delimiter, strict=True)
            return list(_numbered(path, headings, rows, number))
    raise InputError(
        f"{path} has no row with the headings {' and '.join(required)}. Keep the exported "
        "headings, and save the sheet as CSV UTF-8."
    )


def _numbered(
    path: Path, headings: list[str], rows: Iterable[list[str]], number: int
) -> Iterator[tuple[int, dict[str, str]]]:
    try:
        for cells in rows:
            if any(cells[len(headings) :]):
                raise csv.Error("it has more cells than there are headings")
            number += 1
            yield number, dict(zip_longest(headings, map(str.strip, cells), fillvalue=""))
    except csv.Error as error:
        raise InputError(
            f"{path}, row {number + 1}: {error}. Save the sheet again as CSV UTF-8."
        ) from None


def _text(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save the sheet as CSV UTF-8.") from None


def _cell(text: str) -> str:
    shown = printable(text, keep="\t\r\n")
    if len(shown.encode("utf-16-le")) > 2 * MAX_CELL:
        kept = MAX_CELL // 4
        gap = f"\n[{len(shown) - 2 * kept:,} characters do not fit this cell]\n"
        shown = shown[:kept] + gap + shown[-kept:]
    return f"'{shown}" if shown.lstrip().startswith(FORMULA_STARTS) else shown


def conversation_cell(turns: Iterable[Turn]) -> str:
    return "\n\n".join(f"[{turn.speaker}]\n{turn_cell(turn)}" for turn in turns)


def turn_cell(turn: Turn) -> str:
    return "\n".join(filter(None, [turn.text, *(f"Tool call: {call}" for call in turn.calls)]))
