"""A Run as proposed: its snapshot-to-be, and the facts that the gates weigh."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

from switchgate.providers.catalog import resolve
from switchgate.providers.served import are_one_model
from switchgate.schemas.base import Json
from switchgate.schemas.category import Category, category_id
from switchgate.schemas.extension import built_in
from switchgate.schemas.model import Model
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.monitor_file import read_text_file
from switchgate.schemas.prompt import Prompt, read_prompt
from switchgate.schemas.rows import Draw
from switchgate.schemas.run_modes import Pilot, Searching, ladder_of, verified_run
from switchgate.schemas.snapshot import Coverage, SearchTerms, Snapshot
from switchgate.schemas.tables import now
from switchgate.stats.votes import PANEL_SIZE, VOTE_RULE
from switchgate.store.corpus import Corpus
from switchgate.store.home import Home
from switchgate.store.runs import Run
from switchgate.store.scope import REPLAYABLE, in_scope
from switchgate.store.units import TASK, has_truth, is_askable, is_drawable, units_in_scope
from switchgate.tasks.budget.field_rules import unconfirmed_rules
from switchgate.tasks.budget.routes import measured, traffic_by_category
from switchgate.tasks.classify.categories import categories_of, classify_corpus, rules_of
from switchgate.tasks.engine.prompt import judge_prompt
from switchgate.tasks.sample.drawing import judge_recall
from switchgate.tasks.sample.strata import Drawn

FACTS = (
    *("model", "served_model", "requested_model", "system_prompt_id", "system_separate"),
    *("timestamp", "category", "flags", "has_output", "input_tokens", "cached_tokens"),
    "cache_written_tokens",
)


class SeatRule(NamedTuple):
    """Which judges of the pool may sit, by their names."""

    unseated: Collection[str] = ()
    # Why those have no seat and how they get one back, for a refusal to tell.
    advice: str = ""
    # A panel that these alone can fill has no others. None prefers nobody.
    preferred: Collection[str] | None = None


class FurtherPrompt(NamedTuple):
    """One beside the sample, which every candidate answers and its panel judges."""

    prompt: Prompt
    # An earlier answer, which tells how long one is.
    answer: Json | None
    asks_control: bool
    most_replays: int
    expected_replays: float


@dataclass(frozen=True, kw_only=True)
class Contribution:
    """What one of our own extensions adds to a proposed Run."""

    seat_rule: SeatRule = field(default_factory=SeatRule)
    prompts: Sequence[FurtherPrompt] = ()
    # Fields of the snapshot.
    frozen: Mapping[str, Any] = field(default_factory=dict)

    def approve(self, run: Run, snapshot: Snapshot) -> None:
        """Store what the Run needs, just before it is approved. It may be called twice."""


@dataclass(frozen=True)
class SampledPrompts:
    """The sample without its spares. Each pass reads the prompts anew, one at a time."""

    drawn: Drawn

    @property
    def draws(self) -> list[Draw]:
        return [draw for draw in self.drawn.draws if not draw.spare]

    def __len__(self) -> int:
        return len(self.draws)

    def __iter__(self) -> Iterator[tuple[Draw, Prompt]]:
        for draw, text in zip(self.drawn.draws, self.drawn.texts, strict=True):
            if not draw.spare:
                yield draw, read_prompt(text.prompt)


@dataclass(frozen=True)
class Proposal:
    monitor: Monitor
    corpus: Corpus
    snapshot: Snapshot
    pool: list[Model]
    categories: list[Category]
    # The FACTS of each replayable record in scope.
    records: pl.DataFrame
    prompts: SampledPrompts
    contributions: list[Contribution]

    @property
    def home(self) -> Home:
        return self.corpus.home

    @property
    def seat_rules(self) -> list[SeatRule]:
        return [one.seat_rule for one in self.contributions]


def propose(home: Home, monitor: Monitor, drawn: Drawn) -> Proposal:
    corpus = classify_corpus(home, monitor)
    lacks_truth = is_askable(monitor) & ~has_truth(monitor)
    scoped = in_scope(corpus, monitor).select(*FACTS, "reason", lacks_truth=lacks_truth).collect()
    categories = categories_of(home, monitor, scoped.lazy())
    records = scoped.filter(REPLAYABLE).select(FACTS)
    pool = [resolve(monitor, name) for name in monitor.run.judges]
    is_observed = monitor.run.control_mode == "observed" or verified_run(monitor)
    coverage = Coverage(
        records=sum(part.rows for part in corpus.parts),
        in_scope=sum(category.records for category in categories),
        replayable=records.height,
        cache_share=_cache_share(records),
        cache_write_share=_cache_write_share(records),
        unanswered=records.filter(~pl.col("has_output")).height if is_observed else 0,
        without_truth=int(scoped["lacks_truth"].sum()),
        set_aside=drawn.sample.set_aside_records,
        excluded=_excluded(corpus, monitor),
        unreplayable={one.id: n for one in categories if (n := one.records - one.replayable)},
        **_of_tasks(corpus, monitor),
    )
    if drawn.sample.extends:
        # Its records are those of the first Run, and its pairs must be priced as those were.
        coverage = Run(home, drawn.sample.extends[0].run_id).snapshot().coverage
    if drawn.sample.benchmark:
        size, cached = (
            drawn.sample.size,
            coverage.model_dump(include={"cache_share", "cache_write_share"}),
        )
        coverage = Coverage(records=size, in_scope=size, replayable=size, **cached)
    prompts = SampledPrompts(drawn)
    added = [one.contribution(home, monitor) for one in built_in() if one.contribution]
    snapshot = _snapshot(monitor, drawn, pool, coverage, added)
    found = {"judge_recall": judge_recall(home, monitor)} | _routing(corpus, monitor, snapshot)
    found["unconfirmed_rules"] = unconfirmed_rules(corpus, monitor, (one for _, one in prompts))
    snapshot = snapshot.model_copy(update=found)
    return Proposal(monitor, corpus, snapshot, pool, categories, records, prompts, added)


def _of_tasks(corpus: Corpus, monitor: Monitor) -> dict[str, Any]:
    """The fields of the coverage that concern traces of many steps."""
    records = in_scope(corpus, monitor)
    # Hashes take a third of the time and memory of the ids themselves.
    ids = pl.col("trace_id", "conversation_id")
    hashed = records.select(pl.when(ids.is_not_null()).then(ids.hash()), key=pl.col("row").hash())
    lengths = (
        hashed.collect()
        .lazy()
        .group_by(TASK)
        .len()
        .select(pl.col("len").cast(pl.Float64))
        .collect()["len"]
    )
    found = {
        "steps_per_task": float((lengths**2).sum()) / float(lengths.sum()) if lengths.len() else 1
    }
    if monitor.contract.unit == "call":
        return found
    broken = (
        units_in_scope(corpus, monitor).filter(~pl.col("drawable")).select(row="steps").collect()
    )
    stranded = records.filter(is_drawable(monitor)).join(broken.lazy().explode("row"), "row")
    return found | {
        "broken_tasks": broken.height,
        "stranded": stranded.select(pl.len()).collect().item(),
    }


def _routing(corpus: Corpus, monitor: Monitor, snapshot: Snapshot) -> dict[str, Any]:
    """The fields of a snapshot that only a route or a search needs."""
    routes, is_search = monitor.tested_routes(), isinstance(monitor, Searching)
    if not is_search and all(route.is_lone for route in routes):
        return {}
    traffic = traffic_by_category(corpus, monitor, snapshot.control, snapshot.sample.seed)
    if isinstance(monitor, Searching):
        may_mix = len({*map(tuple, snapshot.panels.values())}) <= 1
        terms = SearchTerms(confirm_size=monitor.confirm_size, may_mix=may_mix, categories=traffic)
        return {"search": terms}
    routes, rules = [measured(route, traffic) for route in routes], rules_of(corpus.home, monitor)
    if snapshot.verifies:
        # Its scope is the moved traffic alone, while the contract speaks of the whole cost.
        routes = [Run(corpus.home, snapshot.verifies).snapshot().route(routes[0].name)]
    if extends := snapshot.sample.extends:
        # Its records are those of the first Run, so an unchanged route keeps that Run's shares.
        first = Run(corpus.home, extends[0].run_id).snapshot()
        if [one.written() for one in first.routes] == [one.written() for one in routes]:
            routes, rules = first.routes, first.category_rules or rules
    return {"routes": routes, "category_rules": rules, "ladder": ladder_of(monitor)}


def panels_of(
    monitor: Monitor, pool: Sequence[Model], rules: Sequence[SeatRule], *, leniently: bool = False
) -> dict[str, list[Model]]:
    """Each candidate's panel."""
    candidates = [resolve(monitor, name) for name in monitor.candidate_models()]
    fit = [one for one in pool if not any(one.name in rule.unseated for rule in rules)]
    lists = [rule.preferred for rule in rules if rule.preferred is not None]
    preferred = [one for one in fit if all(one.name in names for names in lists)]

    if monitor.run.same_vendor_reason:
        sides = [resolve(monitor, monitor.run.control), *candidates]
        if isinstance(monitor, Pilot) and monitor.panel_for:
            sides.append(resolve(monitor, monitor.panel_for))
        fit, preferred = _other_models(fit, sides), _other_models(preferred, sides)

    def panel_for(models: Sequence[Model]) -> list[Model]:
        barred = {one for m in models for one in barred_from(monitor, m, leniently=leniently)}
        panel = _seat_panel(preferred, barred, candidates)
        return panel if len(panel) == PANEL_SIZE else _seat_panel(fit, barred, candidates)

    if not monitor.contract.needs_judges:
        return {}
    # A search may propose a route of several models only where one panel can judge them all.
    if isinstance(monitor, Searching) and len(shared := panel_for(candidates)) == PANEL_SIZE:
        return {one.name: shared for one in candidates}
    return {one.name: panel_for([one]) for one in candidates}


