"""Reads users' feedback from the logs.

It may come days after its call, in an edited line or in a line of its own. So it is kept beside the
corpus, whose records never change, and setting `feedback_field` needs no reingest.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from math import isfinite
from typing import Any

from switchgate.schemas.monitor import Monitor
from switchgate.store.feedback import Rating, RatingStore
from switchgate.store.home import Home
from switchgate.tasks.ingest.duplicates import identify
from switchgate.tasks.ingest.files import LogFile
from switchgate.tasks.ingest.records.reader import Reader
from switchgate.tasks.ingest.values import as_name, at, first

GOOD = ("true", "yes", "up", "thumbsup", "like", "liked", "good", "positive", "👍")
BAD = ("false", "no", "down", "thumbsdown", "dislike", "disliked", "bad", "negative", "👎")
WORDS = dict.fromkeys(GOOD, 1.0) | dict.fromkeys(BAD, 0.0)
CALL_IDS = ("call_id", "request_id", "span_id", "context.span_id", "id")
TRACE_IDS = ("trace_id", "traceId", "context.trace_id")


def gather_feedback(
    home: Home, monitor: Monitor, reader: Reader, every: Sequence[LogFile], new: Sequence[LogFile]
) -> None:
    """From the new stretches of the logs, or from all of them for a field that is new itself."""
    if field := monitor.traffic.feedback_field:
        store = RatingStore(home, monitor.name, field)
        logs = new if store.last_added() else every
        store.add(rating for log in logs for rating in _ratings(reader, log, field))


def as_rating(logged: Any) -> float | None:
    """A number where higher is better. Tables hold it as text."""
    if isinstance(logged, str):
        logged = WORDS.get(re.sub(r"[\s_-]", "", logged.lower()), logged.replace(",", "."))
    try:
        return float(logged) if isfinite(float(logged)) else None
    except (TypeError, ValueError, OverflowError):
        return None


def _ratings(reader: Reader, log: LogFile, field: str) -> Iterator[Rating]:
    for line, entry in reader.entries(log):
        if (value := as_rating(at(entry, field))) is None:
            continue
        if record := reader.record_at(entry, log.name, line):
            identify(record, "", Counter())
            # A span that wraps the call has no record of its own, and is found by its id.
            about = {record.fingerprint, record.span_id}
        else:
            about = {as_name(first(entry, *ids)) for ids in (CALL_IDS, TRACE_IDS)}
        yield from (Rating(one, value) for one in about if one)
