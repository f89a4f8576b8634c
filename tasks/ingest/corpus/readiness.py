"""Readiness of a stored corpus and of its part in scope, with what is doubtful about its files."""

import glob
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from switchgate.schemas.corpus import CLASSIFIER_VERSION, READER_REVISION
from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor import STORAGE_SETTINGS, Monitor
from switchgate.schemas.notice import Notice
from switchgate.schemas.readiness import Readiness, Scope
from switchgate.schemas.source import Pull, Source
from switchgate.schemas.wording import counted, first_few
from switchgate.store.corpus import Corpus
from switchgate.tasks.ingest.corpus.parts import misses_in
from switchgate.tasks.ingest.corpus.state import load_pulls, load_sources, logs_of
from switchgate.tasks.ingest.exclusions import every_rule
from switchgate.tasks.ingest.pulls import pull_failures
from switchgate.tasks.ingest.readiness import MAX_LISTED, coverage_of, measure


def corpus_readiness(corpus: Corpus, monitor: Monitor, scoped: pl.LazyFrame) -> Readiness:
    """The figures are those of the whole corpus, but for `scope`, which measures `scoped`."""
    if not corpus.parts:
        raise InputError(
            f"{monitor.name} has no corpus in {corpus.home.home}. Run {monitor.command('ingest')}. "
            "If you have done so in another folder, work there, or set SWITCHGATE_HOME."
        )
    sources = load_sources(corpus.home, monitor.name)

    def texts(rows: list[int]) -> dict[int, str | None]:
        found = corpus.read_rows(rows, ["system_prompt"]) if monitor.report_text else {}
        return {row: fields["system_prompt"] for row, fields in found.items()}

    rules = every_rule(monitor.extended().rules)
    records, pulls = (
        _under_todays_names(corpus.scan(), sources),
        load_pulls(corpus.home, monitor.name),
    )
    whole = measure(records, [*sources, *pulls], texts, rules)
    scope = _scope(scoped, whole.records)
    warnings = [
        *pull_failures(corpus.home, monitor),
        *_staleness(corpus, monitor),
        *older_reading(corpus, monitor),
        *_about_settings(corpus, monitor, scope),
        *whole.warnings,
        *_missed_expectations(corpus),
        *_source_warnings(sources, monitor),
        *_skipped_files(corpus, monitor),
    ]
    version = corpus.classifier_version
    return whole.model_copy(
        update={"classifier_version": version, "scope": scope, "warnings": warnings}
    )


def _under_todays_names(records: pl.LazyFrame, sources: list[Source]) -> pl.LazyFrame:
    names = {source.id: source.name for source in sources}
    renamed = pl.col("source_id").replace_strict(names, default=pl.col("source"))
    return records.with_columns(source=renamed)


def _scope(scoped: pl.LazyFrame, total: int) -> Scope:
    records, replayable = scoped.select(pl.len(), pl.col("reason").is_null().sum()).collect().row(0)
    return Scope(
        records=records, replayable=replayable, share=records / total, coverage=coverage_of(scoped)
    )


def _staleness(corpus: Corpus, monitor: Monitor) -> Iterator[Notice]:
    causes = []
    if corpus.classifier_version < CLASSIFIER_VERSION:
        causes.append(f"by classifier version {corpus.classifier_version}")
    if any(part.storage_hash != monitor.storage_hash() for part in corpus.parts):
        causes.append(f"under other {STORAGE_SETTINGS}")
    if causes:
        yield Notice(
            code="reingest_required",
            message=f"Part of the corpus was stored {' and '.join(causes)}. No Run can start "
            f"until it is built anew, with {monitor.command('ingest', '--reingest')}.",
        )


