"""Excel workbooks, as rows of text. They stream, so a far-off cell costs no memory."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date
from itertools import islice
from typing import Any

from switchgate.tasks.ingest.files import LogFile, zip_members
from switchgate.tasks.ingest.limits import FREELY_SHARED_BYTES, MAX_SHARED_RATIO

# Excel cuts a longer text here, and leaves no mark.
MAX_CELL = 32_767
MAX_ROWS = 1_048_576
SHARED_TOO_OFTEN = (
    f"its rows share values that come to over {MAX_SHARED_RATIO:,} times its size, which is the "
    "limit. If it is a real log, export it as JSON Lines"
)


def sheet_rows(log: LogFile) -> Iterator[tuple[str, int, list[str]]]:
    """The rows that have cells, each with the name of its sheet and its number there."""
    # It takes a third of a second to import.
    from openpyxl import load_workbook

    if "xl/workbook.xml" not in zip_members(log):
        raise log.refused("this is a zip archive, and no workbook. End its name in .zip")
    room = max(FREELY_SHARED_BYTES, MAX_SHARED_RATIO * log.stored_size)
    with log.open_stored() as file:
        with _told_if_damaged(log):
            book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            for sheet in book.worksheets:
                for number, cells in _rows(log, sheet):
                    if (room := room - sum(map(len, cells)) - 8 * len(cells)) < 0:
                        raise log.refused(SHARED_TOO_OFTEN)
                    yield sheet.title, number, cells


def _rows(log: LogFile, sheet: Any) -> Iterator[tuple[int, list[str]]]:
    # Some programs write a wrong size, past which nothing would be read.
    sheet.reset_dimensions()
    rows = enumerate(islice(sheet.iter_rows(values_only=True), MAX_ROWS), 1)
    filled = (row for row in rows if row[1])
    while True:
        with _told_if_damaged(log):
            number, values = next(filled, (0, ()))
        if not number:
            return
        yield number, ["" if value is None else _text(value) for value in values]


@contextmanager
def _told_if_damaged(log: LogFile) -> Iterator[None]:
    """openpyxl has no error of its own, and warns of styles that nobody asked it for."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception:
        raise log.refused("the workbook is damaged. Save it again, or as CSV") from None


def _text(value: object) -> str:
    from openpyxl.utils.escape import unescape

    if not isinstance(value, str):
        return value.isoformat() if isinstance(value, date) else str(value)
    text = unescape(value).encode(errors="replace").decode() if "_x" in value else value
    return f"{text}...[truncated]" if len(text) == MAX_CELL else text
