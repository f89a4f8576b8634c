"""Containers turn a file's bytes into entries, each with its line. They know nothing of calls."""

import csv
import io
import json
import math
import re
from codecs import BOM_UTF8
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, groupby, islice
from typing import Any, NamedTuple
from unicodedata import normalize

import pyarrow as pa
import pyarrow.parquet as pq

from switchgate.tasks.ingest.files import NOT_UTF8, PARQUET_MAGIC, TOO_LARGE, ZIP_MAGIC, LogFile
from switchgate.tasks.ingest.limits import (
    FREELY_SHARED_BYTES,
    MAX_DOCUMENT_BYTES,
    MAX_RECORD_BYTES,
    MAX_SHARED_RATIO,
    MIB,
)
from switchgate.tasks.ingest.values import TOO_DEEP, parse_json
from switchgate.tasks.ingest.workbooks import SHARED_TOO_OFTEN, sheet_rows


class Malformed(NamedTuple):
    """Stands in for an entry that cannot be read. The cause never quotes the log."""

    cause: str

    @classmethod
    def of(cls, error: Exception) -> "Malformed":
        if isinstance(error, UnicodeError):
            return cls(NOT_UTF8)
        if isinstance(error, json.JSONDecodeError) and error.msg == "Extra data":
            return cls("more follows its JSON value. End each entry with a newline (LF or CRLF)")
        if isinstance(error, json.JSONDecodeError):
            fault = error.msg.removesuffix(" at").removesuffix(" starting").lower()
            return cls(f"not valid JSON, or cut short ({fault}). Mend or remove the line")
        return cls(f"{error}. Mend or remove the line")


# The line on which it starts, and its value or a Malformed.
Entry = tuple[int, Any]


class Container(NamedTuple):
    # From the file's suffixes and its first bytes.
    recognises: Callable[[list[str], bytes], bool]
    # The second argument tells whether a row of cells could be a table's headings.
    entries: Callable[[LogFile, Callable[[list[str]], bool]], Iterator[Entry]]
    # Whether reading can start at any line, so that a file that grew is not parsed again.
    resumable: bool = False


# JSON Lines.


def _line_entries(log: LogFile, _is_heading: object) -> Iterator[Entry]:
    with log.open() as stream:
        lines = iter(partial(stream.readline, MAX_RECORD_BYTES + 1), b"")
        for number, line in enumerate(lines, log.first_line):
            if len(line) > MAX_RECORD_BYTES:
                _skip_rest(line, stream)
                yield number, Malformed(TOO_LARGE)
            # Files that were joined end to end have a byte order mark on later lines too.
            elif (text := line.removeprefix(BOM_UTF8)) and not text.isspace():
                try:
                    yield number, parse_json(text)
                except ValueError as error:
                    yield number, Malformed.of(error)


def _skip_rest(piece: bytes, stream: io.BufferedReader) -> None:
    while piece and not piece.endswith(b"\n"):
        piece = stream.readline(MIB)


_LINES = Container(lambda _suffixes, _head: True, _line_entries, resumable=True)


# JSON that is not a value to a line: an array, or one or more values spread over lines.

_OPENS_ARRAY = re.compile(rb"\s*\[\s*[]{[]")
# The first line opens an object and leaves it open, and the next does not start a new one.
_OPENS_SPREAD_OBJECT = re.compile(rb"\s*\{([^\n]*[,[{])?[ \t\r]*\n(?!\{)")
# Entries are taken one by one, so that a cut file or a trailing comma loses no whole entry.
_BETWEEN_ENTRIES = re.compile(r"[][\s,]*")
# The parser goes over the whole text to place each fault.
MAX_BROKEN_ENTRIES = 100
_DECODER = json.JSONDecoder()


def _is_document(suffixes: list[str], head: bytes) -> bool:
    head = head.removeprefix(BOM_UTF8)
    if _OPENS_ARRAY.match(head) or _OPENS_SPREAD_OBJECT.match(head):
        return True
    return ".json" in suffixes and head.startswith(b"{") and b"\n" not in head


