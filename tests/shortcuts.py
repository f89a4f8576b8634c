"""Fixtures that spare a test the slow steps that it is not about. A conftest imports them."""

import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import inspect

from switchgate.store import database
from switchgate.store.home import Home
from switchgate.tasks.ingest.corpus import validation
from tests.team import CANDIDATE, answering


@pytest.fixture
def expectations():
    """A test that asks for this has Great Expectations check its parts, at 0.2 s each."""


@pytest.fixture(autouse=True)
def no_expectations(request, monkeypatch):
    """Any other test has its parts stored unchecked, unless it is marked `slow`."""
    if "expectations" not in request.fixturenames and not request.node.get_closest_marker("slow"):
        monkeypatch.setattr(validation, "validate_part", lambda *_: [])


@pytest.fixture(scope="session")
def migrated_database(tmp_path_factory):
    folder = tmp_path_factory.mktemp("migrated")
    with Home(home=folder, database_url=None).transaction():
        return folder / "switchgate.db"


@pytest.fixture(autouse=True)
def no_migrations(migrated_database, monkeypatch):
    """A new database starts as a copy of one that the real migrations built."""

    migrate = database._migrate

    def copy(engine):
        if engine.dialect.name != "sqlite" or inspect(engine).get_table_names():
            return migrate(engine)
        with closing(sqlite3.connect(migrated_database)) as built, engine.connect() as connection:
            return built.backup(connection.connection.driver_connection)

    monkeypatch.setattr(database, "_migrate", copy)


@pytest.fixture(autouse=True)
def no_chances(monkeypatch):
    """A plan goes without its chances, whose simulation takes most of its time."""
    monkeypatch.setattr("switchgate.tasks.budget.planning.with_chances", lambda plan, _: plan)


def unjudged(team):
    """The candidate answers just as the control does, which leaves the judges no pair."""
    team.host.script(CANDIDATE, answering("Certainly:"))
    return team
