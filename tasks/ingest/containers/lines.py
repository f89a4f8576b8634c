"""JSON Lines."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import partial
from io import BufferedReader

from switchgate.tasks.ingest.containers.base import TOO_LARGE, Container, Entry, LogFile, Malformed
from switchgate.tasks.ingest.limits import MAX_RECORD_BYTES, MIB
from switchgate.tasks.ingest.values import parse_json


def _entries(log: LogFile, _is_heading: object) -> Iterator[Entry]:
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


def _skip_rest(piece: bytes, stream: BufferedReader) -> None:
    while piece and not piece.endswith(b"\n"):
        piece = stream.readline(MIB)


CONTAINER = Container(lambda _suffixes, _head: True, _entries, resumable=True)