def _document_entries(log: LogFile, _is_heading: object) -> Iterator[Entry]:
    text = _document_text(log)
    line, counted, start = 1, 0, _next_entry(text, 0)
    broken = 0
    while start < len(text):
        line, counted = line + text.count("\n", counted, start), start
        value, end = _document_entry(text, start)
        broken += isinstance(value, Malformed)
        if broken > MAX_BROKEN_ENTRIES:
            raise log.refused(
                f"over {MAX_BROKEN_ENTRIES} entries are not valid JSON. Export it again"
            )
        yield line, value
        start = _next_entry(text, end)


def _document_text(log: LogFile) -> str:
    with log.open() as stream:
        content = bytearray()
        while chunk := stream.read(MIB):
            content += chunk
            if len(content) > MAX_DOCUMENT_BYTES:
                limit = f"a JSON file may hold {MAX_DOCUMENT_BYTES // MIB} MiB at most"
                raise log.refused(f"{limit}. Export it as JSON Lines, which has no such limit")
        return content.decode("utf-8-sig")


def _next_entry(text: str, position: int) -> int:
    gap = _BETWEEN_ENTRIES.match(text, position)
    return gap.end() if gap else position


def _document_entry(text: str, start: int) -> tuple[Any, int]:
    try:
        _, end = _DECODER.raw_decode(text, start)
        return parse_json(text[start:end].encode()), end
    except RecursionError:
        return Malformed.of(ValueError(TOO_DEEP)), _next_sibling(text, start)
    except ValueError as error:
        return Malformed.of(error), _next_sibling(text, start)


def _next_sibling(text: str, start: int) -> int:
    """Where a broken entry ends: at the next object that is indented as it is."""
    indent = text[text.rfind("\n", 0, start) + 1 : start].replace("[", "")
    found = text.find(f"\n{indent}{{", start)
    return found if found >= 0 else len(text)


_DOCUMENT = Container(_is_document, _document_entries)


# CSV and TSV, as platforms export them and spreadsheets save them.

DELIMITERS = ",;\t|"
# How far down the headings may stand, below a title or notes.
MAX_HEADING_LINE = 30
MAX_HEADING_WORDS = 8
# What databases, pandas and spreadsheets write in a cell that has no value.
NULL_CELLS = frozenset({"NULL", "\\N", "nan", "NaN", "NaT", "<NA>", "#N/A"})


def _table_entries(log: LogFile, is_heading: Callable[[list[str]], bool]) -> Iterator[Entry]:
    csv.field_size_limit(MAX_RECORD_BYTES)
    with log.open() as stream:
        lines = _table_lines(log, io.TextIOWrapper(stream, "utf-8"))
        top = list(islice(lines, MAX_HEADING_LINE))
        above, delimiter, cells = _find_headings(list(possible_headings(top)), is_heading)
        headings = _distinct(log, cells)
        padded = above > 0 and f"{delimiter} " in top[above - 1]
        for span, row in table_rows(chain(top[above:], lines), delimiter, len(cells), padded):
            if isinstance(row, csv.Error):
                cause = f"the row is cut short or badly quoted, up to line {above + span[-1]}"
                advice = "Double each quote inside a quoted cell"
                yield above + span[0], Malformed(f"{cause} ({row}). {advice}")
            elif _holds_data(row, cells):
                yield above + span[0], _table_entry(headings, row)


def _holds_data(row: list[str], heading_cells: list[str]) -> bool:
    """Tables that were joined end to end repeat their headings."""
    stripped = [cell.strip() for cell in row]
    return any(stripped) and stripped != heading_cells


def _named(headings: list[str], cells: list[str]) -> dict[str, str]:
    named = zip(headings, cells, strict=False)
    return {heading: "" if cell in NULL_CELLS else cell for heading, cell in named}


def _distinct(log: LogFile, cells: list[str]) -> list[str]:
    headings = [normalize("NFC", cell) for cell in cells]
    if twice := [name for name, times in Counter(headings).items() if name and times > 1]:
        raise log.refused(f'two columns are headed "{twice[0]}". Rename one')
    return headings


