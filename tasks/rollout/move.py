"""A switch in the logs: which calls the new model served, and which the old one."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import polars as pl

from switchgate.personal.masking import Mask, unnumbered
from switchgate.providers.served import is_same_model
from switchgate.schemas.base import Json
from switchgate.schemas.model import Model
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.route import NamedRoute
from switchgate.schemas.rows import Replay
from switchgate.schemas.run_modes import MovedTraffic
from switchgate.schemas.signoff import Signoff
from switchgate.schemas.snapshot import Snapshot
from switchgate.store.corpus import Corpus
from switchgate.store.runs import Run
from switchgate.store.scope import categorized, in_scope
from switchgate.store.units import units_in_scope
from switchgate.tasks.ingest.values import EPOCH

WEEKS_BEFORE = timedelta(weeks=4)
UTC_TIME = pl.Datetime("us", "UTC")
COLUMNS = (
    *("key", "reason", "category", "system_prompt_id", "requested_model", "served_model"),
    *("timestamp", "has_output", "flags", "latency_ms"),
    *("input_tokens", "cached_tokens", "cache_written_tokens", "output_tokens"),
    *("fingerprint", "call_id", "span_id", "parent_id", "trace_id", "conversation_id"),
)


@dataclass(frozen=True)
class Move:
    corpus: Corpus
    monitor: Monitor
    run: Run
    candidate: str
    # Without one, the move is taken to begin with its Run.
    approval: Signoff | None

    @cached_property
    def snapshot(self) -> Snapshot:
        return self.run.snapshot()

    @cached_property
    def route(self) -> NamedRoute:
        return self.snapshot.route(self.candidate)

    @cached_property
    def old(self) -> Model:
        return self._as_today(self.snapshot.control)

    @cached_property
    def new(self) -> list[Model]:
        return [*map(self._as_today, self.snapshot.models_of(self.route))]

    def _as_today(self, model: Model) -> Model:
        """The Monitor file may have a newer price, key or alias for the same model."""
        entry = self.monitor.models.get(model.name)
        is_same = entry and (entry.host, entry.model) == (model.entry.host, model.entry.model)
        return model.model_copy(update={"entry": entry}) if is_same else model

    @property
    def began(self) -> datetime:
        return self.approval.at if self.approval else self.snapshot.created_at

    @cached_property
    def told_by_time(self) -> bool:
        """Whether only parameters or the host changed, which the logs' narrow columns lack."""
        return any(self._is_twin(one) and not self._has_own_prompt(one) for one in self.new)

    def _is_twin(self, model: Model) -> bool:
        return model.entry.model in self.old.ids

    def _has_own_prompt(self, model: Model) -> bool:
        tested = next(one for one in self.snapshot.candidates if one.name == model.name)
        return _prompt_of(tested) not in ((None, []), _prompt_of(self.snapshot.control))

    @cached_property
    def names(self) -> dict[str, str]:
        """For each id in the logs that is one of its models, that model's name."""
        ids = {one.name: set(one.ids) for one in (self.old, *self.new)}
        for replay in self.run.rows(Replay):
            ids.get(replay.candidate or self.old.name, set()).update(filter(None, [replay.served]))
        logged = categorized(self.corpus, self.monitor).select(pl.col("model").unique()).collect()
        found = {}
        for id_ in logged["model"].drop_nulls():
            exact = [name for name, own in ids.items() if id_ in own]
            alike = [name for name, own in ids.items() if any(is_same_model(o, id_) for o in own)]
            if exact or alike:
                found[id_] = (exact or alike)[0]
        return found

    @cached_property
    def new_prompts(self) -> dict[str, str]:
        """For each logged system prompt that is the one under test, its model's name."""
        tested = [one for one in self.snapshot.models_of(self.route) if self._has_own_prompt(one)]
        if not tested:
            return {}
        logged = self.corpus.scan().select("system_prompt_id", "system_prompt").drop_nulls()
        distinct = logged.unique("system_prompt_id").collect().rows()
        tests = {one.name: self._test_of_prompt(one) for one in tested}
        return {
            id_: name
            for name, is_own in tests.items()
            for id_, text in distinct
            if is_own(unnumbered(text))
        }

    def _test_of_prompt(self, model: Model) -> Callable[[str], bool]:
        if model.system_prompt is not None:
            own = self._as_stored(model.system_prompt).strip()
            return lambda logged: logged.strip() == own
        edits = [
            (self._as_stored(one.find), self._as_stored(one.replace))
            for one in model.entry.system_prompt_edits
        ]
        return lambda logged: all(
            new in logged and (old in new or old not in logged) for old, new in edits
        )

    def _as_stored(self, text: str) -> str:
        return unnumbered(self.masked(text))

    def masked(self, text: str) -> str:
        """A system prompt as the corpus holds it."""
        return Mask(text)(text) if "corpus" in self.monitor.privacy.mask else text

    def widened(self, **changes: Any) -> Monitor:
        """The Monitor, with filters that follow the traffic to the new model and its prompt."""
        moved: Json = {"also_models": [*self.names], "also_prompts": [*self.new_prompts]}
        traffic = MovedTraffic.model_construct(None, **dict(self.monitor.traffic) | moved | changes)
        return self.monitor.model_copy(update={"traffic": traffic})

    @cached_property
    def calls(self) -> pl.DataFrame:
        """Those since it began (`live`) and of the weeks before, each with its model's `name`.

        `is_new` marks the calls that went as approved, and `is_old` the control's in the
        categories that may move. A failure there that may be either's is `unattributed`.
        A call without a time has that of its arrival as `when`.
        """
        time, edge = pl.col("timestamp"), self.approval and self.approval.logged_until
        edge = edge if self.approval else self.began
        arrivals = pl.Series([one.created_at for one in self.corpus.parts], dtype=UTC_TIME)
        when = pl.coalesce(time, self.corpus.by_part(arrivals))
        live = pl.coalesce(time > (edge or EPOCH), when > self.began)
        sent_to = pl.col("category").replace_strict(
            self.route.categories, default=self.route.default, return_dtype=pl.String
        )
        is_movable = sent_to != self.old.name
        is_before = time.is_null() | (time > edge - WEEKS_BEFORE) if edge else pl.lit(True)
        calls = (
            self._records()
            .select(*COLUMNS, when=when, live=live, name=self._name(when, sent_to))
            .filter(pl.col("live") | is_before)
            .with_columns(
                is_new=is_movable & pl.col("name").eq_missing(sent_to) & pl.col("live"),
                is_old=is_movable & pl.col("name").eq_missing(self.old.name),
            )
            .with_columns(unattributed=is_movable & self._may_be_either(sent_to))
        )
        return calls.filter(~self._is_other_use()).collect()

    def _records(self) -> pl.LazyFrame:
        """A route moves a whole task, so each step has the category that a Run gives its task."""
        contract = self.snapshot.contract
        monitor = self.widened(since=None, window=None).model_copy(update={"contract": contract})
        records = in_scope(self.corpus, monitor)
        if contract.unit != "task":
            return records
        steps = units_in_scope(self.corpus, monitor).select("category", row="steps").explode("row")
        return records.drop("category").join(steps, "row", maintain_order="left")

    def _name(self, when: pl.Expr, sent_to: pl.Expr) -> pl.Expr:
        name = pl.col("model").replace_strict(self.names, default=None, return_dtype=pl.String)
        is_old = name == self.old.name
        for twin in filter(self._is_twin, self.new):
            prompts = [id_ for id_, of in self.new_prompts.items() if of == twin.name]
            is_its = pl.col("system_prompt_id").is_in(prompts)
            is_its = is_its if self._has_own_prompt(twin) else when > self.began
            is_its &= is_old & (sent_to == twin.name)
            name = pl.when(is_its).then(pl.lit(twin.name)).otherwise(name)
        return name

    def _may_be_either(self, sent_to: pl.Expr) -> pl.Expr:
        """Behind a gateway both models answer to one name, and a failure has only that name."""
        is_new, is_named = pl.col("is_new"), pl.col("served_model").is_not_null()
        is_told_by_id = ~sent_to.is_in([one.name for one in self.new if self._is_twin(one)])
        reaches_new = (is_new & is_named & is_told_by_id).any().over("requested_model")
        return ~pl.col("has_output") & ~is_named & ~is_new & is_told_by_id & reaches_new

    def _is_other_use(self) -> pl.Expr:
        """A system prompt that was on the new model already, and never on the old one."""
        is_old = pl.col("name").eq_missing(self.old.name)
        was_there = (pl.col("name").is_not_null() & ~is_old & ~pl.col("live")).any()
        is_other = (was_there & ~is_old.any()).over("system_prompt_id")
        return is_other & ~pl.col("system_prompt_id").is_in([*self.new_prompts])


def _prompt_of(model: Model) -> tuple[object, object]:
    return model.system_prompt, model.entry.system_prompt_edits
