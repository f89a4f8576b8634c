"""Everything that a Run saw of one candidate, as figures. Deciding reads no text."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import fsum
from operator import attrgetter

from msgspec import structs

from switchgate.schemas.decision import Gate, Gates, PairCounts, Verdict
from switchgate.schemas.route import NamedRoute
from switchgate.schemas.rows import (
    Draw,
    Judgment,
    Pair,
    PairFigures,
    PanelCheck,
    Replay,
    UnreadPair,
)
from switchgate.schemas.snapshot import Snapshot
from switchgate.stats.allocation import conversation_factor
from switchgate.stats.gates import OVERALL
from switchgate.stats.sequence import Schedule
from switchgate.stats.tally import Rates, Tally, rates_of
from switchgate.stats.units import by_unit, whole_task
from switchgate.stats.votes import passes_check
from switchgate.store.runs import Run
from switchgate.terms.loss import outcome_mark
from switchgate.terms.term import Observed, Term
from switchgate.terms.verdict import each_gate, gates_of, schedule_of, verdict


@dataclass(frozen=True)
class Findings:
    run: Run
    snapshot: Snapshot
    candidate: NamedRoute
    # Each by the number of its draw.
    draws: dict[int, Draw]
    control_replays: dict[int, Replay]
    replays: dict[int, Replay]
    pairs: list[Pair]
    judgments: list[Judgment]
    check: PanelCheck | None
    # The replies of its judges in the panel check.
    check_judgments: Sequence[Judgment] = ()
    # A sequential Run's, gone through again to its end.
    schedule: Schedule | None = None
    # The paths of field rules that named nothing, so that the contract is not what was meant.
    unused_rules: Sequence[str] = ()

    @cached_property
    def units(self) -> list[PairFigures]:
        """What the gates count: each pair or, where tasks were sampled, each task."""
        steps = defaultdict(list)
        for pair in self.pairs:
            steps[self.draws[pair.draw].first].append(self.figures_of(pair))
        return [whole_task(own, self.snapshot.contract) for own in steps.values()]

    @cached_property
    def by_stratum(self) -> dict[str, list[PairFigures]]:
        found: dict[str, list[PairFigures]] = {one.id: [] for one in self.snapshot.sample.strata}
        for unit in self.units:
            found[self.draws[unit.draw].stratum].append(unit)
        return found

    @cached_property
    def terms(self) -> list[Term]:
        return self.snapshot.extended().terms

    @cached_property
    def observed(self) -> Observed:
        snapshot = self.snapshot
        figures = {unit.draw: unit for unit in self.units}
        # Conversations are counted anew, since spares may have taken the place of planned draws.
        tallies = [
            Tally(one.id, one.share, self.conversation_factor(own), own)
            for one in snapshot.sample.strata_of(self.candidate.name)
            if (own := self.by_stratum[one.id])
        ]
        lanes = self.schedule.lanes_of[self.candidate.name] if self.schedule else {}
        read = {id_: lane.prefixes[self.candidate.name] for id_, lane in lanes.items()}
        return Observed(
            contract=snapshot.contract,
            candidates=snapshot.rivals,
            tallies=tallies,
            conversation_factor=self.conversation_factor(self.units),
            recall=snapshot.recall_of(self.candidate),
            prefixes={
                id_: replace(prefix, figures=[figures[one.draw] for one in prefix.figures])
                for id_, prefix in read.items()
            },
            run=self.run,
            route=self.candidate,
        )

    @cached_property
    def overall(self) -> list[Tally]:
        """The pairs that stand for all of the traffic."""
        return self.observed.tallies_of(OVERALL)

    @property
    def rates(self) -> Rates:
        return rates_of(self.overall, outcome_mark)

    @cached_property
    def weights(self) -> dict[int, float]:
        """By unit, its share of the traffic. One that only a critical gate read has none."""
        shares = {one.draw: tally.weight for tally in self.overall for one in tally.figures}
        return {unit.draw: shares.get(unit.draw, 0.0) for unit in self.units}

    @cached_property
    def gates(self) -> Gates:
        return gates_of(self.terms, self.observed)

    def gates_with(self, *statuses: str) -> list[tuple[Term, str, Gate]]:
        """Each with its term and its subject."""
        return [one for one in each_gate(self.terms, self.gates) if one[2].status in statuses]

    @cached_property
    def verdict(self) -> Verdict:
        found = "inconclusive" if self.snapshot.pilot else verdict(self.gates)
        # Models and prompts get tuned to a fixed set, so passing one says little of the traffic.
        cannot_switch = (
            self.snapshot.sample.benchmark or self.control_is_never_right or self.unused_rules
        )
        return "inconclusive" if found == "switch" and cannot_switch else found

    @property
    def control_is_never_right(self) -> bool:
        """Known answers in another form than the models' would leave every pair level."""
        return {pair.control_right for pair in self.pairs} - {None} == {False}

    @property
    def failed_check(self) -> PanelCheck | None:
        return self.check if self.check and not passes_check(self.check.caught) else None

    @property
    def unread_in_check(self) -> Counter[str]:
        """The questions of the panel check that got no verdict, by the fault of the last reply."""
        return Counter(one.fault for one in last_replies(self.check_judgments) if one.fault)

    def share_of(self, units: Iterable[PairFigures]) -> float:
        """The share of the traffic that these stand for."""
        return min(1.0, fsum(self.weights[unit.draw] for unit in units))

    def weight_of(self, pair: Pair) -> float:
        """The steps of a task share its weight."""
        draw = self.draws[pair.draw]
        return self.weights[draw.first] / draw.steps

    def conversation_factor(self, units: Iterable[PairFigures]) -> float:
        return conversation_factor(self.draws[unit.draw] for unit in units)

    def figures_of(self, pair: Pair) -> PairFigures:
        sides = self.control_replays.get(pair.draw), self.replays.get(pair.draw)
        return PairFigures.of(pair, self.draws[pair.draw], *sides)

    def counting_as_lost(self, draws: Collection[int]) -> "Findings":
        """What would have been found had these pairs been losses."""
        pairs = [
            structs.replace(one, outcome="loss") if one.draw in draws else one for one in self.pairs
        ]
        return replace(self, pairs=pairs)


