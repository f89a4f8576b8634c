import pytest

from tests.governance.steward import Steward
from tests.shortcuts import (  # noqa: F401
    migrated_database,
    no_chances,
    no_expectations,
    no_migrations,
)


@pytest.fixture
def steward(team):
    return Steward(team)
