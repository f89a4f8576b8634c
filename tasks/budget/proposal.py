"""A Run as proposed: its snapshot-to-be, and the facts that the gates weigh."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from switchgate.providers.catalog import resolve
from switchgate.schemas.category import Category
from switchgate.schemas.model import Model
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.monitor_file import read_text_file
from switchgate.schemas.pilot import Pilot
from switchgate.schemas.prompt import Prompt, read_prompt
from switchgate.schemas.rows import Draw
from switchgate.schemas.snapshot import Coverage, Snapshot
from switchgate.schemas.tables import now
from switchgate.store.corpus import Corpus
from switchgate.store.home import Home
from switchgate.store.scope import REPLAYABLE, in_scope
from switchgate.tasks.classify.activation import list_categories
from switchgate.tasks.classify.assignment import classify_corpus
from switchgate.tasks.judge.prompt import judge_prompt
from switchgate.tasks.judge.seating import barred_vendors, seat_panel
from switchgate.tasks.sample.drawing import Drawn

FACTS = (
    *("model", "served_model", "requested_model", "system_prompt_id", "system_separate"),
    *("flags", "has_output", "input_tokens", "cached_tokens"),
)


@dataclass(frozen=True)
class Proposal:
    monitor: Monitor
    corpus: Corpus
    snapshot: Snapshot
    pool: list[Model]
    categories: list[Category]
    # The FACTS of each replayable record in scope.
    records: pl.DataFrame
    # The sample, without its spares.
    prompts: list[tuple[Draw, Prompt]]

    @property
    def home(self) -> Home:
        return self.corpus.home


def propose(home: Home, monitor: Monitor, drawn: Drawn) -> Proposal:
    corpus = classify_corpus(home, monitor)
    categories = list_categories(home, monitor)
    records = in_scope(corpus, monitor).filter(REPLAYABLE).select(FACTS).collect()
    pool = [resolve(monitor, name) for name in monitor.run.judges]
    is_observed = monitor.run.control_mode == "observed"
    coverage = Coverage(
        records=sum(part.rows for part in corpus.parts),
        in_scope=sum(category.records for category in categories),
        replayable=records.height,
        cache_share=_cache_share(records),
        unanswered=records.filter(~pl.col("has_output")).height if is_observed else 0,
        set_aside=drawn.sample.set_aside_records,
    )
    prompts = [
        (draw, read_prompt(text.prompt))
        for draw, text in zip(drawn.draws, drawn.texts, strict=True)
        if not draw.spare
    ]
    snapshot = _snapshot(monitor, drawn, pool, coverage)
    return Proposal(monitor, corpus, snapshot, pool, categories, records, prompts)


def barred_from(monitor: Monitor, candidate: Model, *, leniently: bool = False) -> set[str]:
    """The vendors that may not sit on a candidate's panel."""
    if isinstance(monitor, Pilot) and monitor.panel_for:
        candidate = resolve(monitor, monitor.panel_for)
    control = resolve(monitor, monitor.run.control)
    return barred_vendors(candidate, control, leniently or monitor.run.allow_control_vendor)


def _cache_share(records: pl.DataFrame) -> float:
    counted = records.filter(pl.col("input_tokens") > 0)
    given, cached = counted["input_tokens"].sum(), counted["cached_tokens"].sum()
    return min(1.0, max(0.0, float(cached) / float(given))) if given else 0.0


def _snapshot(
    monitor: Monitor, drawn: Drawn, pool: Sequence[Model], coverage: Coverage
) -> Snapshot:
    run, contract = monitor.run, monitor.contract
    control = resolve(monitor, run.control)
    candidates = [resolve(monitor, name) for name in run.candidates]
    panels = {
        one.name: seat_panel(pool, barred_from(monitor, one), candidates)
        for one in candidates
        if contract.compare == "judges"
    }
    file = contract.rubric_file
    rubric = read_text_file(monitor.locate(file), "rubric") if file else None
    return Snapshot(
        monitor=monitor.name,
        monitor_file=monitor.typed_path(),
        created_at=now(),
        contract=contract,
        rubric=rubric,
        control_mode=run.control_mode,
        zero_retention=monitor.zero_retention,
        report_text=monitor.report_text,
        allow_control_vendor=run.allow_control_vendor,
        concurrency=run.concurrency,
        control=control,
        candidates=candidates,
        judges=[judge for judge in pool if any(judge in panel for panel in panels.values())],
        panels={name: [judge.name for judge in panel] for name, panel in panels.items()},
        judge_prompt=judge_prompt(rubric),
        sample=drawn.sample,
        coverage=coverage,
        pilot=isinstance(monitor, Pilot),
        planned_size=monitor.planned_size if isinstance(monitor, Pilot) else 0,
        platforms=monitor.traffic.platforms(),
        extensions=monitor.extensions if monitor.extended().answer_checks else [],
        answer_checks=monitor.extended().answer_check_identity,
    )
