"""The user's own functions, which see each record before anything of it is stored."""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from switchgate.schemas.base import Json
from switchgate.schemas.corpus import Record
from switchgate.schemas.errors import InputError
from switchgate.schemas.outside_code import call_outside, imported
from switchgate.tasks.ingest.records.verbatim import is_chat
from switchgate.tasks.ingest.values import parse_json, strict_json

Transform = Callable[[Json], Json | None]


class _Editable(msgspec.Struct):
    messages: list[Json]
    tools: list[Json] = []
    settings: Json = {}
    output: Json | None = None
    requested_model: str | None = None
    served_model: str | None = None
    label: str | None = None
    conversation_id: str | None = None
    trace_id: str | None = None
    call_id: str | None = None


_OF_REQUEST = ("messages", "tools", "settings")


def load_transforms(names: list[str], folder: Path) -> dict[str, Transform]:
    """Each "package.module:function", installed or in the Monitor's folder."""
    sys.path.insert(0, str(folder))
    try:
        return {name: _load(name) for name in names}
    finally:
        sys.path.remove(str(folder))


def _load(name: str) -> Transform:
    advice = 'Write "module:function", for a module that is installed or beside the Monitor file.'
    function: Transform = imported(name, "transform", advice)
    if not callable(function):
        raise InputError(f'The transform "{name}" is not a function. {advice}')
    return function


def transform(record: Record, transforms: dict[str, Transform]) -> bool:
    """Apply them in order. False when one drops the record."""
    holders = {
        name: record.request if name in _OF_REQUEST else record
        for name in _Editable.__struct_fields__
    }
    for name, function in transforms.items():
        fields = {field: getattr(holder, field) for field, holder in holders.items()}
        edited = _apply(function, fields, f'{record.source}:{record.line}: the transform "{name}"')
        if edited is None:
            return False
        for field, holder in holders.items():
            setattr(holder, field, getattr(edited, field))
    return True


def _apply(function: Transform, fields: Json, culprit: str) -> _Editable | None:
    edited = call_outside(culprit, function, fields)
    if edited is None:
        return None
    with suppress(TypeError, ValueError, msgspec.ValidationError):
        checked = msgspec.convert(parse_json(strict_json(edited)), _Editable)
        if _is_well_formed([*checked.messages, *filter(None, [checked.output])]):
            return checked
    raise InputError(f"{culprit} must return None, or the record in the shape that it was given.")


def _is_well_formed(messages: list[Json]) -> bool:
    """A role that no API takes is left for the rules to find."""
    has_roles = all(isinstance(message.get("role"), str) for message in messages)
    return has_roles and is_chat({"messages": [each | {"role": "assistant"} for each in messages]})
