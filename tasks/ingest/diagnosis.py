"""Says what a file without model calls seems to be."""

from itertools import islice
from typing import Any

from switchgate.schemas.errors import InputError
from switchgate.tasks.ingest.containers import Malformed
from switchgate.tasks.ingest.files import NAME_THE_ENCODING, NOT_UTF8, TOO_LARGE, LogFile
from switchgate.tasks.ingest.records.reader import Reader

EXPECTED = (
    'Expected are JSON lines such as {"request": {"messages": [...]}, "response": {...}}, an '
    "export of a tracing platform or gateway, or a .csv table with prompt and response columns. "
    "For other headings, write a Monitor with `switchgate init` alone, and set its paths and "
    'columns = { prompt = "HEADING", response = "HEADING" } under [traffic].'
)
SIGNATURES = {
    b"\xd0\xcf\x11\xe0": "an old or protected Excel workbook. Save it as .xlsx, without a password",
    b"%PDF": "a PDF",
    b"SQLite format": "an SQLite database. Export its table as CSV or JSON Lines",
    b"version https://git-lfs": "a Git LFS pointer. Fetch the file with `git lfs pull`",
    b"<": "HTML or XML, such as the error page of a failed download",
}
MAX_FILES = 5
MAX_KEYS = 8


def no_calls_error(logs: list[LogFile], reader: Reader) -> InputError:
    described = [describe(log, reader) for log in logs[:MAX_FILES]]
    return InputError("\n".join([*described, EXPECTED]))


def describe(log: LogFile, reader: Reader) -> str:
    return f"{log.name} holds no model calls. It seems to be {_kind(log, reader)}."


def _kind(log: LogFile, reader: Reader) -> str:
    head = log.head().lstrip()
    if known := [kind for signature, kind in SIGNATURES.items() if head.startswith(signature)]:
        return known[0]
    entries = list(islice(reader.entries(log), 100))
    if readable := [entry for _, entry in entries if not isinstance(entry, Malformed)]:
        return _kind_of_entry(readable[0], reader)
    causes = {entry.cause for _, entry in entries}
    if NOT_UTF8 in causes or (entries and b"\0" in head and TOO_LARGE not in causes):
        return f"binary data, or text in another encoding. {NAME_THE_ENCODING}"
    if entries:
        return f"text that cannot be read. On line {entries[0][0]}: {entries[0][1].cause}"
    return "empty, or a heading with no rows"


def _kind_of_entry(entry: Any, reader: Reader) -> str:
    if not isinstance(entry, dict) or not entry:
        return "JSON that holds no objects with fields"
    keys = ", ".join(key[:40] for key in islice(entry, MAX_KEYS))
    name = reader.envelopes.format_of(entry)
    kind = reader.envelopes.known[name].without_calls if name else "other data"
    return f"{kind}. Its fields are {keys}"
