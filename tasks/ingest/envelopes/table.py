"""A plain table of prompts and responses. A cell is text, unless it holds messages."""

from functools import partial
from typing import Any
from unicodedata import normalize

from switchgate.schemas.base import Json
from switchgate.schemas.monitor import Columns
from switchgate.tasks.ingest.dialects.base import Blocked, LoggedTurn
from switchgate.tasks.ingest.envelopes.bare import ends_in_answer
from switchgate.tasks.ingest.envelopes.base import Envelope, LoggedCall, usage_beside
from switchgate.tasks.ingest.envelopes.cells import messages_in, parts_in
from switchgate.tasks.ingest.records.settings import fields_beside
from switchgate.tasks.ingest.values import (
    as_dict,
    as_text,
    without,
)

# How programs print a missing value. An answer may well be one of these words.
NO_TEXT = ("None", "null", "undefined")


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
    prompt, system = (
        None if cell[name] in NO_TEXT else cell[name] for name in ("prompt", "system")
    )
    request = _request(prompt)
    if not answer and ends_in_answer(turns := as_dict(request).get("messages", request)):
        request, answer = as_dict(request) | {"messages": turns[:-1]}, turns[-1]
    fields, unread = fields_beside(
        without(cells, *headings.values()), names_model=bool(cell["model"])
    )
    return LoggedCall(
        requests=[request, {"system": as_text(system)}, fields],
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
    if parts := parts_in(prompt):
        return {"messages": [LoggedTurn("user", parts)]}
    if isinstance(prompt, list):
        return {"messages": prompt}
    held = messages_in(prompt) if isinstance(prompt, str) else as_dict(prompt).get("messages")
    if held and not isinstance(held, Blocked):
        return held if isinstance(prompt, str) else prompt
    return {"messages": [LoggedTurn("user", [held or as_text(prompt)])]}


def _reply(answer: Any) -> Any:
    held = messages_in(answer) if isinstance(answer, str) else answer
    if isinstance(held, Blocked):
        return None
    is_structured = isinstance(held, list | dict)
    return held if is_structured else {"role": "assistant", "content": as_text(answer)}
