"""Span attributes, under whichever conventions wrote them. One span often follows several."""

from functools import reduce

from switchgate.schemas.base import Json
from switchgate.tasks.ingest.envelopes import ai_sdk, genai, openinference
from switchgate.tasks.ingest.envelopes.base import Call
from switchgate.tasks.ingest.values import as_dict, decoded

# Each has is_call(attributes), which is None where it cannot tell, and read(attributes).
CONVENTIONS = (openinference, ai_sdk, genai)


def attributes_of(holder: Json) -> Json:
    """Those under `attributes`, and those that a table keeps as `attributes.NAME` columns."""
    columns = {
        name.removeprefix("attributes."): value
        for name, value in holder.items()
        if name.startswith("attributes.") and value not in (None, "")
    }
    return as_dict(decoded(holder.get("attributes"))) | columns


def is_call(attributes: Json) -> bool:
    verdicts = (convention.is_call(attributes) for convention in CONVENTIONS)
    return next((verdict for verdict in verdicts if verdict is not None), False)


def read_attributes(attributes: Json) -> Call:
    calls = (convention.read(attributes) for convention in CONVENTIONS if attributes)
    return reduce(Call.completed_by, calls, Call())
