"""Everything that a Run saw of one candidate, as figures. Deciding reads no text."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import fsum

from msgspec import structs

from switchgate.schemas.decision import Gates, PairCounts, Regressions, Verdict
from switchgate.schemas.model import Model
from switchgate.schemas.rows import FAILURES, Draw, Judgment, Pair, PanelCheck, Replay, SuitePair
from switchgate.schemas.sample import Stratum
from switchgate.schemas.snapshot import Snapshot
from switchgate.stats.conversations import conversation_factor
from switchgate.stats.regressions import regressions_gate
from switchgate.stats.tally import Tally
from switchgate.stats.verdict import contract_gates, verdict
from switchgate.stats.votes import passes_check
from switchgate.store.runs import Run
from switchgate.tasks.decide.regressions import regressions_of


@dataclass(frozen=True)
class Findings:
    snapshot: Snapshot
    candidate: Model
    # Each by the number of its draw.
    draws: dict[int, Draw]
    control_replays: dict[int, Replay]
    replays: dict[int, Replay]
    pairs: list[Pair]
    judgments: list[Judgment]
    check: PanelCheck | None
    # Those of the regression suite, whose draws are no part of the sample.
    suite_pairs: Sequence[Pair] = ()
    # The replies of its judges in the panel check.
    check_judgments: Sequence[Judgment] = ()

    @cached_property
    def tallies(self) -> list[Tally]:
        by_stratum: dict[str, list[Pair]] = defaultdict(list)
        for pair in self.pairs:
            by_stratum[self.draws[pair.draw].stratum].append(pair)
        return [self._tally(one, by_stratum[one.id]) for one in self.snapshot.sample.strata]

    @cached_property
    def gates(self) -> Gates:
        gates = contract_gates(self.snapshot.contract, len(self.snapshot.candidates), self.tallies)
        if not (suite := self.snapshot.suite) or not (found := self.regressions):
            return gates
        gate = regressions_gate(len(found.regressed), len(found.unresolved), suite.allowed)
        return gates.model_copy(update={"regressions": gate})

    @cached_property
    def regressions(self) -> Regressions | None:
        suite = self.snapshot.suite
        return regressions_of(suite, self.suite_pairs) if suite else None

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
        asked = {(one.draw, one.judge, one.control_first): one for one in self.check_judgments}
        return Counter(one.fault for one in asked.values() if one.fault)

    def share_of(self, pairs: Iterable[Pair]) -> float:
        """The share of the traffic that these pairs stand for."""
        weights = {tally.stratum: tally.weight for tally in self.tallies}
        return min(1.0, fsum(weights[self.draws[pair.draw].stratum] for pair in pairs))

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
        )

    def _is_cut_off(self, pair: Pair) -> bool:
        return pair.basis == "output_cap" and self.replays[pair.draw].ending == "capped"

    def _costs(self, pairs: list[Pair]) -> Iterator[tuple[float, float]]:
        for pair in pairs:
            control, ours = self.control_replays[pair.draw], self.replays.get(pair.draw)
            if ours and ours.usd is not None and control.usd is not None:
                # Someone would still have to answer a prompt that failed: it saves nothing.
                yield control.usd, max(ours.usd, control.usd if ours.ending == "failed" else 0)


def count_pairs(pairs: list[Pair]) -> PairCounts:
    return PairCounts.model_validate(Counter(pair.outcome for pair in pairs))


def findings_of(run: Run) -> Iterator[Findings]:
    snapshot, draws = run.snapshot(), {draw.draw: draw for draw in run.rows(Draw)}
    replays, pairs, judgments = run.rows(Replay), run.rows(Pair), run.rows(Judgment)
    checks, of_suite = run.rows(PanelCheck), run.rows(SuitePair) if snapshot.suite else []
    for candidate in snapshot.candidates:
        name, seated = candidate.name, snapshot.panels.get(candidate.name, [])
        yield Findings(
            snapshot=snapshot,
            candidate=candidate,
            draws=draws,
            control_replays={one.draw: one for one in replays if one.candidate is None},
            replays={one.draw: one for one in replays if one.candidate == name},
            pairs=[pair for pair in pairs if pair.candidate == name],
            judgments=[one for one in judgments if one.candidate == name],
            check=next((one for one in checks if one.panel == seated), None),
            suite_pairs=[pair for pair in of_suite if pair.candidate == name],
            check_judgments=[one for one in judgments if not one.candidate and one.judge in seated],
        )
