"""A call whose request was edited in its log, as by a redaction, replaces its earlier record."""

from dataclasses import dataclass, field
from datetime import datetime

from switchgate.schemas.corpus import Record

# A call's id and its time. Loggers reuse ids, so neither is enough alone.
Occasion = tuple[str | None, datetime | None]


@dataclass
class Edits:
    # The keys of the records that were stored from files which have since been edited.
    stored: dict[Occasion, set[str]] = field(default_factory=dict)
    _logged_again: set[str] = field(default_factory=set)
    _unchanged: set[str] = field(default_factory=set)

    def remember(self, key: str, call_id: str, time: datetime) -> None:
        self.stored.setdefault((call_id, time), set()).add(key)

    def meet(self, record: Record) -> None:
        if self.stored and (keys := self.stored.get((record.call_id, record.timestamp))):
            self._logged_again |= keys
            self._unchanged.add(record.key)

    @property
    def replaced(self) -> set[str]:
        """Several calls may share an id and a time, so one that is still in the log stays."""
        return self._logged_again - self._unchanged
