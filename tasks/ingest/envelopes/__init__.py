"""Envelopes find the request, the reply and the ids of a call in each logger's entries."""

from collections.abc import Mapping
from typing import Any

from switchgate.schemas.base import Json
from switchgate.schemas.extension import LogFormat
from switchgate.schemas.monitor import Columns
from switchgate.tasks.ingest.envelopes import (
    bare,
    batch,
    bedrock,
    braintrust_opik,
    helicone,
    langfuse,
    langsmith,
    litellm,
    plain,
    spans,
)
from switchgate.tasks.ingest.envelopes.base import Envelope
from switchgate.tasks.ingest.envelopes.plain import outside_envelope
from switchgate.tasks.ingest.envelopes.table import table_envelope
from switchgate.tasks.ingest.values import decoded, dicts, first

# The first that recognises an entry reads it.
ENVELOPES: dict[str, Envelope] = {
    "plain": plain.ENVELOPE,
    "batch": batch.ENVELOPE,
    "table": table_envelope(Columns()),
    "bedrock": bedrock.ENVELOPE,
    "litellm": litellm.ENVELOPE,
    "helicone": helicone.ENVELOPE,
    "langsmith": langsmith.ENVELOPE,
    "braintrust": braintrust_opik.BRAINTRUST,
    "opik": braintrust_opik.OPIK,
    "langfuse": langfuse.ENVELOPE,
    "spans": spans.ENVELOPE,
    "messages": bare.ENVELOPE,
}


class Envelopes:
    """The known envelopes, behind the Monitor's own formats and its own table's headings."""

    def __init__(self, columns: Columns, formats: Mapping[str, LogFormat] | None = None) -> None:
        self.known = ENVELOPES | {"table": table_envelope(columns)}
        if columns.prompt != Columns().prompt:
            self.known = {"table": self.known["table"]} | self.known
        own = {name: outside_envelope(name, one) for name, one in (formats or {}).items()}
        self.known = own | {name: one for name, one in self.known.items() if name not in own}

    def format_of(self, entry: Any) -> str | None:
        if isinstance(entry, dict) and entry:
            for name, envelope in self.known.items():
                if envelope.recognises(entry):
                    return name
        return None

    def is_heading(self, cells: list[str]) -> bool:
        return self.format_of(dict.fromkeys(cells)) is not None

    def unbundled(self, entry: Any) -> list[Any]:
        """The entry itself, or the entries inside it if it is a list, a page or a trace."""
        if isinstance(entry, str):
            entry = decoded(entry)
        inside = self._inside(entry) if isinstance(entry, dict) else dicts(entry) and entry
        return [one for each in inside for one in self.unbundled(each)] if inside else [entry]

    def _inside(self, entry: Json) -> list[Any] | None:
        # A row of MLflow's table of traces has its application's request beside the spans.
        if not entry or ("request" in entry and "spans" not in entry):
            return None
        for envelope in self.known.values():
            if inside := envelope.unbundle(entry):
                return inside
        return dicts(first(entry, "data", "traces")) if self.format_of(entry) is None else None
