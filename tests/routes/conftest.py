import pytest

from tests.team import CANDIDATE, answering, traffic

BROKEN, SOUND = ("legal", "refunds"), ("billing", "shipping")


def is_broken(asked):
    return any(category in asked for category in BROKEN)


@pytest.fixture
def shop(team):
    """Four equal categories, and a candidate that is wrong in two. No judges, so Runs are cheap."""
    team.log(traffic(billing=200, shipping=200, legal=200, refunds=200))
    team.host.script(CANDIDATE, answering("Certainly:", is_broken))
    return team.set("contract", compare="exact").set("run", sample_size=120)
