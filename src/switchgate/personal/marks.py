"""The hashes that stand for a person's ids, in the corpus and in tombstones."""

from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from hashlib import sha256

# The fields of a record in which each option of `erase` looks. A record's key is its own tombstone.
ID_FIELDS = {
    "id": ("call_id", "span_id", "batch_id"),
    "conversation": ("conversation_id", "trace_id"),
}
_AGED = "before:"


def tombstone(kind: str, id_: str) -> str:
    return f"{kind}:{sha256(id_.encode(errors='replace')).hexdigest()[:32]}"


@lru_cache(maxsize=4096)
def user_mark(user_field: str | None, id_: str) -> str:
    """How the corpus holds a user's id. The same id in another field may be another person's."""
    return tombstone(f"user@{user_field or ''}", id_)


def aged_mark(oldest: datetime) -> str:
    """The tombstone of every record from before this time."""
    return f"{_AGED}{oldest.isoformat()}"


def erased_until(tombstones: Iterable[str]) -> datetime | None:
    times = (one.removeprefix(_AGED) for one in tombstones if one.startswith(_AGED))
    return max(map(datetime.fromisoformat, times), default=None)
