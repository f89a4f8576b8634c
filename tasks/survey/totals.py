"""Sums the calls of each use, a chunk at a time. No table here has a row for each call."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from switchgate.tasks.survey.prompts import Families
from switchgate.tasks.survey.reading import Chunk

# A long call may be dearer by the token, so calls are summed in bands of input this wide.
BAND_TOKENS = 1000
SUMMED = ("calls", "replayable", "estimated", "unanswered", "input", "cached", "output")

_NAMES = ("family", "served", "requested")
_FOLDS = (
    pl.col(*SUMMED, "tools", "later_steps", "custom_tools").sum(),
    pl.col("first").min(),
    pl.col("last", "most_tokens").max(),
)


@dataclass(frozen=True)
class UseTotals:
    family: int
    model: str | None
    # The name that a Monitor's `model` filter should hold, and the calls of others that it keeps.
    filter_name: str | None
    also_kept: int
    versions: int
    # A row for each pair of names, week and band, with the sums of its calls.
    sums: pl.DataFrame
    # The number of `calls` at each `latency_ms`.
    latencies: pl.DataFrame

    def total(self, column: str) -> int:
        return int(self.sums[column].sum())

    def latency(self, share: float) -> float | None:
        """The time within which this share of the timed calls was answered."""
        calls = pl.col("calls")
        within = self.latencies.sort("latency_ms").filter(calls.cum_sum() >= share * calls.sum())
        return within["latency_ms"][0] if within.height else None


def use_totals(chunks: list[Chunk], families: Families) -> Iterator[UseTotals]:
    sums, latencies, prompts = _summed(chunks, families)
    names = sums.group_by(_NAMES).agg(pl.col("calls").sum())
    for (family,), own in names.group_by("family"):
        pairs = {(served, asked): calls for _, served, asked, calls in own.iter_rows()}
        for model, (name, members) in _models(pairs).items():
            keys = pl.DataFrame(
                [(family, *one) for one in members], own[_NAMES].schema, orient="row"
            )
            kept = sum(calls for pair, calls in pairs.items() if name and name in pair)
            yield UseTotals(
                family=family,
                model=model,
                filter_name=name,
                also_kept=max(0, kept - sum(pairs[pair] for pair in members)),
                versions=_of(prompts, keys)["prompt"].explode().drop_nulls().n_unique(),
                sums=_of(sums, keys),
                latencies=_of(latencies, keys),
            )


def _of(table: pl.DataFrame, keys: pl.DataFrame) -> pl.DataFrame:
    return table.join(keys, _NAMES, "semi", nulls_equal=True)


def _summed(chunks: list[Chunk], families: Families) -> tuple[pl.DataFrame, ...]:
    """The sums, the latencies to three figures, and lists of prompts, each by family and names."""
    sums, latencies, prompts = list[pl.DataFrame](), list[pl.DataFrame](), []
    for chunk, members in zip(chunks, families.members, strict=True):
        calls = _calls(chunk, members)
        earlier = pl.concat([*sums, calls], how="diagonal_relaxed")
        sums = [earlier.group_by(*_NAMES, "week", "band").agg(_FOLDS)]
        timed = calls.select(*_NAMES, "latency_ms", "calls").drop_nulls("latency_ms")
        earlier = pl.concat([*latencies, timed])
        latencies = [earlier.group_by(*_NAMES, "latency_ms").agg(pl.col("calls").sum())]
        prompts.append(calls.group_by(_NAMES).agg(pl.col("prompt").unique()))
    return sums[0], latencies[0], pl.concat(prompts)


def _calls(chunk: Chunk, members: pl.DataFrame) -> pl.DataFrame:
    calls = pl.read_parquet(chunk.calls, glob=False).join(members, "prompt", "left")
    return calls.with_columns(
        pl.col("family").fill_null(0),
        pl.col("latency_ms").round_sig_figs(3),
        pl.col(pl.Boolean).cast(pl.Int64),
        calls=pl.lit(1, pl.Int64),
        week=pl.col("timestamp").dt.date().dt.truncate("1w"),
        band=(pl.col("input") - 1) // BAND_TOKENS,
        first="timestamp",
        last="timestamp",
        most_tokens=pl.col("input") + pl.col("output"),
    )


# The model that served some calls, and the one that they asked for.
Names = tuple[str | None, str | None]


def _models(pairs: dict[Names, int]) -> dict[str | None, tuple[str | None, list[Names]]]:
    """For each model of one family, the name for its filter, and the pairs that are its calls."""
    by_model: dict[str | None, list[Names]] = defaultdict(list)
    for pair in pairs:
        by_model[pair[0] or pair[1]].append(pair)
    found = {model: (model, members) for model, members in by_model.items()}
    # A failed call names only what it asked for. It joins the one model that answers that name.
    for asked in [name for served, name in pairs if name and not served]:
        answering = {served for served, name in pairs if served and name == asked}
        model = answering.pop() if len(answering) == 1 else None
        if model in found and model and by_model[model] == [(model, asked)] and model != asked:
            found[model] = asked, by_model[model] + found.pop(asked)[1]
    return found