def last_replies(judgments: Iterable[Judgment]) -> list[Judgment]:
    """One for each question. A judge is asked again only when its reply could not be read."""
    return list({(one.draw, one.judge, one.control_first): one for one in judgments}.values())


def count_pairs(pairs: Iterable[Pair | PairFigures]) -> PairCounts:
    return PairCounts.model_validate(Counter(pair.outcome for pair in pairs))


def findings_of(run: Run) -> Iterator[Findings]:
    snapshot, draws = run.snapshot(), run.rows(Draw)
    replays, pairs, judgments = run.rows(Replay), run.rows(Pair), run.rows(Judgment)
    checks, schedule = run.rows(PanelCheck), None
    if snapshot.sample.is_sequential:
        known = by_unit(snapshot.contract, [*pairs, *run.rows(UnreadPair)], draws, replays)
        schedule = schedule_of(snapshot, draws, known)
    by_number, name_of = {draw.draw: draw for draw in draws}, attrgetter("draw", "candidate")
    # A ladder's later rungs may not have begun.
    for route in (one for one in snapshot.routes if not schedule or one.name in schedule.lanes_of):
        seated, sides = snapshot.judges_of(route), _sides(route, draws, schedule)
        own = schedule.read_by(route.name) if schedule else sides
        counted = {draw for draw, _ in sides}
        yield Findings(
            run=run,
            snapshot=snapshot,
            candidate=route,
            draws=by_number,
            control_replays={r.draw: r for r in replays if not r.candidate and r.draw in counted},
            replays={one.draw: one for one in replays if name_of(one) in sides},
            pairs=[one for one in pairs if (draws[one.draw].first, one.candidate) in own],
            judgments=[one for one in judgments if name_of(one) in sides],
            check=next((one for one in checks if one.panel == seated), None),
            check_judgments=[one for one in judgments if not one.candidate and one.judge in seated],
            schedule=schedule,
        )


def _sides(
    route: NamedRoute, draws: Sequence[Draw], schedule: Schedule | None
) -> set[tuple[int, str]]:
    """The draws that count for a route, each with the model that it sends that draw to."""
    if schedule:
        # What was under way when a sequential Run stopped differs from one time to the next.
        read = {draw for draw, _ in schedule.read_by(route.name)} | schedule.passed_over()
        draws = [draw for draw in draws if draw.first in read]
    return {(one.draw, route.model_for(one.category)) for one in draws if route.moves(one.category)}
