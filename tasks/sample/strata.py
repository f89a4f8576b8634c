"""Splits the records in scope into strata: critical categories, large ones, and a pool."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from switchgate.schemas.monitor import Monitor
from switchgate.schemas.rows import Draw, DrawText, Ordered
from switchgate.schemas.sample import BLIND_SPOT_TRAFFIC, POOLED, Sample
from switchgate.store.corpus import MARK, Corpus
from switchgate.store.scope import REPLAYABLE, in_scope

# The prompts that a category's share must earn for it to be a stratum of its own.
OWN_STRATUM_PROMPTS = 10


@dataclass(frozen=True)
class Frame:
    """A stratum's replayable records, and those of them that can be drawn."""

    replayable: int
    # Their `row` and `category`, in an order that depends on their content alone.
    drawable: pl.DataFrame


@dataclass(frozen=True)
class Drawn:
    sample: Sample
    draws: list[Draw]
    # In the order of the draws. They may not all fit in memory, so each pass reads them anew.
    texts: Iterable[DrawText]
    # Only a sequential Run has one.
    order: Iterable[Ordered] | None = None


def drawable_records(corpus: Corpus, monitor: Monitor, *columns: str) -> pl.DataFrame:
    """The records in scope, each marked as to whether it can be replayed, and drawn."""
    observed = monitor.run.control_mode == "observed"
    drawable = REPLAYABLE & (pl.col("has_output") if observed else True)
    return (
        in_scope(corpus, monitor)
        .select("row", "category", MARK, *columns, replayable=REPLAYABLE, drawable=drawable)
        .collect()
    )


def shares_of(frames: Mapping[str, Frame], ids: list[str]) -> dict[str, float]:
    whole = sum(frames[id_].replayable for id_ in ids) or 1
    return {id_: frames[id_].replayable / whole for id_ in ids}


def stratify(records: pl.DataFrame, monitor: Monitor) -> dict[str, Frame]:
    own = _own_strata(records, monitor)
    stratum = pl.when(pl.col("category").is_in(own)).then("category").otherwise(pl.lit(POOLED))
    parts = records.with_columns(stratum=stratum).partition_by("stratum", as_dict=True)
    return {id_: _frame(parts.get((id_,), records.clear())) for id_ in [*own, POOLED]}


def _own_strata(records: pl.DataFrame, monitor: Monitor) -> list[str]:
    counts = records.group_by("category").agg(pl.len(), pl.sum("replayable"), pl.sum("drawable"))
    whole = counts["replayable"].sum()
    large = counts.filter(
        pl.col("drawable") > 0,
        (
            pl.col("replayable").cast(pl.Int64) * monitor.run.sample_size
            >= OWN_STRATUM_PROMPTS * whole
        )
        | (pl.col("replayable") > BLIND_SPOT_TRAFFIC * float(whole))
        | (pl.col("len") > BLIND_SPOT_TRAFFIC * records.height),
    )
    critical = monitor.contract.critical
    return [*critical, *sorted(set(large["category"]) - set(critical))]


def _frame(records: pl.DataFrame) -> Frame:
    drawable = records.filter("drawable").sort("fingerprint", "category", "row")
    return Frame(int(records["replayable"].sum()), drawable.select("row", "category"))