def barred_from(monitor: Monitor, candidate: Model, *, leniently: bool = False) -> set[str]:
    """The vendors that may not sit on a candidate's panel."""
    if monitor.run.same_vendor_reason:
        return set()
    if isinstance(monitor, Pilot) and monitor.panel_for:
        candidate = resolve(monitor, monitor.panel_for)
    control = resolve(monitor, monitor.run.control)
    mixed = {name for one in monitor.tested_routes() if one.models[1:] for name in one.models}
    sides = [resolve(monitor, name) for name in mixed] if candidate.name in mixed else [candidate]
    lenient = leniently or monitor.run.allow_control_vendor
    return {vendor for side in sides for vendor in _barred_vendors(side, control, lenient)}


def _excluded(corpus: Corpus, monitor: Monitor) -> dict[str, int]:
    if not (ids := [category_id(name) for name in monitor.traffic.exclude_categories]):
        return {}
    traffic = monitor.traffic.model_copy(update={"exclude_categories": []})
    records = in_scope(corpus, monitor.model_copy(update={"traffic": traffic}))
    counts = records.filter(pl.col("category").is_in(ids)).group_by("category").len().collect()
    return dict(counts.sort("len", "category", descending=[True, False]).rows())


def _cache_share(records: pl.DataFrame) -> float:
    counted = records.filter(pl.col("input_tokens") > 0)
    given, cached = counted["input_tokens"].sum(), counted["cached_tokens"].sum()
    return min(1.0, max(0.0, float(cached) / float(given))) if given else 0.0


