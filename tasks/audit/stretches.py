"""Splits a corpus into what is new to an audit and the nights before. It reads narrow columns."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

import polars as pl

from switchgate.schemas.audit import Position
from switchgate.schemas.corpus import NARROW
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.sample import FEWEST_RECENT
from switchgate.schemas.tables import MonitorRow, PartRow, now
from switchgate.store.corpus import Corpus
from switchgate.store.scope import categorized, in_scope, prompt_or_template

NIGHTS_COMPARED = 14
DAY = timedelta(days=1)
# A record that arrives later than this after its successors is history being filled in.
LATE_ARRIVAL = 2 * DAY
UNNAMED = "(not logged)"
COLUMNS = ("row", "timestamp", "reason", "has_output", "category", "model", "system_prompt_id")
# A failed call has only the name that was asked for. Where other models answer to that name, as
# behind a gateway, the log does not say which of them failed.
IS_OF_UNKNOWN_MODEL = (
    ~pl.col("has_output")
    & pl.col("served_model").is_null()
    & (pl.col("served_model") != pl.col("requested_model")).any().over("requested_model")
)


@dataclass(frozen=True)
class Stretches:
    new: pl.DataFrame
    # Each record has its `night`: 0 for the latest, and counting back.
    before: pl.DataFrame

    def just_before(self) -> pl.DataFrame:
        """The end of last night, as many records as are new: audits may be hours apart."""
        size = max(FEWEST_RECENT, self.new.height)
        return self.before.filter(night=0).top_k(size, by=("timestamp", "row"))

    def recent(self) -> pl.DataFrame:
        """What "today's traffic" means: the new records, and earlier ones if those are few."""
        earlier = self.before.top_k(
            max(0, FEWEST_RECENT - self.new.height), by=("timestamp", "row")
        )
        return pl.concat([self.new, earlier.drop("night")])


@dataclass(frozen=True)
class Tonight:
    """A corpus, seen from where the audit before left off."""

    corpus: Corpus
    monitor: Monitor
    previous: Position | None
    # The logged ids of the models and system prompts of an approved move, which are no news.
    approved: frozenset[str] = frozenset()

    @cached_property
    def position(self) -> Position:
        with self.corpus.home.session() as session:
            generation = session.get_one(MonitorRow, self.monitor.name).generation
        return Position(
            generation=generation,
            stored_until=max(part.created_at for part in self.corpus.parts),
            logged_until=self.corpus.logged_until(now()),
        )

    @property
    def continued(self) -> Position | None:
        """The previous position, unless a reingest has since replaced every part."""
        previous = self.previous
        return previous if previous and previous.generation == self.position.generation else None

    @cached_property
    def new_parts(self) -> list[PartRow]:
        since = self.continued
        return [
            one for one in self.corpus.parts if not since or one.created_at > since.stored_until
        ]

    @cached_property
    def scoped(self) -> Stretches:
        return self._split(self.monitor)

    @cached_property
    def of_any_model(self) -> Stretches:
        found, is_known = self._without_filter("model"), ~pl.col("of_unknown_model")
        return Stretches(found.new.filter(is_known), found.before.filter(is_known))

    @cached_property
    def of_any_prompt(self) -> Stretches:
        return self._without_filter("system_prompt")

    def _without_filter(self, key: str) -> Stretches:
        """A filter on the model or the system prompt would hide the very change to it."""
        if getattr(self.monitor.traffic, key) is None:
            return self.scoped
        traffic = self.monitor.traffic.model_copy(update={key: None})
        return self._split(self.monitor.model_copy(update={"traffic": traffic}))

    def records(self, *, scoped: bool = True) -> pl.LazyFrame:
        return self._narrow((in_scope if scoped else categorized)(self.corpus, self.monitor))

    def _narrow(self, records: pl.LazyFrame) -> pl.LazyFrame:
        """Without text, and with the versions of a templated system prompt as one."""
        return records.select(
            "row",
            "category",
            *(name for name in NARROW.names if name != "system_prompt_id"),
            model=pl.col("model").fill_null(UNNAMED),
            system_prompt_id=self._prompt_or_template,
        )

    @cached_property
    def _prompt_or_template(self) -> pl.Expr:
        return prompt_or_template(self.corpus, self.monitor.traffic)

    def _split(self, monitor: Monitor) -> Stretches:
        narrow, is_new = self._narrow(in_scope(self.corpus, monitor)), self.is_new()
        records = narrow.select(*COLUMNS, of_unknown_model=IS_OF_UNKNOWN_MODEL)
        before = records.filter(~is_new).with_columns(night=self._night())
        new, earlier = pl.collect_all(
            [records.filter(is_new), before.filter(pl.col("night") < NIGHTS_COMPARED)]
        )
        return Stretches(new, earlier)

    def is_new(self) -> pl.Expr:
        edge, time = self._edge(), pl.col("timestamp")
        if not (since := self.continued):
            return (time > edge).fill_null(False) if edge else pl.lit(self.previous is None)
        earlier = {
            one.created_at for one in self.corpus.parts if one.created_at <= since.stored_until
        }
        is_timely = (time > edge - LATE_ARRIVAL).fill_null(True) if edge else pl.lit(True)
        return (self._arrival() > len(earlier)) & is_timely

    def _edge(self) -> datetime | None:
        """The time at which the earlier traffic ends. A first audit takes the last day as new."""
        if self.previous:
            return self.previous.logged_until
        return (newest := self.position.logged_until) and newest - DAY

    def _night(self) -> pl.Expr:
        """By the logged time. Without one, each ingest stands for a night."""
        by_arrival = self._arrival().max() - self._arrival()
        if not (edge := self._edge()):
            return by_arrival
        days_back = (edge - pl.col("timestamp")).dt.total_days().clip(0)
        return pl.coalesce(days_back - days_back.min(), by_arrival)

    def _arrival(self) -> pl.Expr:
        """Counts the ingests. The parts of one share their time."""
        times = pl.Series([part.created_at for part in self.corpus.parts])
        return self.corpus.by_part(times.rank("dense").cast(pl.Int64))