def _table_lines(log: LogFile, text: io.TextIOWrapper) -> Iterator[str]:
    while line := text.readline(MAX_RECORD_BYTES + 1):
        if len(line) > MAX_RECORD_BYTES:
            raise log.refused(TOO_LARGE)
        yield line.removeprefix("\ufeff")


def possible_headings(lines: Iterable[str]) -> Iterator[tuple[int, str, list[str]]]:
    """Each line's number and cells, under each delimiter that a spreadsheet may have used."""
    for number, line in enumerate(lines, 1):
        for delimiter in DELIMITERS:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                yield number, delimiter, [cell.strip() for cell in cells]


def _find_headings(
    rows: list[tuple[int, str, list[str]]], is_heading: Callable[[list[str]], bool]
) -> tuple[int, str, list[str]]:
    """The first row that a format knows as headings, unless it is a one-word title above them."""
    if known := [row for row in rows if _are_short(row[2]) and is_heading(row[2])]:
        return min(known, key=lambda row: (sum(map(bool, row[2])) == 1, row[0], -len(row[2])))
    return min(rows, key=lambda row: (not any(row[2]), row[0], -len(row[2])), default=(0, ",", []))


def _are_short(cells: list[str]) -> bool:
    """Prose that is split at its commas can hold a heading's word too."""
    return all(len(cell.split()) <= MAX_HEADING_WORDS for cell in cells)


def table_rows(
    lines: Iterator[str], delimiter: str, width: int, padded: bool = False
) -> Iterator[tuple[range, list[str] | csv.Error]]:
    """Each row with the numbers of its lines."""
    again, taken, line = deque[str](), list[str](), 1

    def take() -> Iterator[str]:
        while text := again.popleft() if again else next(lines, ""):
            taken.append(text)
            yield text

    while True:
        row: list[str] | csv.Error | None
        try:
            reader = csv.reader(take(), delimiter=delimiter, skipinitialspace=padded, strict=True)
            if (row := next(reader, None)) is None:
                return
        except csv.Error as error:
            row = error
        if delimiter == "\t" and _is_unquoted(taken, row, width):
            row = taken[0].rstrip("\r\n").split("\t")
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
        yield range(line, line := line + len(taken)), row
        taken.clear()


def _is_unquoted(lines: list[str], row: list[str] | csv.Error, width: int) -> bool:
    """Much TSV quotes nothing. There, what reads as one quoted row is lines that are each whole."""
    if isinstance(row, csv.Error):
        if "end of data" in str(row) and not lines[0].endswith("\n"):
            return False
    elif len(lines) == 1:
        return len(row) != width == lines[0].count("\t") + 1
    elif width == 1:
        return False
    return all(line.count("\t") + 1 == width for line in islice(filter(str.strip, lines), 2))


def _table_entry(headings: list[str], cells: list[str]) -> dict[str, str] | Malformed:
    if any(headings[len(cells) :]):
        return Malformed("the row has fewer cells than headings. It may have been cut short")
    if any(cells[len(headings) :]):
        return Malformed("the row has more cells than headings. Quote cells that hold a separator")
    return _named(headings, cells)


def _is_table(suffixes: list[str], head: bytes) -> bool:
    is_json = head.removeprefix(BOM_UTF8).lstrip().startswith((b"{", b"["))
    return bool({".csv", ".tsv"} & set(suffixes)) or (".txt" in suffixes and not is_json)


_DELIMITED = Container(_is_table, _table_entries)


# Workbooks. Each sheet is a table, and the rows of a later one are numbered on from the last.

OTHER_HEADINGS = (
    'no call was read from the sheet "{}", as its headings are not those of a log. If it holds '
    "calls, head it like the other sheets"
)