def _cache_write_share(records: pl.DataFrame) -> float:
    counted = records.filter(pl.col("input_tokens") > 0)
    missed = float(counted["input_tokens"].sum()) - float(counted["cached_tokens"].sum())
    return min(1.0, float(counted["cache_written_tokens"].sum()) / missed) if missed > 0 else 0.0


def _snapshot(
    monitor: Monitor,
    drawn: Drawn,
    pool: Sequence[Model],
    coverage: Coverage,
    added: Sequence[Contribution],
) -> Snapshot:
    run, contract = monitor.run, monitor.contract
    control = resolve(monitor, run.control)
    candidates = [resolve(monitor, name) for name in monitor.candidate_models()]
    panels, rubric = panels_of(monitor, pool, [one.seat_rule for one in added]), rubric_of(monitor)
    extended = monitor.extended()
    outside_code = extended.contract_identity(contract)
    return Snapshot(
        monitor=monitor.name,
        monitor_file=monitor.typed_path(),
        created_at=now(),
        contract=contract,
        rubric=rubric,
        # A benchmark's examples have no known answers.
        truth_field=None if drawn.sample.benchmark else monitor.traffic.truth_field,
        control_mode=run.control_mode,
        zero_retention=monitor.zero_retention,
        report_text=monitor.report_text,
        mask=monitor.privacy.mask,
        allow_control_vendor=run.allow_control_vendor,
        same_vendor_reason=run.same_vendor_reason if panels else None,
        concurrency=run.concurrency,
        control=control,
        candidates=candidates,
        judges=[judge for judge in pool if any(judge in panel for panel in panels.values())],
        panels={name: [judge.name for judge in panel] for name, panel in panels.items()},
        judge_prompt=judge_prompt(rubric),
        vote_rule=VOTE_RULE,
        is_routable=not any(rule.tools for rule in monitor.categories.values()),
        sample=drawn.sample,
        coverage=coverage,
        pilot=isinstance(monitor, Pilot),
        verifies=verified_run(monitor),
        planned_size=monitor.planned_size if isinstance(monitor, Pilot) else 0,
        platforms=monitor.traffic.platforms(),
        extensions=monitor.extensions if outside_code or extended.adds_to_reports else [],
        answer_checks=outside_code,
        **{name: value for one in added for name, value in one.frozen.items()},
    )


def rubric_of(monitor: Monitor) -> str | None:
    """The team's own criteria for the judges."""
    file = monitor.contract.rubric_file
    return read_text_file(monitor.locate(file), "rubric") if file else None


def _barred_vendors(candidate: Model, control: Model, allow_control_vendor: bool) -> set[str]:
    """Models tend to favour their own maker's answers."""
    vendors = [candidate.vendor, None if allow_control_vendor else control.vendor]
    return {vendor for vendor in vendors if vendor}


def _other_models(pool: Sequence[Model], sides: Sequence[Model]) -> list[Model]:
    """Where all have one maker, only being different models keeps the judges apart."""
    kept: list[Model] = []
    for judge in pool:
        if not any(are_one_model(judge, other) for other in (*sides, *kept)):
            kept.append(judge)
    return kept


def _seat_panel(
    pool: Sequence[Model], barred: set[str], candidates: Sequence[Model]
) -> list[Model]:
    """In pool order, preferring different vendors. Short of three when the pool cannot fill it."""
    on_trial = {(model.entry.model, model.vendor) for model in candidates}
    eligible = [
        judge
        for judge in pool
        if judge.vendor
        and judge.vendor not in barred
        and (judge.entry.model, judge.vendor) not in on_trial
    ]
    vendors = [judge.vendor for judge in eligible]
    # The first of each vendor comes before the second of any, and so on.
    places = sorted(range(len(eligible)), key=lambda at: vendors[:at].count(vendors[at]))
    return [eligible[place] for place in sorted(places[:PANEL_SIZE])]
