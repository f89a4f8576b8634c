"""What a Run samples: single calls, or an agent's whole tasks."""

import polars as pl

from switchgate.schemas.monitor import Monitor
from switchgate.schemas.run_modes import verified_run
from switchgate.schemas.sample import MAX_STEPS
from switchgate.store.corpus import Corpus
from switchgate.store.scope import (
    REPLAYABLE,
    categorized,
    cuts_within_use,
    filters_of_use,
    in_scope,
)

_TRACE, _CONVERSATION = pl.col("trace_id"), pl.col("conversation_id")
# Some loggers open a trace for nearly every call, and then only the conversation joins the steps.
_HAS_STEPS = _TRACE.drop_nulls().is_duplicated().mean() >= 0.5
TASK = pl.coalesce(pl.when(_HAS_STEPS).then(_TRACE), _CONVERSATION, _TRACE, "key")
OF_FIRST_STEP = ("row", "key", "fingerprint", "conversation_id", "trace_id")


def is_drawable(monitor: Monitor) -> pl.Expr:
    """Of one record."""
    return is_askable(monitor) & has_truth(monitor)


def has_truth(monitor: Monitor) -> pl.Expr:
    return pl.col("truth").is_not_null() if monitor.traffic.truth_field else pl.lit(True)


def is_askable(monitor: Monitor) -> pl.Expr:
    """Whether both sides' answers can be had."""
    needs_answer = monitor.run.control_mode == "observed" or verified_run(monitor)
    return REPLAYABLE & (pl.col("has_output") if needs_answer else True)


def units_in_scope(corpus: Corpus, monitor: Monitor) -> pl.LazyFrame:
    """A row for each, with the rows of its `steps`, and whether it can be replayed and drawn."""
    if monitor.contract.unit == "task":
        return _tasks(corpus, monitor)
    return in_scope(corpus, monitor).select(
        *OF_FIRST_STEP,
        "category",
        steps=pl.concat_list("row"),
        replayable=REPLAYABLE,
        drawable=is_drawable(monitor),
    )


def _tasks(corpus: Corpus, monitor: Monitor) -> pl.LazyFrame:
    """A task that a window or an excluded category cuts is left out whole, and never shortened."""
    category, kept = pl.col("category"), pl.col("kept")
    critical = category.filter(category.is_in(monitor.contract.critical))
    is_whole = kept.all() & (pl.len() <= MAX_STEPS)
    return (
        categorized(corpus, monitor)
        .filter(True, *filters_of_use(corpus, monitor.traffic))
        .with_columns(
            task=TASK,
            kept=pl.all_horizontal(True, *cuts_within_use(monitor.traffic)).fill_null(False),
        )
        .sort("timestamp", "row", nulls_last=True)
        .group_by("task", maintain_order=True)
        .agg(
            pl.first(*OF_FIRST_STEP),
            category=pl.coalesce(critical.first(), category.first()),
            steps="row",
            replayable=is_whole & REPLAYABLE.all(),
            drawable=is_whole & is_drawable(monitor).all(),
            in_scope=kept.any(),
        )
        .filter("in_scope")
    )


def conversations_of(units: pl.LazyFrame) -> pl.LazyFrame:
    """By category, their number of `conversations`, and their `worth` in separate units."""
    turns = pl.col("len").cast(pl.Float64)
    return (
        units.group_by("category", pl.coalesce(_CONVERSATION, _TRACE, "key"))
        .len()
        .group_by("category")
        .agg(conversations=pl.len(), worth=turns.sum() ** 2 / (turns**2).sum())
    )
