"""What makes a call the same call, in whichever file and however often it is read."""

from collections import Counter
from hashlib import sha256

import msgspec

from switchgate.schemas.corpus import Record

MARK_DIGITS = 16


def short_hash(content: bytes) -> str:
    return sha256(content).hexdigest()[:32]


def mark_of(fingerprint: str) -> int:
    """What the occurrences of a fingerprint are counted under."""
    return int(fingerprint[:MARK_DIGITS], 16)


def is_nameless(record: Record) -> bool:
    return record.call_id is None


def identify(record: Record, lineage: str, occurrences: Counter[int]) -> None:
    """Set a record's fingerprint and key. `occurrences` counts the fingerprints of its file.

    An id alone is not enough, since loggers reuse them. Without one, two calls with the same
    content are still two calls, so the key counts them. Without a time either, the same content
    in an unrelated file is another call too.
    """
    request = record.request
    asked = request.messages, request.tools, request.settings, record.requested_model
    answer = record.output if is_nameless(record) else None
    ids = record.call_id, record.batch_id, record.trace_id
    # A call stays the same when a tool such as jq, or a database, puts its keys in another order.
    content = msgspec.json.encode((ids, record.timestamp, asked, answer), order="sorted")
    record.size = len(content)
    record.key = record.fingerprint = short_hash(content)
    if is_nameless(record):
        # Calls that `where` drops are counted apart, so that the stored ones tell the next number.
        mark = mark_of(record.fingerprint if record.wanted else record.fingerprint[::-1])
        occurrences[mark] += 1
        place = "" if record.timestamp else lineage
        record.key = short_hash(f"{record.fingerprint} {occurrences[mark]} {place}".encode())
