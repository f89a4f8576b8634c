"""A plain table of prompts and responses. Its cells are text, and are never decoded."""

from functools import partial

from switchgate.schemas.base import Json
from switchgate.schemas.monitor import Columns
from switchgate.tasks.ingest.dialects.base import LoggedTurn
from switchgate.tasks.ingest.envelopes.base import Envelope, LoggedCall
from switchgate.tasks.ingest.values import as_text


def table_envelope(columns: Columns) -> Envelope:
    headings = {ours: _folded(theirs) for ours, theirs in columns}
    return Envelope(
        lambda row: headings["prompt"] in map(_folded, row) and "messages" not in row,
        partial(_read, headings),
        "a table",
    )


def _folded(heading: str) -> str:
    return "_".join(heading.casefold().split())


def _read(headings: dict[str, str], row: Json) -> LoggedCall:
    cells = {_folded(heading): cell for heading, cell in row.items()}
    cell = {ours: cells.get(theirs) for ours, theirs in headings.items()}
    prompt, answer = cell["prompt"], cell["response"] or cells.get("completion", cell["response"])
    turns = prompt if isinstance(prompt, list) else [LoggedTurn("user", [as_text(prompt)])]
    structured = isinstance(answer, list | dict)
    return LoggedCall(
        requests=[{"system": as_text(cell["system"]), "messages": turns}],
        replies=[answer if structured else {"role": "assistant", "content": as_text(answer)}],
        requested_model=cell["model"],
        started=cell["timestamp"],
        label=cell["category"],
        call_id=cells.get("id"),
        conversation_id=cells.get("conversation_id"),
        trace_id=cells.get("trace_id"),
    )
