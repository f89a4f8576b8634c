from collections import Counter

from switchgate.schemas.rows import Draw, Pair, Replay
from switchgate.tasks.decide.findings import Findings
from switchgate.tasks.decide.notices import notices_for
from tests.team import CANDIDATE, JUDGES, answering, number_in


def notices(decision):
    return {notice["code"]: notice["message"] for notice in decision["notices"]}


def bases(team):
    return Counter((pair.outcome, pair.basis) for pair in team.stored().rows(Pair))


def said_of(findings):
    return {notice.code: notice.message for notice in notices_for(findings, earlier=[])}


def found(run, pair=lambda number: {}, judgments=()):
    """Findings made by hand. Each pair is level, but for what `pair` says of its question."""
    snapshot, draws = run.snapshot(), [draw for draw in run.rows(Draw) if not draw.spare]
    (candidate,) = snapshot.routes
    level = {"candidate": candidate.name, "outcome": "level", "basis": "judges"}
    return Findings(
        run=run,
        snapshot=snapshot,
        candidate=candidate,
        draws={one.draw: one for one in draws},
        control_replays={one.draw: replay(one.draw, None, usd=0.001) for one in draws},
        replays={one.draw: replay(one.draw, candidate.name, usd=0.0001) for one in draws},
        pairs=[Pair(draw=one.draw, **level | pair(one.line - 1)) for one in draws],
        judgments=list(judgments),
        check=None,
    )


def lost_on(is_lost):
    return lambda number: {"outcome": "loss"} if is_lost(number) else {}


def replay(draw, candidate, usd):
    return Replay(
        draw=draw,
        candidate=candidate,
        ending="complete",
        fault=None,
        answer_bytes=24,
        input_tokens=15,
        output_tokens=6,
        estimated=False,
        usd=usd,
        latency_ms=100,
        cap=4096,
        changes=[],
    )


def wrong_on(team, is_wrong):
    """The candidate gets these questions wrong, by their number."""
    team.host.script(CANDIDATE, answering("Sure:", lambda asked: is_wrong(number_in(asked))))


def script_judges(team, judge):
    for name in JUDGES:
        team.host.script(name, judge)
