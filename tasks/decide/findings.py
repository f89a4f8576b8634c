"""Everything that a Run saw of one candidate, as figures. Deciding reads no text."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import fsum

from msgspec import structs

from switchgate.schemas.decision import Gate, Gates, PairCounts, Verdict
from switchgate.schemas.model import Model
from switchgate.schemas.rows import (
    FAILURES,
    Draw,
    Judgment,
    Pair,
    PairFigures,
    PanelCheck,
    Replay,
)
from switchgate.schemas.sample import Stratum
from switchgate.schemas.snapshot import Snapshot
from switchgate.stats.allocation import conversation_factor
from switchgate.stats.tally import Tally
from switchgate.stats.votes import passes_check
from switchgate.store.runs import Run
from switchgate.terms.term import Observed, Term
from switchgate.terms.verdict import each_gate, gates_of, verdict


@dataclass(frozen=True)
class Findings:
    run: Run
    snapshot: Snapshot
    candidate: Model
    # Each by the number of its draw.
    draws: dict[int, Draw]
    control_replays: dict[int, Replay]
    replays: dict[int, Replay]
    pairs: list[Pair]
    judgments: list[Judgment]
    check: PanelCheck | None
    # The replies of its judges in the panel check.
    check_judgments: Sequence[Judgment] = ()

    @cached_property
    def tallies(self) -> list[Tally]:
        by_stratum: dict[str, list[Pair]] = defaultdict(list)
        for pair in self.pairs:
            by_stratum[self.draws[pair.draw].stratum].append(pair)
        return [self._tally(one, by_stratum[one.id]) for one in self.snapshot.sample.strata]

    @cached_property
    def terms(self) -> list[Term]:
        return self.snapshot.extended().terms

    @cached_property
    def observed(self) -> Observed:
        contract, candidates = self.snapshot.contract, len(self.snapshot.candidates)
        return Observed(contract, candidates, self.tallies, self.run, self.candidate.name)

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
        return "inconclusive" if found == "switch" and self.snapshot.sample.benchmark else found

    @property
    def failed_check(self) -> PanelCheck | None:
        return self.check if self.check and not passes_check(self.check.caught) else None

    @property
    def unread_in_check(self) -> Counter[str]:
        """The questions of the panel check that got no verdict, by the fault of the last reply."""
        return Counter(one.fault for one in last_replies(self.check_judgments) if one.fault)

    def share_of(self, pairs: Iterable[Pair]) -> float:
        """The share of the traffic that these pairs stand for."""
        weights = {tally.stratum: tally.weight for tally in self.tallies}
        return min(1.0, fsum(weights[self.draws[pair.draw].stratum] for pair in pairs))

    def figures_of(self, pair: Pair) -> PairFigures:
        sides = self.control_replays.get(pair.draw), self.replays.get(pair.draw)
        return PairFigures.of(pair, self.draws[pair.draw], *sides)

    def counting_as_lost(self, draws: Collection[int]) -> "Findings":
        """What would have been found had these pairs been losses."""
        pairs = [
            structs.replace(one, outcome="loss") if one.draw in draws else one for one in self.pairs
        ]
        return replace(self, pairs=pairs)

    def _tally(self, stratum: Stratum, pairs: list[Pair]) -> Tally:
        return Tally(
            stratum=stratum.id,
            critical=stratum.critical,
            share=stratum.share,
            # Worked out anew, since spares may have taken the place of planned draws.
            conversation_factor=conversation_factor([self.draws[pair.draw] for pair in pairs]),
            pairs=count_pairs(pairs),
            failures=sum(pair.basis in FAILURES for pair in pairs),
            cut_off=sum(self._is_cut_off(pair) for pair in pairs),
            costs=list(self._costs(pairs)),
            figures=[self.figures_of(pair) for pair in pairs],
        )

    def _is_cut_off(self, pair: Pair) -> bool:
        return pair.basis == "output_cap" and self.replays[pair.draw].ending == "capped"

    def _costs(self, pairs: list[Pair]) -> Iterator[tuple[float, float]]:
        for pair in pairs:
            control, ours = self.control_replays.get(pair.draw), self.replays.get(pair.draw)
            if control and ours and ours.usd is not None and control.usd is not None:
                # Someone would still have to answer a prompt that failed: it saves nothing.
                yield control.usd, max(ours.usd, control.usd if ours.ending == "failed" else 0)


def last_replies(judgments: Iterable[Judgment]) -> list[Judgment]:
    """One for each question. A judge is asked again only when its reply could not be read."""
    return list({(one.draw, one.judge, one.control_first): one for one in judgments}.values())


def count_pairs(pairs: list[Pair]) -> PairCounts:
    return PairCounts.model_validate(Counter(pair.outcome for pair in pairs))


def findings_of(run: Run) -> Iterator[Findings]:
    snapshot, draws = run.snapshot(), {draw.draw: draw for draw in run.rows(Draw)}
    replays, pairs, judgments = run.rows(Replay), run.rows(Pair), run.rows(Judgment)
    checks = run.rows(PanelCheck)
    for candidate in snapshot.candidates:
        name, seated = candidate.name, snapshot.panels.get(candidate.name, [])
        yield Findings(
            run=run,
            snapshot=snapshot,
            candidate=candidate,
            draws=draws,
            control_replays={one.draw: one for one in replays if one.candidate is None},
            replays={one.draw: one for one in replays if one.candidate == name},
            pairs=[pair for pair in pairs if pair.candidate == name],
            judgments=[one for one in judgments if one.candidate == name],
            check=next((one for one in checks if one.panel == seated), None),
            check_judgments=[one for one in judgments if not one.candidate and one.judge in seated],
        )
