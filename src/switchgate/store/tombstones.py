"""What was erased, so that no ingest brings it back. A tombstone is a hash, and never an id."""

from collections.abc import Iterable

from sqlmodel import col, insert, select, update

from switchgate.schemas.tables import MonitorRow, TombstoneRow
from switchgate.store.home import Home


def tombstones_of(home: Home, monitor_name: str) -> frozenset[str]:
    with home.session() as session:
        query = select(TombstoneRow.mark).where(TombstoneRow.monitor == monitor_name)
        return frozenset(session.exec(query))


def add_tombstones(home: Home, monitor_name: str, marks: Iterable[str]) -> None:
    """The corpus gets a new revision, so an ingest that began without them starts again."""
    advance = update(MonitorRow).where(col(MonitorRow.name) == monitor_name)
    with home.session() as session:
        session.exec(advance.values(revision=MonitorRow.revision + 1))
        known = session.exec(select(TombstoneRow.mark).where(TombstoneRow.monitor == monitor_name))
        if rows := [{"monitor": monitor_name, "mark": one} for one in set(marks) - set(known)]:
            session.exec(insert(TombstoneRow), params=rows)
