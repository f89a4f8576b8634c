"""A log format that an extension adds: it turns each entry into a plain traffic line."""

from switchgate.schemas.base import Json
from switchgate.schemas.errors import InputError
from switchgate.schemas.extension import LogFormat
from switchgate.schemas.outside_code import call_outside
from switchgate.tasks.ingest.envelopes import plain
from switchgate.tasks.ingest.envelopes.base import Call, Envelope
from switchgate.tasks.ingest.values import parse_json, strict_json


def outside_envelope(name: str, log_format: LogFormat) -> Envelope:
    culprit, keys = f'The format "{name}"', set(log_format.keys)

    def as_json(entry: Json) -> object:
        return parse_json(strict_json(log_format.read(entry)))

    def read(entry: Json) -> Call | None:
        line = call_outside(culprit, as_json, entry)
        if line is None:
            return None
        if not isinstance(line, dict) or "request" not in line:
            raise InputError(f'{culprit} must return None, or a line with a "request".')
        return plain.ENVELOPE.read(line)

    return Envelope(
        lambda entry: entry.keys() >= keys, read, f'a log of the format "{name}", with no calls'
    )
