"""The calls of an approved move, each with what it cost, how it ended and what its user said."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cached_property

import numpy as np
import polars as pl

from switchgate.platforms.api import PlatformFailure
from switchgate.platforms.clients import connected
from switchgate.providers.catalog import price_of
from switchgate.schemas.corpus import ANSWER_CUT
from switchgate.schemas.model import Price
from switchgate.schemas.notice import Finding, warning
from switchgate.schemas.platform import Platform
from switchgate.stats.watch import Array, Strata, matched
from switchgate.store.feedback import RATINGS, Rating, RatingStore
from switchgate.tasks.ingest.feedback import as_rating
from switchgate.tasks.rollout.move import Move

# A platform is asked again for scores that are this old, as they may come late or be changed.
LATE_SCORES = timedelta(days=14)
# What a rating may name, the most exact first.
RATED_BY = ("fingerprint", "call_id", "span_id", "parent_id", "trace_id")
# With fewer good ratings than this share, the application logs complaints and little else.
STRAY_LIKES = 0.05
IS_NEW, IS_LIVE = pl.col("is_new"), pl.col("live")
IS_UNATTRIBUTED = IS_LIVE & pl.col("unattributed")
FAILURES = ("unanswered", "errors", "empty")


@dataclass(frozen=True)
class LiveCalls:
    """Those of both sides, since the approval and from the weeks before."""

    frame: pl.DataFrame
    # Once a failure may be either model's, all live calls stand against the weeks before.
    pools_failures: bool

    @cached_property
    def days(self) -> list[date]:
        return self.frame.filter(IS_LIVE)["day"].unique().sort().to_list()

    @cached_property
    def categories(self) -> list[str]:
        return self.frame["category"].unique().sort().to_list()

    def after(self, moment: datetime | None) -> "LiveCalls":
        """With the weeks before still there, to compare with."""
        if moment is None:
            return self
        return replace(self, frame=self.frame.filter(~IS_LIVE | (pl.col("when") > moment)))

    def sums(self, measure: str) -> tuple[Array, Array]:
        """The new side's and the old one's, as `stats.watch` takes them."""
        value = pl.col(measure).cast(pl.Float64)
        night = pl.col("day").replace_strict(
            self.days, range(1, len(self.days) + 1), default=0, return_dtype=pl.Int64
        )
        is_pooled = self.pools_failures and measure in FAILURES
        cells = (
            self.frame.drop_nulls(measure)
            .filter(is_pooled | ~IS_UNATTRIBUTED)
            .group_by(
                side=(~(IS_LIVE if is_pooled else IS_NEW)).cast(pl.Int64),
                night=night * IS_LIVE,
                place=pl.col("category").cast(pl.Enum(self.categories)).to_physical(),
            )
            .agg(count=pl.len(), total=value.sum(), squares=value.pow(2).sum())
        )
        found = np.zeros((2, len(self.days) + 1, len(self.categories), 3))
        where = tuple(cells[name].to_numpy() for name in ("side", "night", "place"))
        found[where] = cells.select("count", "total", "squares").to_numpy()
        return found[0], found[1]

    def strata(self, measure: str) -> Strata:
        return matched(*self.sums(measure))

    def conversation_factor(self, measure: str) -> float:
        """The calls of one conversation go well or badly together, and so count for less."""
        measured = self.frame.drop_nulls(measure)
        sizes = measured["conversation"].drop_nulls().value_counts()["count"].cast(pl.Float64)
        return 1 + float((sizes * (sizes - 1)).sum()) / max(1, measured.height)


def live_calls(move: Move) -> LiveCalls:
    compared = move.calls.filter(pl.any_horizontal("is_new", "is_old", "unattributed"))
    calls = compared.with_columns(day=pl.col("when").dt.date())
    unanswered, is_billed = ~pl.col("has_output"), pl.col("input_tokens").is_not_null()
    is_cut = pl.col("flags").str.contains(ANSWER_CUT).fill_null(False)
    rated = _with_feedback(_with_costs(calls, move), move)
    return LiveCalls(
        rated.with_columns(
            unanswered=unanswered,
            errors=unanswered & ~is_billed,
            empty=unanswered & is_billed,
            # A log that shows no cut answer may not say how its answers ended.
            cut=pl.when(is_cut.any()).then(is_cut),
            disliked=_disliked(),
            conversation=pl.coalesce("conversation_id", "trace_id"),
        ),
        pools_failures=calls.select(IS_UNATTRIBUTED.any()).item(),
    )


def _disliked() -> pl.Expr:
    """By ranks, so that any scale will do. Of two values, the worse becomes 1 and the better 0."""
    rating, when = pl.col("feedback"), pl.col("when")
    rank = rating.rank("average", descending=True)
    by_rank = ((rank - rank.min()) / (rank.max() - rank.min())).fill_nan(0)
    is_worst = rating == rating.min()
    only_dislikes = (rating.min() <= 0) & (is_worst.mean() > 1 - STRAY_LIKES)
    # Silence is then no complaint, but only from the time at which users could make one.
    could_complain = when >= when.filter(rating.is_not_null()).min()
    complained = pl.when(could_complain).then(is_worst.fill_null(False).cast(pl.Float64))
    return pl.when(only_dislikes).then(complained).otherwise(by_rank)


def _with_costs(calls: pl.DataFrame, move: Move) -> pl.DataFrame:
    """At each day's own price."""
    entries = {one.name: one.entry for one in (move.old, *move.new)}
    priced = (
        own.with_columns(usd=_cost(price_of(entries[name], day) if name else None))
        for (name, day), own in calls.partition_by("name", "day", as_dict=True).items()
    )
    return pl.concat([calls.clear().with_columns(usd=_cost(None)), *priced])


