"""Runs on a simulated population whose true rates are known exactly.

The strata, reserves, draws, votes, bounds and verdict are the product's own. Only the records,
the judges' scores and the costs are made up.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from switchgate.schemas.decision import Gates, PairCounts
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.sample import Stratum
from switchgate.stats.tally import Tally
from switchgate.stats.votes import outcome, vote
from switchgate.tasks.sample.drawing import fit_strata, reserves
from switchgate.tasks.sample.sampler import seeded_order
from switchgate.tasks.sample.strata import Frame, stratify
from switchgate.terms.catalog import TERMS
from switchgate.terms.term import Observed
from switchgate.terms.verdict import gates_of

RECORDS = 20_000
OUTCOMES = LOSS, LEVEL, WIN, UNRESOLVED = range(4)
NAMES = ("loss", "level", "win", "unresolved")
SCORES = (-2, -1, 0, 1, 2, None)
MISSING = 3


@dataclass(frozen=True)
class Scenario:
    # What is set at its margin: "gross", "net", "critical" or "savings".
    at_margin: str = "gross"
    size: int = 150
    categories: int = 1
    # The share of the one critical category, if there is one.
    critical_share: float = 0.0
    # Whether losses gather in the largest category, rather than falling evenly.
    gathered: bool = False
    # Turns of one conversation share their fate.
    turns: int = 1
    # The chance that one judge's call notices a real difference.
    noticed: float = 0.95
    # Of a call on equal answers: a material verdict at random.
    false_alarms: float = 0.0
    # Of the first judge's calls: for whichever answer came first.
    position_bias: float = 0.0
    unreadable: float = 0.0
    failed_calls: float = 0.0
    # The sigma of the log-normal that costs follow.
    cost_skew: float = 0.5
    # Sets the share that is truly worse, in place of a judged loss at the margin.
    true_loss: float | None = None


class Record(NamedTuple):
    """As much of a Draw as the sampler reads."""

    row: int
    conversation: str


class Pick(NamedTuple):
    draw: Record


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
        self._conversations = np.arange(RECORDS) // scenario.turns
        self._categories = self._draw_categories()
        self._failed = self._dice.random(RECORDS) < scenario.failed_calls
        self._outcomes, self._doubted = self._judge()
        self._costs = self._draw_costs()
        self._frames = self._stratify()
        self._picks = {id_: self._picks_of(frame) for id_, frame in self._frames.items()}

    def runs(self, seeds: range) -> Iterator[tuple[Gates, Gates]]:
        """Each Run's gates, and those with doubted pairs counted as losses. Refusals give none."""
        contract, size = self._monitor.contract, self.scenario.size
        required = reserves(self._monitor)
        doubting = np.where(self._doubted & (self._outcomes != UNRESOLVED), LOSS, self._outcomes)
        for seed in seeds:
            samplers = {id_: Sampler(picks, id_, seed, size) for id_, picks in self._picks.items()}
            strata = fit_strata(size, self._frames, samplers, required)
            if any(one.is_short for one in strata) or sum(one.size for one in strata) > size:
                continue
            rows = [[pick.draw.row for pick in samplers[one.id].take(one.size)] for one in strata]
            views = (
                [self._outcomes] if self.scenario.true_loss is None else [self._outcomes, doubting]
            )
            seen = (
                [self._tally(*one, view) for one in zip(strata, rows, strict=True)]
                for view in views
            )
            gates = [gates_of(TERMS, Observed(contract, 1, tallies)) for tallies in seen]
            yield gates[0], gates[-1]

    def _tally(self, stratum: Stratum, rows: list[int], outcomes: NDArray) -> Tally:
        counts = np.bincount(outcomes[rows], minlength=len(OUTCOMES)).tolist()
        return Tally(
            stratum.id,
            stratum.critical,
            stratum.share,
            stratum.conversation_factor,
            PairCounts(**dict(zip(NAMES, counts, strict=True))),
            int(self._failed[rows].sum()),
            self._costs[rows].tolist() if self._monitor.contract.min_savings else (),
        )

    def _draw_categories(self) -> NDArray:
        """Category 0 is the critical one; the rest shrink by Zipf's law."""
        rest = 1 / np.arange(1, self.scenario.categories + 1)
        critical = self.scenario.critical_share
        shares = [critical, *(1 - critical) * rest / rest.sum()]
        return self._dice.choice(len(shares), RECORDS, p=shares)[self._conversations]

    def _judge(self) -> tuple[NDArray, NDArray]:
        """Each record's outcome, and whether some judge saw a material loss in it."""
        scenario = self.scenario
        better = self._dice.random(RECORDS) < (0.08 if scenario.at_margin == "net" else 0)
        if_fine, if_worse = self._scores(2 * better), self._scores(np.full(RECORDS, -2))
        worse = self._choose_worse(self._outcomes_of(if_fine), self._outcomes_of(if_worse))
        scores = np.where(worse[:, None, None], if_worse, if_fine)
        return self._outcomes_of(scores), _is_doubted(scores)

    def _scores(self, truth: NDArray) -> NDArray:
        """By record, judge and order."""
        scenario, shape = self.scenario, (RECORDS, 3, 2)

        def happens(chance: float | NDArray) -> NDArray:
            return self._dice.random(shape) < chance

        scores = self._dice.choice([-1, 0, 1], shape, p=[0.2, 0.6, 0.2])
        alarms = self._dice.choice([-2, 2], shape)
        scores = np.where(happens(scenario.false_alarms), alarms, scores)
        real = truth[:, None, None]
        scores = np.where(real != 0, np.where(happens(scenario.noticed), real, 0), scores)
        biased = happens(np.array([scenario.position_bias, 0, 0])[:, None])
        return np.where(happens(scenario.unreadable), MISSING, np.where(biased, [-2, 2], scores))

    def _outcomes_of(self, scores: NDArray) -> NDArray:
        return np.where(self._failed, LOSS, _outcome_table()[tuple(scores.reshape(-1, 6).T + 2)])

    def _choose_worse(self, if_fine: NDArray, if_worse: NDArray) -> NDArray:
        """The fewest records that put the judged loss past its margin."""
        scenario, contract = self.scenario, self._monitor.contract
        is_critical = scenario.at_margin == "critical"
        weights = np.where((self._categories == 1) | (not scenario.gathered), 1, 0.02)
        order = np.argsort(self._dice.random(RECORDS)[self._conversations] / weights, kind="stable")
        order = order[self._categories[order] == 0] if is_critical else order
        worth = np.array([1, 0, -(scenario.at_margin == "net"), 0])
        fine, worse = worth[if_fine[order]], worth[if_worse[order]]
        judged = (fine.sum() + np.cumsum(worse - fine)) / len(order)
        margin = contract.allowed_critical_loss if is_critical else contract.allowed_loss
        count = np.flatnonzero(judged > margin)[0] + 1
        if scenario.true_loss is not None or scenario.at_margin == "savings":
            count = round((scenario.true_loss or 0) * RECORDS)
        return np.isin(np.arange(RECORDS), order[:count])

    def _draw_costs(self) -> NDArray:
        """The two sides share half of their spread, as they answer the same prompt."""
        own = self._dice.standard_normal((RECORDS, 2))
        shared = self._dice.standard_normal((RECORDS, 1))[self._conversations]
        costs = np.exp(self.scenario.cost_skew * (own + shared) / np.sqrt(2))
        ratio = 0.8001 if self.scenario.at_margin == "savings" else 0.1
        return costs / costs.sum(axis=0) * [1, ratio]

    def _stratify(self) -> dict[str, Frame]:
        rows = np.arange(RECORDS)
        records = pl.DataFrame(
            {"row": rows, "fingerprint": rows, "category": self._categories.astype(str)}
        )
        return stratify(records.with_columns(replayable=True, drawable=True), self._monitor)

    def _picks_of(self, frame: Frame) -> list[Pick]:
        return [Pick(Record(row, str(self._conversations[row]))) for row in frame.drawable["row"]]


