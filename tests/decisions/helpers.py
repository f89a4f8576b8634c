from collections import Counter

from switchgate.schemas.rows import Pair
from tests.team import CANDIDATE, JUDGES, answering, number_in


def notices(decision):
    return {notice["code"]: notice["message"] for notice in decision["notices"]}


def bases(team):
    return Counter((pair.outcome, pair.basis) for pair in team.stored().rows(Pair))


def wrong_on(team, is_wrong):
    """The candidate gets these questions wrong, by their number."""
    team.host.script(CANDIDATE, answering("Sure:", lambda asked: is_wrong(number_in(asked))))


def script_judges(team, judge):
    for name in JUDGES:
        team.host.script(name, judge)
