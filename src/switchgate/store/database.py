"""Opens the database, and brings it to this release's revision."""

import atexit
import sqlite3
from contextlib import suppress
from functools import cache
from pathlib import Path

from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Select,
    StaticPool,
    create_engine,
    event,
    func,
    inspect,
    make_url,
    select,
    text,
)
from sqlalchemy.exc import ArgumentError, OperationalError
from sqlmodel import Session

from switchgate.schemas.errors import InputError
from switchgate.schemas.tables import MonitorRow
from switchgate.store.extras import require_extra

# Oldest first. Knowing the head here spares most commands the import of Alembic.
REVISIONS = ("0001", "0002")
LOCK_WAIT_SECONDS = 10
CONNECT_SECONDS = 10
# Any number, as long as all processes that might migrate at once wait for the same.
MIGRATION_LOCK = 0x53574754


@cache
def engine_for(url: str) -> Engine:
    engine = _open(url)
    with engine.connect() as connection:
        revision = _revision(connection)
    if revision and revision not in REVISIONS:
        raise InputError(
            f"The database has revision {revision}, from a newer Switchgate; it was left as it is. "
            "Upgrade Switchgate, or point SWITCHGATE_HOME at another folder."
        )
    if revision != REVISIONS[-1]:
        _migrate(engine)
    return engine


class FirstSession(Session):
    """For a database that is not there yet. Only a write makes it, so reading leaves no home."""

    def __init__(self, url: str, file: Path) -> None:
        super().__init__(expire_on_commit=False)
        self._url, self._file = url, file

    def get_bind(self, *_mapper: object, clause: object = None, **_others: object) -> Engine:
        only_reads = isinstance(clause, Select) and not self._file.exists()
        return _empty_database() if only_reads else engine_for(self._url)


@cache
def _empty_database() -> Engine:
    engine = create_engine(
        "sqlite://", poolclass=StaticPool, connect_args={"check_same_thread": False}
    )
    MonitorRow.metadata.create_all(engine)
    return engine


def checkpoint(engine: Engine) -> None:
    """Move what SQLite's -wal file holds into the database, so that a copy of that one is whole."""
    with suppress(OperationalError), engine.connect() as connection:
        connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")


def _open(address: str) -> Engine:
    with suppress(ArgumentError, ImportError, ValueError):
        url = make_url(address)
        if url.get_backend_name() in ("postgres", "postgresql"):
            return _open_postgres(url)
        if url.get_backend_name() == "sqlite":
            return _open_sqlite(url)
    # The URL stays out of the message, as it may hold a password.
    raise InputError(
        "SWITCHGATE_DATABASE_URL is not the URL of a database. It should look like "
        "postgresql://user:password@host/name or sqlite:///path/to/switchgate.db."
    )


def _open_postgres(url: URL) -> Engine:
    require_extra("postgres", "SWITCHGATE_DATABASE_URL")
    query = {"connect_timeout": str(CONNECT_SECONDS), **url.query}
    return create_engine(
        url.set(drivername="postgresql+psycopg", query=query),
        # Writers take turns by a row's lock, and must then see what the one before committed.
        isolation_level="READ COMMITTED",
        # Servers drop connections that lay idle through a long stage.
        pool_pre_ping=True,
    )


def _open_sqlite(url: URL) -> Engine:
    engine = create_engine(url)
    Path(url.database or "").parent.mkdir(parents=True, exist_ok=True)
    event.listen(engine, "connect", _tune_sqlite)
    atexit.register(checkpoint, engine)
    return engine


def _tune_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000:.0f}")
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA foreign_keys = ON")


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.execute(text("SELECT version_num FROM alembic_version")).scalar()


def _migrate(engine: Engine) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", "switchgate.store:migrations")
    with engine.begin() as connection:
        if engine.dialect.name == "sqlite":
            # The driver would commit each table on its own. One write transaction makes a killed
            # migration leave nothing, and makes a second process wait for the first.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
