import pytest

from tests.governance.steward import Steward


@pytest.fixture
def steward(team):
    return Steward(team)