def older_reading(corpus: Corpus, monitor: Monitor) -> Iterator[Notice]:
    """Of sources that are still there. Those of nothing but plain lines read as they did."""
    files = [one for one in load_sources(corpus.home, monitor.name) if not one.replaced]
    sources: list[Source | Pull] = [*files, *load_pulls(corpus.home, monitor.name)]
    if not (older := [source for source in sources if source.reader < READER_REVISION]):
        return
    others = corpus.scan().filter(pl.col("format") != "plain").select(pl.col("source_id").unique())
    changed = set(others.collect()["source_id"])
    if names := [
        source.name
        for source in older
        if source.id in changed or source.tally.not_model_calls or source.tally.malformed
        if isinstance(source, Pull) or monitor.locate(source.name).exists()
    ]:
        yield Notice(
            code="older_reader",
            message=f"An earlier release read {first_few(names)}. Runs can use those records. "
            "This release knows more formats, placeholders and settings that stand beside a "
            f"request, and {monitor.command('ingest', '--reingest')} may read them better.",
        )


def _about_settings(corpus: Corpus, monitor: Monitor, scope: Scope) -> Iterator[Notice]:
    traffic = monitor.traffic
    missing = corpus.scan().select(
        pl.col("timestamp").is_null().sum(),
        pl.coalesce("served_model", "requested_model").is_null().sum(),
        pl.col("label").is_null().all(),
    )
    undated, unnamed, unlabelled = missing.collect().row(0)
    if not scope.records:
        yield Notice(code="empty_scope", message="The filters under [traffic] keep no record.")
    if undated and (traffic.since or traffic.window is not None):
        message = f"since and window leave out {counted(undated, 'record')} without a time."
        yield Notice(code="undated", message=message)
    if unnamed and traffic.assume_model:
        message = f"By your statement, {traffic.assume_model} served {counted(unnamed, 'record')}"
        yield Notice(code="assumed_model", message=f"{message} whose log names no model.")
    if unlabelled and traffic.category_field:
        message = f'No record has a label at "{traffic.category_field}". Check category_field.'
        yield Notice(code="no_labels", message=message)
    if traffic.truth_field and (
        lacking := corpus.scan().select(pl.col("truth").null_count()).collect().item()
    ):
        yield Notice(
            code="no_truth",
            message=f"{counted(lacking, 'record has', 'records have')} no known answer at "
            f'"{traffic.truth_field}", and no Run draws such a record.',
        )


def _missed_expectations(corpus: Corpus) -> Iterator[Notice]:
    for miss in misses_in(corpus.home, corpus.parts):
        message = f"{miss.unexpected:,} of {counted(miss.checked, 'record')} {miss.description}"
        yield Notice(code="expectation", message=message)


def _skipped_files(corpus: Corpus, monitor: Monitor) -> list[Notice]:
    try:
        return logs_of(corpus.home, monitor, missing_ok=True).notices()
    except InputError:
        # The logs may be gone by now, which is for an ingest to say.
        return []


def _source_warnings(sources: Sequence[Source], monitor: Monitor) -> Iterator[Notice]:
    yield from _rotated_out_of_sight(sources, monitor)
    if edited := [source.name for source in sources if source.rewritten and not source.replaced]:
        yield Notice(
            code="source_edited",
            message=f"Edited since it was first read: {first_few(edited)}. Records that were "
            "already stored keep their old answers and labels, even where the line is gone. "
            f"{monitor.command('ingest', '--reingest')} takes them as they are now.",
        )
    for name in [each.name for each in sources if not each.tally.calls][:MAX_LISTED]:
        message = f"{name} holds no model calls. `switchgate check` on it says what it seems to be."
        yield Notice(code="no_model_calls", message=message)


def _rotated_out_of_sight(sources: Sequence[Source], monitor: Monitor) -> Iterator[Notice]:
    """A log that another took the place of, with its rotated copy lying unread beside it."""
    read = {monitor.locate(source.name).resolve() for source in sources}
    for name in sorted({source.name for source in sources if source.replaced})[:MAX_LISTED]:
        if copies := [
            path for path in _rotated(monitor.locate(name)) if path.resolve() not in read
        ]:
            yield Notice(
                code="rotated_unread",
                message=f"{name} seems to have been rotated to {copies[0].name}, which is not "
                "read. Calls that were logged between an ingest and a rotation are missing. Under "
                "[traffic] paths, name the folder, or a glob that matches both files.",
            )


def _rotated(log: Path) -> list[Path]:
    """As logrotate and Python's logging name them: app.jsonl.1, app.jsonl-20260531.gz."""
    return sorted(log.parent.glob(f"{glob.escape(log.name)}[.-][0-9]*"))
