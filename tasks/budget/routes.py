"""What part of the traffic and of its cost each route moves, going by the logs."""

from collections.abc import Mapping

import polars as pl

from switchgate.schemas.model import Model, Usage
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.prompt import BYTES_PER_TOKEN
from switchgate.schemas.route import CategoryTraffic, NamedRoute
from switchgate.schemas.run_modes import uses_a_half
from switchgate.store.corpus import Corpus
from switchgate.store.scope import in_scope
from switchgate.store.units import conversations_of, units_in_scope
from switchgate.tasks.sample.strata import in_first_half

Traffic = Mapping[str, CategoryTraffic]


def traffic_by_category(corpus: Corpus, monitor: Monitor, control: Model, seed: int) -> Traffic:
    """The largest first. Where the control has no price, each call counts alike."""
    for_verdict = pl.col("drawable") & (~in_first_half(seed) if uses_a_half(monitor) else True)
    units, records = units_in_scope(corpus, monitor), in_scope(corpus, monitor)
    if by_task := monitor.contract.unit == "task":
        steps = units.select("category", row="steps").explode("row")
        records = records.drop("category").join(steps, "row")
    marked = units.with_columns(for_verdict=for_verdict)
    counts = marked.group_by("category").agg(pl.sum("drawable", "for_verdict"))
    sums = (
        records.with_columns(**_tokens(records))
        .group_by("category")
        .agg(pl.len(), pl.mean("given", "cached", "written"))
        .join(counts, "category")
        .join(conversations_of(marked.filter("for_verdict")), "category", "left")
        .sort("len", "category", descending=[True, False])
        .collect()
        .to_dicts()
    )
    calls = [one["len"] for one in sums]
    costs = [one["len"] * _usd(control, one) for one in sums]
    costs = costs if any(costs) else calls
    whole = sum(one["drawable"] for one in sums) or 1
    return {
        one["category"]: CategoryTraffic(
            share=one["drawable"] / whole,
            cost_share=cost / sum(costs),
            call_share=one["len"] / sum(calls) if by_task else None,
            records=one["for_verdict"],
            worth=one["worth"] or 0,
        )
        for one, cost in zip(sums, costs, strict=True)
    }


def _tokens(records: pl.LazyFrame) -> dict[str, pl.Expr]:
    """A call with no logged usage is sized by its text, which is read only where there is one."""
    given = pl.col("input_tokens")
    if records.select(given.is_null().any()).collect().item():
        given = given.fill_null(pl.col("prompt").str.len_bytes() / BYTES_PER_TOKEN)
    written = pl.col("output_tokens").fill_null(pl.col("output_bytes") / BYTES_PER_TOKEN)
    return {"given": given, "cached": pl.col("cached_tokens").fill_null(0), "written": written}


def _usd(control: Model, means: Mapping[str, float | None]) -> float:
    given, written, cached = (round(means[key] or 0) for key in ("given", "written", "cached"))
    return control.price.listed(Usage(given, written, cached)) if control.price else 0.0


def measured(route: NamedRoute, traffic: Traffic) -> NamedRoute:
    if route.is_lone:
        return route
    moved = [one for id_, one in traffic.items() if route.moves(id_)]
    figures = {
        "kept": [id_ for id_ in traffic if not route.moves(id_)],
        "share": min(1.0, sum(one.share for one in moved)),
        "cost_share": min(1.0, sum(one.cost_share for one in moved)),
        "call_share": min(1.0, sum(one.call_share or 0 for one in moved)) or None,
        "records": sum(one.records for one in moved),
    }
    return route.model_copy(update=figures)
