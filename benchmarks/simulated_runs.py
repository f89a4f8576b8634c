"""Runs on a simulated population whose true rates are known exactly.

The strata, reserves, draws, votes, schedule, bounds and verdict are the product's own. Only the
records, the judges' scores and the costs are made up.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from switchgate.schemas.decision import Gates, Verdict
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.route import NamedRoute
from switchgate.schemas.rows import PairFigures
from switchgate.stats.allocation import conversation_factor
from switchgate.stats.betting import sequential_test
from switchgate.stats.gates import error_rates
from switchgate.stats.sequence import Entrant, Schedule
from switchgate.stats.tally import Tally
from switchgate.stats.votes import is_plainly_level, panel_outcome
from switchgate.tasks.sample.drawing import fit_strata, reserves
from switchgate.tasks.sample.sampler import seeded_order
from switchgate.tasks.sample.strata import stratify
from switchgate.terms.catalog import TERMS
from switchgate.terms.term import Observed
from switchgate.terms.verdict import criteria_of, gates_of

CRITICAL, CANDIDATE = "0", "candidate"
# Each as an outcome and its basis.
RULINGS = (
    *((outcome, "judges") for outcome in ("loss", "level", "win", "unresolved")),
    ("unresolved", "disputed"),
    ("loss", "failed_call"),
)
SCORES = (-2, -1, 0, 1, 2, None)
MISSING = 3
# Of a loss that is hard for every judge, the chance that one call notices it.
HARD_NOTICED = 0.3


@dataclass(frozen=True)
class Scenario:
    # What is set just past its margin: "gross", "net", "critical" or "savings".
    at_margin: str = "gross"
    size: int = 150
    categories: int = 1
    # The share of the one critical category, if there is one.
    critical_share: float = 0.0
    # Whether losses gather in the largest category, rather than falling evenly.
    gathered: bool = False
    # Turns of one conversation share their fate, and their category unless they wander.
    turns: int = 1
    wandering: bool = False
    # The chance that one judge's call notices a real difference, and the share of hard losses.
    noticed: float = 1.0
    hard: float = 0.0
    # Of a call on equal answers: a material verdict at random.
    false_alarms: float = 0.0
    # Of the first judge's calls: for whichever answer came first.
    position_bias: float = 0.0
    unreadable: float = 0.0
    failed_calls: float = 0.0
    # The sigma of the log-normal that costs follow.
    cost_skew: float = 0.5
    # The share that is truly worse, in place of one at the margin.
    true_loss: float | None = None
    judge_recall: float = 1.0
    records: int = 200_000


class Record(NamedTuple):
    """As much of a Draw as the sampler and the schedule read."""

    draw: int
    conversation: str
    category: str = ""
    place: int = 0


class Pick(NamedTuple):
    draw: Record


class Ending(NamedTuple):
    """Of a sequential Run."""

    verdict: Verdict
    started: int


class Sampler:
    """The product's seeded order, over records that are held in memory."""

    def __init__(self, picks: list[Pick], stratum: str, seed: int, depth: int) -> None:
        self.available = len(picks)
        self._picks = [picks[at] for at in seeded_order(seed, stratum, len(picks), depth)]

    def take(self, count: int) -> list[Pick]:
        return self._picks[:count]


