import pytest

from tests.governance.steward import Steward
from tests.shortcuts import no_chances  # noqa: F401


@pytest.fixture
def steward(team):
    return Steward(team)
