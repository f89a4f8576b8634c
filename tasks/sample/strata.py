"""Splits the records in scope into strata: critical categories, large ones, and a pool."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b

import polars as pl

from switchgate.schemas.monitor import Monitor
from switchgate.schemas.route import NamedRoute
from switchgate.schemas.rows import Draw, DrawText, Ordered
from switchgate.schemas.run_modes import Searching, uses_a_half
from switchgate.schemas.sample import BLIND_SPOT_TRAFFIC, POOLED, Sample
from switchgate.store.corpus import MARK, Corpus
from switchgate.store.units import units_in_scope

# The prompts that a category's share must earn for it to be a stratum of its own.
OWN_STRATUM_PROMPTS = 10


@dataclass(frozen=True)
class Frame:
    """A stratum's replayable records, and those of them that can be drawn."""

    replayable: int
    # Their `row` and `category`, in an order that depends on their content alone.
    drawable: pl.DataFrame
    # The routes that leave it on the control.
    kept_by: list[str]


@dataclass(frozen=True)
class Drawn:
    sample: Sample
    draws: list[Draw]
    # In the order of the draws. They may not all fit in memory, so each pass reads them anew.
    texts: Iterable[DrawText]
    # Only a sequential Run has one.
    order: Iterable[Ordered] | None = None


def drawable_records(corpus: Corpus, monitor: Monitor, seed: int, *columns: str) -> pl.DataFrame:
    """The records that the Run is about, marked as to whether they can be replayed, and drawn.

    A task stands there as its first step.
    """
    moved = pl.any_horizontal(map(moved_by, monitor.tested_routes()))
    return (
        units_in_scope(corpus, monitor)
        .filter(moved, own_half(monitor, seed))
        .select("row", "category", MARK, *columns, "replayable", "drawable")
        .collect()
    )


def moved_by(route: NamedRoute) -> pl.Expr:
    usually, exceptions = route.moved()
    return pl.col("category").is_in(sorted(exceptions)) != usually


def own_half(monitor: Monitor, seed: int) -> pl.Expr:
    """A search and its confirmation share no conversation. Any other Run draws on all records."""
    if not uses_a_half(monitor):
        return pl.lit(True)
    return in_first_half(seed) == isinstance(monitor, Searching)


def in_first_half(seed: int) -> pl.Expr:
    """By a hash that no upgrade changes, as polars' own may."""

    def lots(names: pl.Series) -> pl.Series:
        hashes = (blake2b(f"{seed} {name}".encode(), digest_size=1) for name in names)
        return pl.Series([one.digest()[0] < 128 for one in hashes], dtype=pl.Boolean)

    conversation = pl.coalesce("conversation_id", "trace_id", "key")
    return conversation.map_batches(lots, pl.Boolean, is_elementwise=True)


def shares_of(frames: Mapping[str, Frame], ids: list[str]) -> dict[str, float]:
    whole = sum(frames[id_].replayable for id_ in ids) or 1
    return {id_: frames[id_].replayable / whole for id_ in ids}


def stratify(records: pl.DataFrame, monitor: Monitor) -> dict[str, Frame]:
    own, routes = _own_strata(records, monitor), monitor.tested_routes()
    categories = [*own, *sorted(set(records["category"].unique()) - set(own))]
    ids = {one: stratum_of(one, own, routes) for one in categories}
    kept_by = {id_: _keeping(category, routes) for category, id_ in ids.items()}
    stratum = pl.col("category").replace(ids)
    parts = records.with_columns(stratum=stratum).partition_by("stratum", as_dict=True)
    return {id_: _frame(parts.get((id_,), records.clear()), kept_by[id_]) for id_ in kept_by}


def stratum_of(category: str, own: Collection[str], routes: Sequence[NamedRoute]) -> str:
    """Small categories are pooled with those that the same routes move."""
    if category in own:
        return category
    keeping = _keeping(category, routes)
    return f"{POOLED}, kept by {', '.join(keeping)}" if keeping else POOLED


def _keeping(category: str, routes: Sequence[NamedRoute]) -> list[str]:
    return [route.name for route in routes if not route.moves(category)]


def moved_critical(monitor: Monitor) -> list[str]:
    routes = monitor.tested_routes()
    return [id_ for id_ in monitor.contract.critical if any(one.moves(id_) for one in routes)]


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
    critical = moved_critical(monitor)
    return [*critical, *sorted(set(large["category"]) - set(critical))]


def _frame(records: pl.DataFrame, kept_by: list[str]) -> Frame:
    drawable = records.filter("drawable").sort("fingerprint", "category", "row")
    return Frame(int(records["replayable"].sum()), drawable.select("row", "category"), kept_by)
