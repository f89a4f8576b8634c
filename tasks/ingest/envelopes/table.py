"""A plain table of prompts and responses. A cell is text, unless it holds messages."""

import ast
import re
import warnings
from functools import partial
from typing import Any
from unicodedata import normalize

from switchgate.schemas.base import Json
from switchgate.schemas.monitor import Columns
from switchgate.tasks.ingest.dialects import read_as
from switchgate.tasks.ingest.dialects.base import Blocked, LoggedTurn, blocks_of
from switchgate.tasks.ingest.envelopes.base import Envelope, LoggedCall, usage_beside
from switchgate.tasks.ingest.exclusions import fault_of_text
from switchgate.tasks.ingest.limits import MIB
from switchgate.tasks.ingest.records.settings import fields_beside
from switchgate.tasks.ingest.values import (
    as_dict,
    as_text,
    decoded,
    parse_json,
    strict_json,
    without,
)

_OPENS_MESSAGES = re.compile(
    r"""\s*"?\[*\s*\{\s*\\?["'](role|content|messages|choices|from|parts|lc|model|id|type)\\?["']"""
)
_NAMES_A_ROLE = re.compile(r"""["'](role|from|choices|lc)\\?["']\s*:""")
# Outside its strings, NumPy's print of a list has no commas, and wraps inner lists in array().
_NUMPY = re.compile(
    r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")|(?<=\})(\s+)(?=\{)|\barray(?=\()|,\s*dtype=\w+"""
)
# Python's parser takes a hundred times the memory of its text.
MAX_PRINTED = 4 * MIB


def table_envelope(columns: Columns) -> Envelope:
    headings = {ours: _folded(theirs) for ours, theirs in columns}
    return Envelope(
        lambda row: headings["prompt"] in map(_folded, row) and "messages" not in row,
        partial(_read, headings),
        "a table",
    )


def _folded(heading: str) -> str:
    return "_".join(normalize("NFC", heading).casefold().split())


def _read(headings: dict[str, str], row: Json) -> LoggedCall:
    cells = {_folded(heading): cell for heading, cell in row.items()}
    cell = {ours: cells.get(theirs) for ours, theirs in headings.items()}
    answer = cell["response"] or cells.get("completion", cell["response"])
    fields, unread = fields_beside(
        without(cells, *headings.values()), names_model=bool(cell["model"])
    )
    return LoggedCall(
        requests=[_request(cell["prompt"]), {"system": as_text(cell["system"])}, fields],
        replies=[_reply(answer)],
        unread=unread,
        requested_model=cell["model"],
        usage=usage_beside(cells),
        started=cell["timestamp"],
        label=cell["category"],
        call_id=cells.get("id"),
        conversation_id=cells.get("conversation_id"),
        trace_id=cells.get("trace_id"),
    )


def _request(prompt: Any) -> Any:
    if isinstance(prompt, list):
        return {"messages": prompt}
    held = _messages_in(prompt) if isinstance(prompt, str) else as_dict(prompt).get("messages")
    if held and not isinstance(held, Blocked):
        return held if isinstance(prompt, str) else prompt
    return {"messages": [LoggedTurn("user", [held or as_text(prompt)])]}


def _reply(answer: Any) -> Any:
    held = _messages_in(answer) if isinstance(answer, str) else answer
    if isinstance(held, Blocked):
        return None
    is_structured = isinstance(held, list | dict)
    return held if is_structured else {"role": "assistant", "content": as_text(answer)}


def _messages_in(cell: str) -> Any:
    """The messages or the body that a cell holds, as JSON or as pandas prints them.

    None for any other text, and Blocked where they are cut short or cannot be parsed.
    """
    if not _OPENS_MESSAGES.match(cell):
        return None
    value = decoded(cell)
    if isinstance(value, str) and (value := _unprinted(cell)) is None:
        fault = fault_of_text(cell) or "flattened"
        return Blocked(fault) if _NAMES_A_ROLE.search(cell) else None
    turns = as_dict(value).get("messages") or value
    are_turns = all(_is_turn(turn) for item in blocks_of(turns) for turn in blocks_of(item))
    return value if are_turns or isinstance(as_dict(value).get("choices"), list) else None


def _is_turn(item: Any) -> bool:
    """A record of some user with their role is none."""
    says = as_dict(item).keys() & {"content", "parts", "value", "kwargs", "data", "tool_calls"}
    return bool(says) and read_as("message", item) is not None


def _unprinted(text: str) -> Any:
    if len(text) > MAX_PRINTED:
        return None
    literal = _NUMPY.sub(lambda found: found[1] or ("," if found[2] else ""), text.strip())
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse_json(strict_json(ast.literal_eval(literal)))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None
