"""JSON that is not a value to a line: an array, or one or more values spread over lines."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import Any

from switchgate.tasks.ingest.containers.base import Container, Entry, LogFile, Malformed
from switchgate.tasks.ingest.limits import MAX_DOCUMENT_BYTES, MIB
from switchgate.tasks.ingest.values import TOO_DEEP, parse_json

_OPENS_ARRAY = re.compile(rb"\s*\[\s*[]{[]")
# The first line opens an object and leaves it open, and the next does not start a new one.
_OPENS_SPREAD_OBJECT = re.compile(rb"\s*\{([^\n]*[,[{])?[ \t\r]*\n(?!\{)")
# Entries are taken one by one, so that a cut file or a trailing comma loses no whole entry.
_BETWEEN_ENTRIES = re.compile(r"[][\s,]*")
# The parser goes over the whole text to place each fault.
MAX_BROKEN_ENTRIES = 100
_DECODER = json.JSONDecoder()


def _recognises(suffixes: list[str], head: bytes) -> bool:
    head = head.removeprefix(BOM_UTF8)
    if _OPENS_ARRAY.match(head) or _OPENS_SPREAD_OBJECT.match(head):
        return True
    return ".json" in suffixes and head.startswith(b"{") and b"\n" not in head


def _entries(log: LogFile, _is_heading: object) -> Iterator[Entry]:
    text = _text(log)
    line, counted, start = 1, 0, _next_entry(text, 0)
    broken = 0
    while start < len(text):
        line, counted = line + text.count("\n", counted, start), start
        value, end = _entry(text, start)
        broken += isinstance(value, Malformed)
        if broken > MAX_BROKEN_ENTRIES:
            raise log.refused(
                f"over {MAX_BROKEN_ENTRIES} entries are not valid JSON. Export it again"
            )
        yield line, value
        start = _next_entry(text, end)


def _text(log: LogFile) -> str:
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


def _entry(text: str, start: int) -> tuple[Any, int]:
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


CONTAINER = Container(_recognises, _entries)
