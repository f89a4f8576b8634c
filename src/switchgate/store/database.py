"""Opens the database, and brings it to this release's revision."""

import sqlite3
from functools import cache
from pathlib import Path

from sqlalchemy import Connection, Engine, create_engine, event, inspect, text
from sqlalchemy.exc import ArgumentError

from switchgate.schemas.errors import InputError

# Oldest first. Knowing the head here spares most commands the import of Alembic.
REVISIONS = ("0001", "0002", "0003")
LOCK_WAIT_SECONDS = 10


@cache
def engine_for(url: str) -> Engine:
    try:
        engine = create_engine(url)
    except (ArgumentError, ImportError, ValueError):
        # The URL stays out of the message, as it may hold a password.
        raise InputError(
            "SWITCHGATE_DATABASE_URL is not a database URL with an installed driver. "
            "It should look like sqlite:///path/to/switchgate.db."
        ) from None
    if engine.dialect.name == "sqlite":
        Path(engine.url.database or "").parent.mkdir(parents=True, exist_ok=True)
        event.listen(engine, "connect", _tune_sqlite)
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
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
