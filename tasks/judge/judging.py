"""The judge stage: each panel's check, then its real pairs."""

from collections.abc import Sequence
from itertools import islice

from switchgate.gateway.gateway import Gateway
from switchgate.gateway.opening import through_gateway
from switchgate.progress import Advance, progress
from switchgate.schemas.decision import CHECK_PAIRS
from switchgate.schemas.model import Model
from switchgate.schemas.rows import Judgment, JudgmentText, Outcome, Pair, PanelCheck
from switchgate.schemas.snapshot import Snapshot
from switchgate.stats import votes
from switchgate.store.runs import Run
from switchgate.tasks.judge.pairing import Pairing
from switchgate.tasks.judge.panel import Ballot, Bench, Match
from switchgate.tasks.judge.panel_check import check_matches
from switchgate.tasks.judge.prompt import imitates_prompt

# With those that stand in for pairs that turn out too long.
MOST_CHECK_PAIRS = 3 * CHECK_PAIRS


def try_panel(run: Run) -> None:
    """One small call to each judge, so that a wrong key is found before any answer is bought."""
    if Pair.FILE not in run.files():
        through_gateway(run, lambda gateway: Bench(gateway, run.snapshot()).try_judges())


def judge_pairs(run: Run) -> None:
    if Pair.FILE in run.files():
        return
    snapshot = run.snapshot()
    pairing = Pairing(run, snapshot)
    with progress("Judging", snapshot.sample.size * len(snapshot.candidates)) as advance:
        sitting = through_gateway(
            run, lambda gateway: Sitting(gateway, snapshot, pairing, advance).hold()
        )
    judgments, reasons = sitting.bench.judgments, sitting.bench.reasons
    run.commit(
        run.stage_rows(JudgmentText, [reasons[call] for call in sorted(reasons)]),
        run.stage_rows(Judgment, [judgments[call] for call in sorted(judgments)]),
        run.stage_rows(PanelCheck, sitting.checks),
        run.stage_rows(Pair, sitting.pairs),
    )


class Sitting:
    """All the judging of one Run."""

    def __init__(
        self, gateway: Gateway, snapshot: Snapshot, pairing: Pairing, advance: Advance
    ) -> None:
        self._gateway, self._snapshot = gateway, snapshot
        self._pairing, self._advance = pairing, advance
        self.bench = Bench(gateway, snapshot)
        self.checks: list[PanelCheck] = []
        self.pairs: list[Pair] = []

    async def hold(self) -> "Sitting":
        snapshot = self._snapshot
        await self.bench.try_judges()
        known = check_matches(self._pairing.control_answers(), snapshot.sample.seed)
        matches = list(islice(filter(self.bench.can_read, known), MOST_CHECK_PAIRS))
        panels = {
            tuple(snapshot.panels[one.name]): one for one in snapshot.candidates if snapshot.panels
        }
        # One after another: panels that share a judge then share its replies too.
        for candidate in panels.values():
            self.checks.append(await self._check(snapshot.panel_of(candidate), matches))
        self.pairs = await self._gateway.all_of(
            self._settle(candidate, pair)
            for candidate in snapshot.candidates
            for pair in self._pairing.pairs_of(candidate)
        )
        return self

    async def _check(self, panel: Sequence[Model], matches: Sequence[Match]) -> PanelCheck:
        """A pair that a host turns down for its length says nothing of the judges' skill."""
        outcomes: list[Outcome] = []
        unasked = iter(matches)
        while asked := list(islice(unasked, CHECK_PAIRS - len(outcomes))):
            cast = await self._gateway.all_of(self.bench.ballots(panel, match) for match in asked)
            outcomes += [_outcome(ballots) for ballots in cast if not _was_too_long(ballots)]
        names = [judge.name for judge in panel]
        return PanelCheck(panel=names, pairs=len(outcomes), caught=outcomes.count("loss"))

    async def _settle(self, candidate: Model, pair: Pair | Match) -> Pair:
        if isinstance(pair, Match):
            pair = await judged(self.bench, self._snapshot.panel_of(candidate), self.checks, pair)
        self._advance(1)
        return pair


async def judged(
    bench: Bench, panel: Sequence[Model], checks: Sequence[PanelCheck], match: Match
) -> Pair:
    name, seated = match.candidate or "", [judge.name for judge in panel]
    if not votes.passes_check(next(one.caught for one in checks if one.panel == seated)):
        return Pair(draw=match.draw, candidate=name, outcome="unresolved", basis="panel_check")
    ballots = await bench.ballots(panel, match)
    return Pair(
        draw=match.draw,
        candidate=name,
        outcome=_outcome(ballots),
        basis="too_long" if _was_too_long(ballots) else "judges",
        votes=[ballot.vote for ballot in ballots],
        lean=sum(ballot.lean for ballot in ballots),
        imitation=imitates_prompt(match.control) or imitates_prompt(match.challenger),
    )


def _outcome(ballots: Sequence[Ballot]) -> Outcome:
    return votes.outcome([ballot.vote for ballot in ballots])


def _was_too_long(ballots: Sequence[Ballot]) -> bool:
    return _outcome(ballots) == "unresolved" and any(ballot.too_long for ballot in ballots)