class Population:
    def __init__(self, scenario: Scenario, seed: int) -> None:
        self.scenario, self._dice = scenario, np.random.default_rng(seed)
        self._monitor = _monitor(scenario)
        self._conversations = np.arange(scenario.records) // scenario.turns
        self._categories = self._draw_categories()
        self._reserves = reserves(self._monitor, scenario.judge_recall)
        failed = self._happens(scenario.failed_calls)
        scores = tuple(self._scores(self._draw_truth(failed)).reshape(-1, 6).T + 2)
        rulings, calls = _panel_table()
        self.judge_calls = float(calls[scores].mean())
        self._pairs = self._figures(np.where(failed, len(RULINGS) - 1, rulings[scores]))

    def fixed_runs(self, seeds: range, size: int) -> Iterator[Gates]:
        """A Run that the budget gate would refuse gives none."""
        run = self._monitor.run.model_copy(update={"sample_size": size})
        frames = stratify(self._records, self._monitor.model_copy(update={"run": run}))
        picks = {
            id_: [Pick(self._record(row)) for row in frame.drawable["row"]]
            for id_, frame in frames.items()
        }
        for seed in seeds:
            samplers = {id_: Sampler(picks[id_], id_, seed, size) for id_ in picks}
            strata = fit_strata(size, frames, samplers, self._reserves)
            if any(one.is_short for one in strata) or sum(one.size for one in strata) > size:
                continue
            drawn = [[pick.draw for pick in samplers[one.id].take(one.size)] for one in strata]
            tallies = [
                Tally(
                    one.id, one.share, one.conversation_factor, [self._pairs[r.draw] for r in own]
                )
                for one, own in zip(strata, drawn, strict=True)
            ]
            factor = conversation_factor(record for own in drawn for record in own)
            recall = self.scenario.judge_recall
            yield gates_of(TERMS, Observed(self._monitor.contract, 1, tallies, factor, recall))

    def sequential_run(self, seed: int, caps: Sequence[int]) -> list[Ending]:
        """One Run, which is extended to each next cap for as long as it is undecided."""
        contract, draws = self._monitor.contract, self._order(seed, caps[-1])
        errors = error_rates(contract, 1, self.scenario.judge_recall)
        tests = [sequential_test(one, errors) for one in criteria_of(TERMS, contract)]
        entrant = Entrant(NamedRoute.lone(CANDIDATE), tests)
        schedule, endings = Schedule(draws, self._reserves, [entrant], caps[0]), []
        schedule.record({one.draw: {CANDIDATE: self._pairs[one.draw]} for one in draws})
        for cap in caps:
            schedule.extend(cap, settled=())
            statuses = {test.status for test in tests}
            undecided = "switch" if statuses == {"pass"} else "inconclusive"
            endings.append(
                Ending("hold" if "fail" in statuses else undecided, len(schedule.started))
            )
        return endings

    def _order(self, seed: int, depth: int) -> list[Record]:
        """The start of a shuffle, and then the critical records as they follow in it."""
        dice = np.random.default_rng(seed)
        rows = dice.choice(self.scenario.records, depth, replace=False)
        later = np.setdiff1d(self._critical_rows, rows, assume_unique=True)
        rows = [*rows.tolist(), *dice.permutation(later)[:depth].tolist()]
        return [self._record(row, place) for place, row in enumerate(rows)]

    def _record(self, row: int, place: int = 0) -> Record:
        return Record(row, str(row // self.scenario.turns), self._pairs[row].category, place)

    @cached_property
    def _critical_rows(self) -> NDArray:
        return np.flatnonzero(self._categories == 0)

    @cached_property
    def _records(self) -> pl.DataFrame:
        rows = np.arange(self.scenario.records)
        columns = {"row": rows, "fingerprint": rows, "category": self._categories.astype(str)}
        return pl.DataFrame(columns).with_columns(replayable=True, drawable=True)

    def _happens(self, chance: float | NDArray, *shape: int) -> NDArray:
        return self._dice.random((self.scenario.records, *shape)) < chance

    def _draw_categories(self) -> NDArray:
        """Category 0 is the critical one; the rest shrink by Zipf's law."""
        scenario = self.scenario
        rest = 1 / np.arange(1, scenario.categories + 1)
        shares = [scenario.critical_share, *(1 - scenario.critical_share) * rest / rest.sum()]
        drawn = self._dice.choice(len(shares), scenario.records, p=shares)
        return drawn if scenario.wandering else drawn[self._conversations]

    def _draw_truth(self, failed: NDArray) -> NDArray:
        """Each record's true score. The fewest are made worse that put the loss past its margin."""
        scenario, contract = self.scenario, self._monitor.contract
        truth = np.where(failed, -2, 2 * self._happens(0.08 * (scenario.at_margin == "net")))
        weights = np.where((self._categories == 1) | (not scenario.gathered), 1, 0.02)
        order = np.argsort(
            self._dice.random(len(truth))[self._conversations] / weights, kind="stable"
        )
        is_critical = scenario.at_margin == "critical"
        order = order[self._categories[order] == 0] if is_critical else order
        margin = contract.allowed_critical_loss if is_critical else contract.allowed_loss
        loss = -truth[order] / 2
        share = (loss.sum() + np.cumsum(1 - loss)) / len(order)
        count = np.flatnonzero(share > margin)[0] + 1
        if scenario.true_loss is not None or scenario.at_margin == "savings":
            count = round((scenario.true_loss or 0) * len(order))
        truth[order[:count]] = -2
        return truth

    def _scores(self, truth: NDArray) -> NDArray:
        """By record and judge, in the order asked."""
        scenario, shape = self.scenario, (len(truth), 3, 2)
        scores = self._dice.choice([-1, 0, 1], shape, p=[0.2, 0.6, 0.2])
        alarms = self._dice.choice([-2, 2], shape)
        scores = np.where(self._happens(scenario.false_alarms, 3, 2), alarms, scores)
        real, is_hard = truth[:, None, None], self._happens(scenario.hard, 1, 1)
        noticed = self._happens(np.where(is_hard, HARD_NOTICED, scenario.noticed), 3, 2)
        scores = np.where(real != 0, np.where(noticed, real, 0), scores)
        biased = self._happens(np.array([scenario.position_bias, 0, 0])[:, None], 3, 2)
        by_position = np.where(self._happens(0.5, 1, 1), [-2, 2], [2, -2])
        scores = np.where(biased, by_position, scores)
        return np.where(self._happens(scenario.unreadable, 3, 2), MISSING, scores)

    def _figures(self, rulings: NDArray) -> list[PairFigures]:
        unknown = dict.fromkeys(PairFigures.__struct_fields__)
        rows = zip(rulings.tolist(), self._categories.tolist(), self._draw_costs(), strict=True)
        return [
            PairFigures(
                **unknown
                | {"draw": row, "candidate": CANDIDATE, "category": str(category)}
                | {"outcome": RULINGS[ruling][0], "basis": RULINGS[ruling][1]}
                | {"candidate_answered": RULINGS[ruling][1] != "failed_call"}
                | {"control_usd": theirs, "candidate_usd": ours}
            )
            for row, (ruling, category, (theirs, ours)) in enumerate(rows)
        ]

    def _draw_costs(self) -> list[list[float]]:
        """The two sides share half of their spread, as they answer the same prompt."""
        own = self._dice.standard_normal((self.scenario.records, 2))
        shared = self._dice.standard_normal((self.scenario.records, 1))[self._conversations]
        costs = np.exp(self.scenario.cost_skew * (own + shared) / np.sqrt(2))
        ratio = 0.8001 if self.scenario.at_margin == "savings" else 0.1
        return (costs / costs.sum(axis=0) * [1, ratio]).tolist()


def _monitor(scenario: Scenario) -> Monitor:
    contract = {
        "measure": "net" if scenario.at_margin == "net" else "gross",
        "min_savings": 0.2 if scenario.at_margin == "savings" or scenario.cost_skew > 1 else "none",
        "monthly_volume": 1,
        "critical": [CRITICAL] if scenario.critical_share else [],
    }
    return Monitor.model_validate(
        {
            "name": "simulated",
            "file": "simulated.toml",
            "traffic": {"paths": "none"},
            "run": {"control": "control", "candidates": CANDIDATE},
            "contract": contract,
            "budget": {"run_ceiling_usd": 0},
        }
    )


@cache
def _panel_table() -> tuple[NDArray, NDArray]:
    """For every way that three judges can score two orders: the product's ruling, and its calls."""
    panels = list(product(product(SCORES, repeat=2), repeat=3))
    rulings = [
        RULINGS.index((outcome, "disputed" if is_disputed else "judges"))
        for outcome, is_disputed in map(panel_outcome, panels)
    ]
    calls = [3 if is_plainly_level([own[0] for own in panel]) else 6 for panel in panels]
    return np.reshape(rulings, [len(SCORES)] * 6), np.reshape(calls, [len(SCORES)] * 6)
