"""A Run as proposed: its snapshot-to-be, and the facts that the gates weigh."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from switchgate.providers.catalog import resolve
from switchgate.schemas.category import Category
from switchgate.schemas.governance.calibration import JudgeStanding
from switchgate.schemas.governance.state import Governance
from switchgate.schemas.model import Model
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.prompt import Prompt, read_prompt
from switchgate.schemas.rows import Draw
from switchgate.schemas.run_modes import Pilot
from switchgate.schemas.snapshot import Coverage, Snapshot, Suite
from switchgate.schemas.tables import now
from switchgate.stats.votes import PANEL_SIZE
from switchgate.store.corpus import Corpus
from switchgate.store.governance.journal import Journal, open_journal
from switchgate.store.home import Home
from switchgate.store.scope import REPLAYABLE, in_scope
from switchgate.tasks.classify.categories import categories_of, classify_corpus
from switchgate.tasks.governance.calibration.standing import rubric_of
from switchgate.tasks.governance.regression.suite import GatheredSuite, gather_suite
from switchgate.tasks.governance.state import governance_of, is_governed
from switchgate.tasks.judge.prompt import judge_prompt
from switchgate.tasks.judge.seating import barred_vendors, seat_panel
from switchgate.tasks.sample.strata import Drawn

FACTS = (
    *("model", "served_model", "requested_model", "system_prompt_id", "system_separate"),
    *("timestamp", "category", "flags", "has_output", "input_tokens", "cached_tokens"),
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
    journal: Journal
    suite: GatheredSuite

    @property
    def home(self) -> Home:
        return self.corpus.home

    def doubtful_judges(self) -> list[JudgeStanding]:
        """Those that have a seat, and no pass that stands."""
        state, seated = self.snapshot.governance, [one.name for one in self.snapshot.judges]
        doubtful = state.judges_with("lapsed", "uncalibrated") if state else []
        return [judge for judge in doubtful if judge.name in seated]


def propose(home: Home, monitor: Monitor, drawn: Drawn) -> Proposal:
    corpus = classify_corpus(home, monitor)
    scoped = in_scope(corpus, monitor).select(*FACTS, "reason").collect()
    categories = categories_of(home, monitor, scoped.lazy())
    records = scoped.filter(REPLAYABLE).select(FACTS)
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
    if drawn.sample.benchmark:
        size, cached = drawn.sample.size, coverage.cache_share
        coverage = Coverage(records=size, in_scope=size, replayable=size, cache_share=cached)
    prompts = [
        (draw, read_prompt(text.prompt))
        for draw, text in zip(drawn.draws, drawn.texts, strict=True)
        if not draw.spare
    ]
    journal = open_journal(home, monitor.name)
    suite = gather_suite(journal, monitor)
    state = (
        governance_of(journal, monitor, suite.entries) if is_governed(journal, monitor) else None
    )
    snapshot = _snapshot(monitor, drawn, pool, coverage, state)
    return Proposal(monitor, corpus, snapshot, pool, categories, records, prompts, journal, suite)


def panels_of(
    monitor: Monitor, pool: Sequence[Model], state: Governance | None, *, leniently: bool = False
) -> dict[str, list[Model]]:
    """Each candidate's panel. A judge that failed its calibration has no seat."""
    candidates = [resolve(monitor, name) for name in monitor.run.candidates]
    status = {judge.name: judge.status for judge in (state.judges if state else [])}
    fit = [judge for judge in pool if status.get(judge.name) != "failed"]
    proven = [judge for judge in pool if status.get(judge.name) == "passed"]

    def panel_of(candidate: Model) -> list[Model]:
        barred = barred_from(monitor, candidate, leniently=leniently)
        strict = seat_panel(proven, barred, candidates)
        if monitor.policy.require_calibration and len(strict) == PANEL_SIZE:
            return strict
        return seat_panel(fit, barred, candidates)

    return {one.name: panel_of(one) for one in candidates if monitor.contract.compare == "judges"}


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
    monitor: Monitor,
    drawn: Drawn,
    pool: Sequence[Model],
    coverage: Coverage,
    state: Governance | None,
) -> Snapshot:
    run, contract = monitor.run, monitor.contract
    control = resolve(monitor, run.control)
    candidates = [resolve(monitor, name) for name in run.candidates]
    panels, rubric = panels_of(monitor, pool, state), rubric_of(monitor)
    outside_code = monitor.extended().contract_identity(contract)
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
        suite=_suite(monitor, state),
        governance=state,
        platforms=monitor.traffic.platforms(),
        extensions=monitor.extensions if outside_code else [],
        answer_checks=outside_code,
    )


def _suite(monitor: Monitor, state: Governance | None) -> Suite | None:
    """A pilot gives no verdict, so it has no use for the suite."""
    if not state or not state.suite.entries or isinstance(monitor, Pilot):
        return None
    allowed, against = monitor.policy.allowed_regressions, monitor.regression.against
    return Suite(entries=state.suite.entries, against=against, allowed=allowed)