def _monitor(scenario: Scenario) -> Monitor:
    contract = {
        "measure": "net" if scenario.at_margin == "net" else "gross",
        "min_savings": 0.2 if scenario.at_margin == "savings" or scenario.cost_skew > 1 else "none",
        "monthly_volume": 1,
        "critical": ["0"] if scenario.critical_share else [],
    }
    return Monitor.model_validate(
        {
            "name": "simulated",
            "file": "simulated.toml",
            "traffic": {"paths": "none"},
            "run": {"control": "control", "candidates": "candidate", "sample_size": scenario.size},
            "contract": contract,
            "budget": {"run_ceiling_usd": 0},
        }
    )


@cache
def _outcome_table() -> NDArray:
    """The product's outcome for every way that three judges can score two orders."""
    votes = [vote(orders) for orders in product(SCORES, repeat=2)]
    outcomes = [NAMES.index(outcome(cast)) for cast in product(votes, repeat=3)]
    return np.reshape(outcomes, [len(SCORES)] * 6)


def _is_doubted(scores: NDArray) -> NDArray:
    """From the first two judges alone, less what early exit hides: the least that a Run sees."""
    first, second = scores[:, :2, 0], scores[:, :2, 1]
    return ((first == -2) | ((first != 0) & (second == -2))).any(axis=1)
