"""Where the next pull begins: before any call that may yet arrive, or yet finish."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta

from msgspec.structs import replace

from switchgate.schemas.source import Pull
from switchgate.schemas.tables import now

# A call that has had no end for this long never will, and is stored as it is.
LONGEST_CALL = timedelta(hours=24)
# A long pull goes in stretches, oldest first, so that a failure does not cost the finished ones.
STRETCHES = 10
SHORTEST_STRETCH, LONGEST_STRETCH = timedelta(days=1), timedelta(days=365)


def whole_minute(moment: datetime) -> datetime:
    return moment.replace(second=0, microsecond=0)


class Position:
    """Follows one pull, and counts fates by the minute until it is known which will recur."""

    def __init__(self, before: Pull, overlap: timedelta) -> None:
        self._before, self._overlap = before, overlap
        self._end = now()
        self._read_to = self._newest = before.position
        self._oldest_unfinished = self._end
        self._fates: Counter[tuple[datetime, str]] = Counter()

    def stretches(self) -> Iterator[tuple[datetime, datetime]]:
        """Asking for the next says that the last one was read to its end."""
        length = (self._end - self._read_to) / STRETCHES
        length = min(max(length, SHORTEST_STRETCH), LONGEST_STRETCH)
        while self._read_to < self._end:
            end = min(whole_minute(self._read_to + length), self._end)
            yield self._read_to, end
            self._read_to = end

    def saw(self, started: datetime) -> None:
        self._newest = max(self._newest, started)

    def waits_for(self, started: datetime) -> bool:
        """Hold the position before an unfinished call, unless it is too old to finish."""
        if may_finish := self._end - started < LONGEST_CALL:
            self._oldest_unfinished = min(self._oldest_unfinished, started)
        return may_finish

    def count(self, fate: str, started: datetime | None) -> None:
        self._fates[whole_minute(started or self._end), fate] += 1

    def pull(self) -> Pull:
        # From the newest call and not the clock: after an exporter's outage, its backlog is read.
        safe = min(min(self._newest, self._read_to) - self._overlap, self._oldest_unfinished)
        position = max(self._before.position, whole_minute(safe))
        settled, recent = Counter(self._before.settled), Counter[str]()
        for (minute, fate), count in self._fates.items():
            (settled if minute < position else recent)[fate] += count
        return replace(self._before, position=position, settled=dict(settled), recent=dict(recent))
