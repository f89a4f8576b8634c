"""How much traffic a search moves between two real models, and how often it is wrong.

    python -m benchmarks.routes OUTCOMES.jsonl.gz [SEEDS]

The file has RouteLLM's record of whether GPT-4 and Mixtral answered each MMLU question rightly, as
lines of `subject`, `prompt`, `gpt4_right` and `mixtral_right`. The split, strata, waves, estimates,
ladder, schedule and bounds are the product's own. The recorded outcomes stand in for its calls.
"""

import sys
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import NamedTuple

import polars as pl

from benchmarks.simulated_runs import Sampler
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.route import CategoryTraffic, NamedRoute, Rung
from switchgate.schemas.rows import PairFigures
from switchgate.stats.betting import sequential_test
from switchgate.stats.cells import Estimator
from switchgate.stats.gates import error_rates
from switchgate.stats.ladder import build_ladder
from switchgate.stats.sequence import Entrant, Schedule
from switchgate.stats.waves import Waves
from switchgate.tasks.budget.routes import measured
from switchgate.tasks.sample.drawing import fit_strata
from switchgate.tasks.sample.order import shuffled
from switchgate.tasks.sample.strata import in_first_half, stratify
from switchgate.terms.catalog import TERMS
from switchgate.terms.verdict import criteria_of

CONTROL, CANDIDATE = "gpt-4", "mixtral"
# Dollars for a million tokens, at four bytes a token. The answers are one letter long.
PRICES = {CONTROL: 10.0, CANDIDATE: 0.6}
SEARCHED, CONFIRMED = 2_000, 2_000


class Record(NamedTuple):
    """As much of a Draw as the sampler, the waves and the schedule read."""

    draw: int
    conversation: str
    category: str
    stratum: str = ""
    place: int = 0


class Pick(NamedTuple):
    draw: Record


class Trial:
    """One search and its confirmation."""

    def __init__(
        self, records: pl.DataFrame, pairs: Sequence[PairFigures], monitor: Monitor, seed: int
    ) -> None:
        self._pairs, self._monitor, self._seed = pairs, monitor, seed
        self._records = records.with_columns(searched=in_first_half(seed))
        sums = self._records.group_by("category").agg(
            share=pl.len() / records.height,
            cost_share=pl.sum("bytes") / records["bytes"].sum(),
            records=pl.col("searched").not_().sum(),
            worth=pl.col("searched").not_().sum(),
        )
        self._traffic = {
            one.pop("category"): CategoryTraffic(**one) for one in sums.sort("category").to_dicts()
        }
        self._errors = error_rates(monitor.contract, 1)

    def ladder(self) -> list[Rung]:
        criteria = criteria_of(TERMS, self._monitor.contract)
        estimator = Estimator(criteria, self._errors, self._traffic)
        waves, bought = Waves(self._search_sample(), [CANDIDATE], estimator), []
        while waves.wanted:
            draw, _ = waves.wanted.popleft()
            bought.append(self._pairs[draw.draw])
            waves.record({draw.draw: {CANDIDATE: bought[-1]}})
        return build_ladder(
            {CANDIDATE: estimator.expectations(bought)}, estimator, CONTROL, may_mix=True
        )

    def confirmed(self, ladder: Sequence[Rung]) -> NamedRoute | None:
        """The widest rung that passes."""
        entrants = [self._entrant(rung) for rung in ladder]
        order = shuffled(self._records.filter(~pl.col("searched")), self._seed, self._monitor)
        rows = enumerate(order.select("row", "category").iter_rows())
        draws = [Record(row, str(row), category, place=place) for place, (row, category) in rows]
        schedule = Schedule(draws, {}, entrants, CONFIRMED, is_ladder=True)
        schedule.record({one.draw: {CANDIDATE: self._pairs[one.draw]} for one in draws})
        passed = [one.route for one in entrants if all(t.status == "pass" for t in one.tests)]
        return passed[-1] if passed else None

    def _search_sample(self) -> list[Record]:
        frames = stratify(self._records.filter("searched"), self._monitor)
        samplers = {
            id_: Sampler(
                [Pick(Record(row, str(row), own, id_)) for row, own in frame.drawable.iter_rows()],
                *(id_, self._seed, SEARCHED),
            )
            for id_, frame in frames.items()
        }
        strata = fit_strata(SEARCHED, frames, samplers, {})
        return [pick.draw for one in strata for pick in samplers[one.id].take(one.size)]

    def _entrant(self, rung: Rung) -> Entrant:
        named = NamedRoute(name=rung.name, control=CONTROL, **dict(rung.route))
        route = measured(named, self._traffic)
        criteria = criteria_of(TERMS, self._monitor.contract, route)
        return Entrant(route, [sequential_test(one, self._errors) for one in criteria])


def read_records(file: str) -> pl.DataFrame:
    return pl.read_ndjson(file).select(
        row=pl.int_range(pl.len()),
        fingerprint=pl.int_range(pl.len()),
        key=pl.int_range(pl.len()).cast(pl.String),
        conversation_id=pl.lit(None, pl.String),
        trace_id=pl.lit(None, pl.String),
        category="subject",
        bytes=pl.col("prompt").str.len_bytes(),
        net_loss=pl.col("gpt4_right").cast(pl.Int8) - pl.col("mixtral_right").cast(pl.Int8),
        replayable=True,
        drawable=True,
    )


def pair_of(row: int, category: str, size: int, net_loss: int) -> PairFigures:
    usd = {name: size / 4 * price / 1e6 for name, price in PRICES.items()}
    return PairFigures(
        **dict.fromkeys(PairFigures.__struct_fields__)
        | {"draw": row, "candidate": CANDIDATE, "category": category, "candidate_answered": True}
        | {"outcome": ("win", "level", "loss")[net_loss + 1], "basis": "judges"}
        | {"control_usd": usd[CONTROL], "candidate_usd": usd[CANDIDATE]}
    )


def monitor_with(min_savings: float | str) -> Monitor:
    return Monitor.model_validate(
        {
            "name": "mmlu",
            "file": "mmlu.toml",
            "traffic": {"paths": "none"},
            "run": {"control": CONTROL, "candidates": CANDIDATE, "sample_size": SEARCHED},
            "contract": {"measure": "net", "min_savings": min_savings, "monthly_volume": 1},
            "budget": {"run_ceiling_usd": 0},
        }
    )


def measure(records: pl.DataFrame, monitor: Monitor, seeds: int) -> str:
    pairs = [pair_of(*row) for row in records.select("row", "category", "bytes", "net_loss").rows()]
    moved, wrong = [], 0
    for seed in range(seeds):
        trial = Trial(records, pairs, monitor, seed)
        route = (ladder := trial.ladder()) and trial.confirmed(ladder)
        ids = [id_ for id_ in records["category"].unique() if route and route.moves(id_)]
        losses = records.filter(pl.col("category").is_in(ids))["net_loss"]
        moved.append(len(losses) / records.height)
        wrong += losses.sum() > monitor.contract.allowed_loss * len(losses)
    return (
        f"{fmean(map(bool, moved)):.0%} confirm a route; {fmean(moved):.1%} of the traffic moves "
        f"(standard error {stdev(moved) / seeds**0.5:.1%}); {wrong} of {seeds} are past the margin"
    )


if __name__ == "__main__":
    questions = read_records(sys.argv[1])
    print(f"The net loss of the whole switch is {questions['net_loss'].mean():.1%}.")
    for least in (0.2, "none"):
        found = measure(questions, monitor_with(least), int(sys.argv[2]) if sys.argv[2:] else 200)
        print(f"min_savings = {least}: {found}", flush=True)