def _workbook_entries(log: LogFile, is_heading: Callable[[list[str]], bool]) -> Iterator[Entry]:
    line, sheets, unknown = 0, 0, list[Entry]()
    for title, sheet in groupby(sheet_rows(log), lambda row: row[0]):
        before = line
        rows = ((before + number, cells) for _, number, cells in sheet if "".join(cells).strip())
        top = list(islice(rows, MAX_HEADING_LINE))
        stripped = [(number, "", [cell.strip() for cell in cells]) for number, cells in top]
        above, _, heading_cells = _find_headings(stripped, is_heading)
        headings = _distinct(log, heading_cells)
        for line, cells in chain(top, rows):
            if line > above and _holds_data(cells, heading_cells):
                yield line, dict.fromkeys(headings, "") | _named(headings, cells)
        if line > above > 0:
            sheets += 1
            if not is_heading(heading_cells):
                unknown.append((above, Malformed(OTHER_HEADINGS.format(title))))
    # Where no sheet is a log, the whole file is described as holding no calls.
    if len(unknown) < sheets:
        yield from unknown
    log.advance(log.stored_size)


_WORKBOOK = Container(lambda _suffixes, head: head.startswith(ZIP_MAGIC), _workbook_entries)


# Parquet. A row's number serves as its line.

BATCH_ROWS = 64
MAX_SHARED_ROW_BYTES = 1024 * MIB


def _parquet_entries(log: LogFile, _is_heading: object) -> Iterator[Entry]:
    with log.open_stored() as stored:
        try:
            with pq.ParquetFile(stored, buffer_size=MIB, pre_buffer=False) as file:
                yield from enumerate(_parquet_rows(log, file), 1)
        except (pa.ArrowException, OSError, ValueError, OverflowError, RecursionError):
            raise log.refused("the Parquet data is damaged or cut short. Export it again") from None
    log.advance(log.stored_size)


def _parquet_rows(log: LogFile, file: pq.ParquetFile) -> Iterator[Any]:
    room = max(FREELY_SHARED_BYTES, MAX_SHARED_RATIO * log.stored_size)
    for index in range(file.num_row_groups):
        group = file.metadata.row_group(index)
        if group.total_byte_size > MAX_RECORD_BYTES * max(group.num_rows, 1):
            raise log.refused(TOO_LARGE)
        # A column's damaged metadata ends the process when it is looked at, but raises an error
        # when the column is opened. A batch of no rows opens them all.
        next(file.reader.iter_batches(0, [index], use_threads=False), None)
        shared = list(_dictionaries(group))
        # One row's list may hold a shared value many times, and a row cannot be read in pieces.
        worst_row = sum(size * values for size, values in shared) / max(group.num_rows, 1)
        if worst_row > max(room, MAX_SHARED_ROW_BYTES):
            raise log.refused(SHARED_TOO_OFTEN)
        rows = min(BATCH_ROWS, 1 + MAX_RECORD_BYTES // (1 + 2 * sum(size for size, _ in shared)))
        for batch in file.iter_batches(rows, row_groups=[index], use_threads=False):
            if (room := room - batch.nbytes) < 0:
                raise log.refused(SHARED_TOO_OFTEN)
            yield from map(_as_json, batch.to_pylist(maps_as_pydicts="strict"))


def _dictionaries(group: pq.RowGroupMetaData) -> Iterator[tuple[int, int]]:
    """About the size of each, and the number of values that may be a copy of all of it."""
    for column in map(group.column, range(group.num_columns)):
        if start := column.dictionary_page_offset:
            share = (column.data_page_offset - start) / max(1, column.total_compressed_size)
            yield int(max(0, share) * column.total_uncompressed_size), column.num_values


def _as_json(value: Any) -> Any:
    match value:
        case str() | int() | None:
            return value
        case dict():
            # Parquet gives each struct the fields of all its siblings, as nulls.
            return {str(name): _as_json(item) for name, item in value.items() if item is not None}
        case list():
            return [_as_json(item) for item in value]
        case float():
            return value if math.isfinite(value) else None
        case bytes():
            return value.decode(errors="replace")
    return str(value)


_PARQUET = Container(lambda _suffixes, head: head.startswith(PARQUET_MAGIC), _parquet_entries)

# The first that recognises a file reads it.
CONTAINERS: dict[str, Container] = {
    "parquet": _PARQUET,
    "workbook": _WORKBOOK,
    "delimited": _DELIMITED,
    "document": _DOCUMENT,
    "lines": _LINES,
}


def container_of(log: LogFile) -> Container:
    head = log.head()
    return next(each for each in CONTAINERS.values() if each.recognises(log.suffixes, head))
