"""The record of every attempt, written together with the answers.

Writes are committed in groups and off the event loop: a commit for each would cost more than the
call that it records.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from sqlalchemy import bindparam
from sqlmodel import SQLModel, col, func, select

from switchgate.gateway.calls import Answer, Call, CallKey
from switchgate.gateway.spool import Spool
from switchgate.schemas.base import Json
from switchgate.schemas.model import Usage
from switchgate.schemas.tables import AttemptRow, now
from switchgate.store.lease import renew
from switchgate.store.runs import Run

GATHER_SECONDS = 0.004

# Built once and run without the ORM, which would triple the cost of a commit.
_TABLE = SQLModel.metadata.tables[str(AttemptRow.__tablename__)]
_KEY = ("run_id", "call", "attempt")
_RESERVE = _TABLE.insert()
_SETTLE = _TABLE.update().where(*(_TABLE.c[name] == bindparam(f"of_{name}") for name in _KEY))


@dataclass
class _Group:
    committed: asyncio.Future[None]
    reservations: list[Json] = field(default_factory=list)
    settlements: list[Json] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)


class Ledger:
    """Each method that writes returns only when the write is on disk."""

    def __init__(self, run: Run, lease_owner: str) -> None:
        self._run, self._owner = run, lease_owner
        self._spool = Spool(run)
        self._attempts = _attempts_so_far(run)
        self._open: _Group | None = None
        self._writing = asyncio.Lock()
        # Its own, so that no commit waits behind reads from a bucket.
        self._thread = ThreadPoolExecutor(1)
        self._writers: set[asyncio.Task[None]] = set()
        self.overruns = _overruns(run)

    async def answer_to(self, call: Call) -> Answer | None:
        return await self._spool.read(str(call.key))

    async def reserve(self, call: Call, usd: float) -> Json:
        """Record an attempt that is about to be sent, and return its identity."""
        key = str(call.key)
        self._attempts[key] = self._attempts.get(key, 0) + 1
        attempt = {"run_id": self._run.id, "call": key, "attempt": self._attempts[key]}
        about = {"purpose": call.key.purpose, "model": call.model.name, "sent_at": now()}
        group = self._group()
        group.reservations.append(
            attempt | about | {"state": "reserved", "reserved_usd": usd, "usd": usd}
        )
        await asyncio.shield(group.committed)
        return {f"of_{name}": value for name, value in attempt.items()}

    async def settle(
        self, attempt: Json, state: str, usd: float, usage: Usage | None, fault: str | None
    ) -> None:
        tokens = {
            "input_tokens": usage and usage.input,
            "cached_tokens": usage and usage.cached,
            "output_tokens": usage and usage.output,
        }
        group = self._group()
        group.settlements.append(attempt | tokens | {"state": state, "usd": usd, "fault": fault})
        await asyncio.shield(group.committed)

    def keep(self, answer: Answer) -> asyncio.Future[None]:
        """Store how a call ended. It joins the same group as a settlement made right after."""
        group = self._group()
        group.answers.append(answer)
        return group.committed

    def close(self) -> None:
        """A commit that has begun must end before the lease is given up."""
        self._thread.shutdown()

    def _group(self) -> _Group:
        if self._open is None:
            self._open = _Group(asyncio.get_running_loop().create_future())
            writer = asyncio.create_task(self._commit(self._open))
            self._writers.add(writer)
            writer.add_done_callback(self._writers.discard)
        return self._open

    async def _commit(self, group: _Group) -> None:
        # The group goes on filling: from calls that this turn of the loop woke, and for as long as
        # the one before it is being written.
        await asyncio.sleep(GATHER_SECONDS)
        async with self._writing:
            self._open = None
            try:
                await asyncio.get_running_loop().run_in_executor(self._thread, self._write, group)
            except Exception as error:
                group.committed.set_exception(error)
            else:
                group.committed.set_result(None)

    def _write(self, group: _Group) -> None:
        # Answers go first. A crash between the two then overstates the spend, and loses nothing.
        if group.answers:
            self._spool.add(group.answers)
        with self._run.home.transaction() as connection:
            renew(connection, self._run, self._owner)
            if group.reservations:
                connection.execute(_RESERVE, group.reservations)
            if group.settlements:
                connection.execute(_SETTLE, group.settlements)


def spent_by_call(run: Run) -> list[tuple[CallKey, float]]:
    """A row for each attempt."""
    query = select(AttemptRow.call, AttemptRow.usd).where(AttemptRow.run_id == run.id)
    with run.home.session() as session:
        return [(CallKey.read(call), usd) for call, usd in session.exec(query)]


def _attempts_so_far(run: Run) -> dict[str, int]:
    query = select(AttemptRow.call, func.max(AttemptRow.attempt)).where(AttemptRow.run_id == run.id)
    with run.home.session() as session:
        return dict(session.exec(query.group_by(col(AttemptRow.call))).all())


def _overruns(run: Run) -> dict[str, float]:
    """For each model, the dearest call that was billed above its reservation."""
    query = select(AttemptRow.model, func.max(AttemptRow.usd)).group_by(col(AttemptRow.model))
    over = query.where(AttemptRow.run_id == run.id, AttemptRow.usd > AttemptRow.reserved_usd)
    with run.home.session() as session:
        return dict(session.exec(over).all())