def _cost(price: Price | None) -> pl.Expr:
    """Each call at the highest tier that its input has crossed."""
    usd, given = pl.lit(None, pl.Float64), pl.col("input_tokens")
    cached, written = (pl.col(f"{one}_tokens").fill_null(0) for one in ("cached", "cache_written"))
    plain = (given - cached - written).clip(0)
    for rates in price.tiers if price else ():
        listed = rates.usd(plain, cached, written, pl.col("output_tokens"))
        usd = pl.when(given >= rates.above + bool(rates.above)).then(listed).otherwise(usd)
    return usd


def _with_feedback(calls: pl.DataFrame, move: Move) -> pl.DataFrame:
    """A rating counts once. That of a whole trace goes to its last call."""
    traffic = move.monitor.traffic
    sources = [_source_of(one) for one in traffic.named() if one.feedback_score]
    stores = [_store(move, one) for one in filter(None, [traffic.feedback_field, *sources])]
    ratings = pl.concat([pl.DataFrame(schema=RATINGS), *(store.read() for store in stores)])
    ratings = ratings.unique("about", keep="first")
    known = [pl.when(pl.col(id_).is_in(ratings["about"].implode())).then(id_) for id_ in RATED_BY]
    named = calls.sort("when", maintain_order=True).with_columns(about=pl.coalesce(known))
    once = named.with_columns(about=pl.when(pl.col("about").is_last_distinct()).then("about"))
    return once.join(ratings, "about", "left")


def pull_scores(move: Move) -> Iterator[Finding]:
    """From each platform that names a `feedback_score`."""
    for platform in move.monitor.traffic.named():
        if not platform.feedback_score or move.calls.is_empty():
            continue
        store = _store(move, _source_of(platform))
        start: datetime = move.calls.select(pl.min("when")).item()
        if (last := store.last_added()) and last > move.began:
            start = max(start, last - LATE_SCORES)
        recent = move.calls.filter(pl.col("when") >= start)
        spans = pl.concat([recent["span_id"], recent["parent_id"]]).drop_nulls().unique()
        try:
            with connected(platform) as client:
                scores = [*client.scores(platform.feedback_score, start, spans.sort().to_list())]
        except PlatformFailure as failure:
            said = f"The users' scores could not be read from {platform.NAME}. {failure}"
            yield warning("pull_failed", f"{platform.NAME} scores", said)
            continue
        rated = ((one.about, as_rating(one.value)) for one in sorted(scores, key=lambda s: s.at))
        store.add(Rating(about, value) for about, value in rated if value is not None)


def _source_of(platform: Platform) -> str:
    return f"{platform.NAME} {platform.feedback_score}"


def _store(move: Move, source: str) -> RatingStore:
    return RatingStore(move.corpus.home, move.monitor.name, source)
