import pytest

from tests.shortcuts import no_chances, unjudged  # noqa: F401


@pytest.fixture
def switched(team):
    """A team whose Run has given a switch."""
    assert unjudged(team).decide()["verdict"] == "switch"
    return team
