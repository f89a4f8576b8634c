"""Sheets as CSV or as workbooks, and conversations as the text of their cells."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice, zip_longest
from pathlib import Path
from unicodedata import normalize

from switchgate.schemas.category import category_id
from switchgate.schemas.errors import InputError
from switchgate.schemas.wording import readable
from switchgate.tasks.ingest.containers import possible_headings, table_rows
from switchgate.tasks.ingest.files import LogFile
from switchgate.tasks.ingest.workbooks import sheet_rows
from switchgate.tasks.report.transcript import Turn

# A spreadsheet's cell holds 32,767 UTF-16 units, and spills the rest over the rows below.
MAX_CELL = 32_000
SAVED_AS = "CSV UTF-8 or as .xlsx"
FORMULA_STARTS = ("=", "+", "-", "@")


def write_sheet(path: Path, rows: Iterable[Sequence[str]], overwrite: bool) -> None:
    if _is_workbook(path):
        write_output(path, _workbook(rows), overwrite)
        return
    text = io.StringIO()
    # Quoted, a cell stays whole even in a spreadsheet that also splits at semicolons.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_cell, row) for row in rows)
    # Excel reads a file as UTF-8 only after a byte order mark.
    write_output(path, text.getvalue().encode("utf-8-sig"), overwrite)


def _is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def _workbook(rows: Iterable[Sequence[str]]) -> bytes:
    from openpyxl import Workbook

    book, content = Workbook(), io.BytesIO()
    for row in rows:
        book.worksheets[0].append([_cell(text) for text in row])
    book.save(content)
    return content.getvalue()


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
    for number, cells, rows in _in_workbook(path) if _is_workbook(path) else _in_text(path):
        headings = list(map(category_id, cells))
        if set(required) <= set(headings):
            for twice in sorted({one for one in headings if one and headings.count(one) > 1}):
                raise InputError(
                    f'{path}, row {number}: two columns are headed "{twice}". Keep one.'
                )
            return [(at, _named(f"{path}, row {at}", headings, row)) for at, row in rows]
    raise InputError(
        f"{path} has no row with the headings {' and '.join(required)}. Keep the exported "
        f"headings, and save the sheet as {SAVED_AS}."
    )


# A row that may hold the headings, with its number and the numbered rows below it.
_Table = tuple[int, list[str], Iterable[tuple[int, list[str] | csv.Error]]]


def _in_workbook(path: Path) -> Iterator[_Table]:
    for _, sheet in groupby(sheet_rows(LogFile(path, str(path))), lambda row: row[0]):
        rows = [(number, cells) for _, number, cells in sheet]
        for place, (number, cells) in enumerate(rows, 1):
            yield number, cells, islice(rows, place, None)


def _in_text(path: Path) -> Iterator[_Table]:
    lines = list(io.StringIO(_text(path), newline=""))
    for number, delimiter, cells in possible_headings(lines):
        rows = table_rows(islice(lines, number, None), delimiter, len(cells))
        yield number, cells, enumerate((row for _, row in rows), number + 1)


def _named(place: str, headings: list[str], row: list[str] | csv.Error) -> dict[str, str]:
    if isinstance(row, csv.Error) or any(row[len(headings) :]):
        cause = row if isinstance(row, csv.Error) else "it has more cells than there are headings"
        raise InputError(f"{place}: {cause}. Save the sheet again as {SAVED_AS}.")
    cells = (normalize("NFC", cell.strip()) for cell in row)
    return dict(zip_longest(headings, cells, fillvalue=""))


def _text(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save the sheet as {SAVED_AS}.") from None


def _cell(text: str) -> str:
    shown = readable(text)
    if len(shown.encode("utf-16-le")) > 2 * MAX_CELL:
        kept = MAX_CELL // 4
        gap = f"\n[{len(shown) - 2 * kept:,} characters do not fit this cell]\n"
        shown = shown[:kept] + gap + shown[-kept:]
    return f"'{shown}" if shown.lstrip().startswith(FORMULA_STARTS) else shown


def conversation_cell(turns: Iterable[Turn]) -> str:
    return "\n\n".join(f"[{turn.speaker}]\n{turn_cell(turn)}" for turn in turns)


def turn_cell(turn: Turn) -> str:
    return "\n".join(filter(None, [turn.text, *(f"Tool call: {call}" for call in turn.calls)]))
