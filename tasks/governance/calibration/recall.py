"""How many of the true losses a panel notices, from its three judges' calibration on one set."""

from collections.abc import Iterator, Mapping, Sequence
from math import floor
from statistics import fmean

from switchgate.providers.catalog import resolve
from switchgate.schemas.contract import LEAST_RECALL
from switchgate.schemas.governance.calibration import JudgeStanding
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.notice import Refusal
from switchgate.schemas.rows import GoldItem, Judgment
from switchgate.stats.bounds import lower
from switchgate.stats.votes import PANEL_SIZE, panel_outcome
from switchgate.store.home import Home
from switchgate.store.runs import Run
from switchgate.tasks.budget.proposal import Proposal, panels_of
from switchgate.tasks.governance.calibration.standing import doubt_in_words, seat_rule
from switchgate.tasks.governance.journal import open_journal
from switchgate.tasks.governance.state import survey_governance

# The bound is one-sided, and is kept to so many parts of one.
ERROR, PARTS = 0.05, 1000

# One judge's scores for the worse answer of each gold pair, by the pair's key: when the better
# answer was shown first, and when it was shown second.
Scores = Mapping[str, Sequence[int | None]]


def calibrated_recall(home: Home, monitor: Monitor) -> dict[str, float]:
    state = survey_governance(open_journal(home, monitor.name), monitor)
    standings = {judge.name: judge for judge in state.judges}
    pool = [resolve(monitor, name) for name in monitor.run.judges]
    panels = panels_of(monitor, pool, [seat_rule(state, monitor)])
    seated = {name: [standings[judge.name] for judge in panel] for name, panel in panels.items()}
    found = {
        name: _lower_bound(home, panel) for name, panel in seated.items() if _on_one_set(panel)
    }
    return {name: recall for name, recall in found.items() if recall >= LEAST_RECALL}


def flagged_share(panel: Sequence[Scores]) -> float:
    """Of the gold losses, those that the panel would call lost or disputed.

    A Run's seed picks the order in which the first judge is asked, so each choice counts half.
    """

    def is_flagged(key: str, first: int) -> bool:
        orders = [(first + seat) % 2 for seat in range(len(panel))]
        scores = [[own[key][at], own[key][1 - at]] for own, at in zip(panel, orders, strict=True)]
        outcome, is_disputed = panel_outcome(scores)
        return outcome == "loss" or is_disputed

    return fmean(is_flagged(key, first) for key in panel[0] for first in (0, 1))


def missing_recall(proposal: Proposal) -> Iterator[Refusal]:
    snapshot, monitor = proposal.snapshot, proposal.monitor
    judges = {one.name: one for one in snapshot.governance.judges} if snapshot.governance else {}
    for name, seats in (
        snapshot.panels.items() if monitor.contract.judge_recall == "calibrated" else ()
    ):
        if name in snapshot.judge_recall or len(seats) < PANEL_SIZE:
            continue
        panel = [judges.get(one, JudgeStanding(name=one, status="uncalibrated")) for one in seats]
        cause = (
            "They need one set that has enough pairs with a better answer. "
            f"Run {monitor.command('calibrate', 'SET.jsonl')}."
        )
        if doubtful := [one for one in panel if one.status != "passed"]:
            cause = doubt_in_words(doubtful[0], monitor)
        yield Refusal(
            code="calibration_required",
            message=f'judge_recall is "calibrated", and no calibration measures the panel of '
            f"{name} ({', '.join(seats)}). {cause} Or give judge_recall as a number.",
            figures={"candidate": name, "panel": seats},
        )


def _on_one_set(panel: Sequence[JudgeStanding]) -> bool:
    sets = [one.set.hash for one in panel if one.set and one.status == "passed"]
    return len(sets) == PANEL_SIZE and len(set(sets)) == 1


def _lower_bound(home: Home, panel: Sequence[JudgeStanding]) -> float:
    scores = [_scores_of(home, judge) for judge in panel]
    if not (losses := len(scores[0])):
        return 0.0
    return floor(PARTS * lower(flagged_share(scores), losses, ERROR)) / PARTS


def _scores_of(home: Home, judge: JudgeStanding) -> Scores:
    """A calibration takes answer a for the control's, so scores turn where b is the better one."""
    assert judge.run_id and judge.result, "it stands on a calibration"
    run = Run(home, judge.run_id)
    said = {
        (one.draw, one.control_first): one.score
        for one in run.rows(Judgment)
        if one.judge == judge.result.name
    }

    def score(item: GoldItem, better_first: bool) -> int | None:
        found = said.get((item.draw, better_first == (item.better == "a")))
        return -found if found and item.better == "b" else found

    losses = (item for item in run.rows(GoldItem) if item.better != "tie")
    return {item.key: [score(item, True), score(item, False)] for item in losses}
