"""A lease keeps two processes off one Run. Prefect cannot: it shows a killed flow as running."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import timedelta
from uuid import uuid4

import psutil
from sqlalchemy import Connection, bindparam
from sqlalchemy.exc import OperationalError
from sqlmodel import Session, SQLModel, col, update

from switchgate.schemas.errors import InputError
from switchgate.schemas.tables import RunRow, now
from switchgate.store.runs import Run

TERM = timedelta(seconds=120)
RENEW_EVERY_SECONDS = 20

# The Run that this context holds, and as whom, so that a stage can share its flow's lease.
_held: ContextVar[tuple[str, str] | None] = ContextVar("lease", default=None)
# Leases that this process gave up, though the database could not be told.
_given_up: set[str] = set()
# Built once, as it is part of each of the ledger's commits.
_RUNS = SQLModel.metadata.tables[str(RunRow.__tablename__)]
_RENEW = _RUNS.update().where(
    _RUNS.c.id == bindparam("run"), _RUNS.c.lease_owner == bindparam("owner")
)


@contextmanager
def lease(run: Run) -> Iterator[str]:
    """Hold the Run for this block, and yield the owner's name."""
    if (held := _held.get()) and held[0] == run.id:
        yield held[1]
        return
    owner = _take(run)
    token, done = _held.set((run.id, owner)), threading.Event()
    threading.Thread(target=_keep_alive, args=(run, owner, done), daemon=True).start()
    try:
        yield owner
    finally:
        done.set()
        _held.reset(token)
        _given_up.add(owner)
        with suppress(OperationalError), run.home.session() as session:
            _hand_over(session, run, owner, None)


def renew(connection: Connection, run: Run, owner: str) -> None:
    """As part of a transaction, this also stops an owner that was taken for dead from writing."""
    given = {"run": run.id, "owner": owner, "lease_until": now() + TERM}
    if not connection.execute(_RENEW, given).rowcount:
        raise InputError(f"Another process has taken over Run {run.id}. Let that one finish it.")


def is_held(row: RunRow) -> bool:
    if not row.lease_owner or not row.lease_until or row.lease_owner in _given_up:
        return False
    host, pid, started, _ = row.lease_owner.rsplit(" ", 3)
    if host == socket.gethostname():
        return _start_of(int(pid)) == started
    return row.lease_until > now()


def _take(run: Run) -> str:
    row = run.row()
    owner = f"{socket.gethostname()} {os.getpid()} {_start_of(os.getpid())} {uuid4().hex[:8]}"
    with run.home.session() as session:
        if is_held(row) or not _hand_over(session, run, row.lease_owner, owner):
            holder = " process ".join((row.lease_owner or "another machine").split()[:2])
            raise InputError(f"Run {run.id} is being run by {holder}. Wait for it, or stop it.")
    return owner


def _hand_over(session: Session, run: Run, old: str | None, new: str | None) -> bool:
    change = update(RunRow).where(col(RunRow.id) == run.id, col(RunRow.lease_owner) == old)
    return bool(session.exec(change.values(lease_owner=new, lease_until=now() + TERM)).rowcount)


def _keep_alive(run: Run, owner: str, done: threading.Event) -> None:
    while not done.wait(RENEW_EVERY_SECONDS):
        # If the lease is lost, the ledger's next commit says so.
        with suppress(OperationalError, InputError), run.home.transaction() as connection:
            renew(connection, run, owner)


def _start_of(pid: int) -> str | None:
    """When a living process began, which tells it from a later one with the same id."""
    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        # Counted from boot, as the wall clock may be set while it runs.
        return f"{process.create_time() - psutil.boot_time():.2f}"
    except psutil.Error:
        return None
