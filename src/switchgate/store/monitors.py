"""A Monitor's identity, and its frozen judge pool."""

from contextlib import suppress

from sqlalchemy.exc import IntegrityError
from sqlmodel import Session, col, update

from switchgate.schemas.monitor import Monitor
from switchgate.schemas.tables import MonitorRow, now
from switchgate.store.home import Home


def judge_pool(monitor: Monitor) -> list[list[str]]:
    return [[name, monitor.entry(name).model] for name in monitor.run.judges]


def register(home: Home, monitor: Monitor) -> MonitorRow:
    # Another process may register the same name at the same moment; its row serves as well.
    with suppress(IntegrityError), home.session() as session:
        if session.get(MonitorRow, monitor.name) is None:
            session.add(MonitorRow(name=monitor.name))
    with home.session() as session:
        return session.get_one(MonitorRow, monitor.name)


def pool_as_frozen(home: Home, monitor: Monitor) -> list[list[str]]:
    """Empty until it is."""
    with home.session() as session:
        row = session.get(MonitorRow, monitor.name)
    return row.judge_pool if row else []


def freeze_first_pool(session: Session, monitor: Monitor) -> None:
    """Until money is spent, the judges in the file are only a draft."""
    row = session.get_one(MonitorRow, monitor.name)
    if not row.judge_pool and monitor.run.judges:
        row.judge_pool, row.pool_frozen_at = judge_pool(monitor), now()


def freeze_pool(home: Home, monitor: Monitor) -> MonitorRow:
    register(home, monitor)
    with home.session() as session:
        row = session.get_one(MonitorRow, monitor.name)
        if row.judge_pool != judge_pool(monitor):
            row.judge_pool, row.pool_frozen_at = judge_pool(monitor), now()
        return row


def take_turn(session: Session, monitor_name: str, approvals: int = 0) -> None:
    """Writing the Monitor's row first makes transactions that start together follow one another."""
    row = update(MonitorRow).where(col(MonitorRow.name) == monitor_name)
    session.exec(row.values(approvals=col(MonitorRow.approvals) + approvals))


def is_registered(home: Home, monitor_name: str) -> bool:
    with home.session() as session:
        return session.get(MonitorRow, monitor_name) is not None
