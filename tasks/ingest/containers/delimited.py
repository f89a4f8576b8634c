"""CSV and TSV, as platforms export them and spreadsheets save them."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from switchgate.tasks.ingest.containers.base import TOO_LARGE, Container, Entry, LogFile, Malformed
from switchgate.tasks.ingest.limits import MAX_RECORD_BYTES

DELIMITERS = ",;\t|"
# How far down the headings may stand, below a title or notes.
MAX_HEADING_LINE = 30
MAX_HEADING_WORDS = 8


def _entries(log: LogFile, is_heading: Callable[[list[str]], bool]) -> Iterator[Entry]:
    csv.field_size_limit(MAX_RECORD_BYTES)
    with log.open() as stream:
        lines = _lines(log, io.TextIOWrapper(stream, "utf-8-sig"))
        top = list(islice(lines, MAX_HEADING_LINE))
        above, delimiter, headings = _find_headings(top, is_heading)
        if twice := [name for name, times in Counter(headings).items() if name and times > 1]:
            raise log.refused(f'two columns are headed "{twice[0]}". Rename one')
        padded = above > 0 and f"{delimiter} " in top[above - 1]
        for line, cells in _rows(chain(top[above:], lines), delimiter, padded, above):
            yield line, cells if isinstance(cells, Malformed) else _entry(headings, cells)


def _lines(log: LogFile, text: io.TextIOWrapper) -> Iterator[str]:
    while line := text.readline(MAX_RECORD_BYTES + 1):
        if len(line) > MAX_RECORD_BYTES:
            raise log.refused(TOO_LARGE)
        yield line


def possible_headings(lines: Iterable[str]) -> Iterator[tuple[int, str, list[str]]]:
    """Each line's number and cells, under each delimiter that a spreadsheet may have used."""
    for number, line in enumerate(lines, 1):
        for delimiter in DELIMITERS:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                yield number, delimiter, [cell.strip() for cell in cells]


def _find_headings(
    top: list[str], is_heading: Callable[[list[str]], bool]
) -> tuple[int, str, list[str]]:
    """The first row that a format knows as headings, unless it is a one-word title above them."""
    rows = list(possible_headings(top))
    if known := [row for row in rows if _are_short(row[2]) and is_heading(row[2])]:
        return min(known, key=lambda row: (sum(map(bool, row[2])) == 1, row[0], -len(row[2])))
    return min(rows, key=lambda row: (not any(row[2]), row[0], -len(row[2])), default=(0, ",", []))


def _are_short(cells: list[str]) -> bool:
    """Prose that is split at its commas can hold a heading's word too."""
    return all(len(cell.split()) <= MAX_HEADING_WORDS for cell in cells)


def _rows(
    lines: Iterator[str], delimiter: str, padded: bool, above: int
) -> Iterator[tuple[int, list[str] | Malformed]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded, strict=True)
    while True:
        line = above + reader.line_num + 1
        try:
            cells = next(reader)
            if any(cell.strip() for cell in cells):
                yield line, cells
        except StopIteration:
            return
        except csv.Error as error:
            cause = f"the row is cut short or badly quoted, up to line {above + reader.line_num}"
            yield line, Malformed(f"{cause} ({error}). Double each quote inside a quoted cell")


def _entry(headings: list[str], cells: list[str]) -> dict[str, str] | Malformed:
    if any(headings[len(cells) :]):
        return Malformed("the row has fewer cells than headings. It may have been cut short")
    if any(cells[len(headings) :]):
        return Malformed("the row has more cells than headings. Quote cells that hold a separator")
    return dict(zip(headings, cells, strict=False))


CONTAINER = Container(lambda suffixes, _head: bool({".csv", ".tsv"} & set(suffixes)), _entries)
