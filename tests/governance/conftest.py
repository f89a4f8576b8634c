import sqlite3
from contextlib import closing

import pytest

from switchgate.store.home import Home
from switchgate.tasks.budget import planning
from tests.governance.steward import Steward


@pytest.fixture(autouse=True)
def no_chances(monkeypatch):
    """Simulating a plan's chances takes most of its time, and governance has no part in them."""
    monkeypatch.setattr(planning, "verdict_chances", lambda snapshot: [])


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty")
    with Home(home=folder, database_url=None).session():
        return folder / "switchgate.db"


@pytest.fixture
def steward(team, home, empty_database):
    """It starts from a copy of a migrated database, which spares each test the migrations."""
    home.home.mkdir()
    with (
        closing(sqlite3.connect(empty_database)) as empty,
        closing(sqlite3.connect(home.home / "switchgate.db")) as copy,
    ):
        empty.backup(copy)
    return Steward(team)
