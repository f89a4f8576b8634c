"""Adds a Monitor's new traffic to its corpus, or builds the corpus anew."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import polars as pl
from upath import UPath

from switchgate.schemas.corpus import READER_REVISION, Record
from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.tables import PartRow
from switchgate.store.corpus import Corpus
from switchgate.store.files import remove_folder
from switchgate.store.home import Home
from switchgate.store.monitors import register
from switchgate.store.tombstones import tombstones_of
from switchgate.tasks.ingest.corpus import stored
from switchgate.tasks.ingest.corpus.parts import PartWriter, without_keys
from switchgate.tasks.ingest.corpus.selection import selection_for
from switchgate.tasks.ingest.corpus.shards import ShardedReader
from switchgate.tasks.ingest.corpus.shortcut import store_ordinary
from switchgate.tasks.ingest.corpus.state import CorpusState, commit_state, load_state, logs_of
from switchgate.tasks.ingest.corpus.workers import Workers, on_this_machine
from switchgate.tasks.ingest.diagnosis import no_calls_error
from switchgate.tasks.ingest.feedback import gather_feedback
from switchgate.tasks.ingest.pulls import Puller
from switchgate.tasks.ingest.sources import FileReading, SourceFiles

ATTEMPTS = 3
KEPT_CHANGING = "Other ingests kept changing the corpus. Run this again when they are done."


def ingest_traffic(
    home: Home,
    monitor: Monitor,
    *,
    reingest: bool = False,
    drop_missing: bool = False,
    workers: Workers = on_this_machine,
) -> None:
    """Bring the corpus up to date. It changes in one step at the end, or not at all."""
    register(home, monitor)
    left_files = False
    for _ in range(ATTEMPTS):
        before = load_state(home, monitor.name)
        try:
            if _Ingest(home, monitor, before, drop_missing, workers).run(reingest, left_files):
                return
        except (OSError, pl.exceptions.PolarsError):
            # An overlapping ingest that commits first sweeps away the files of this one.
            if load_state(home, monitor.name).revision == before.revision:
                raise
            left_files = True
    raise InputError(KEPT_CHANGING)


class _Ingest:
    def __init__(
        self,
        home: Home,
        monitor: Monitor,
        before: CorpusState,
        drop_missing: bool,
        workers: Workers,
    ):
        self.home, self.monitor, self.before = home, monitor, before
        self.drop_missing, self.workers = drop_missing, workers
        self.logs = logs_of(home, monitor, missing_ok=drop_missing).logs
        self.selection = selection_for(monitor, tombstones_of(home, monitor.name))
        self.reader = self.selection.reader
        self.puller = Puller(home, monitor, self.selection, self._written)
        self.sources = SourceFiles(before.sources, self.reader.envelopes)

    def run(self, reingest: bool, left_files: bool) -> bool:
        """False when another ingest committed first. Only a commit may sweep files left behind."""
        if reingest:
            self.sources.withdraw_trust()
        stamps = self.sources.stamps()
        readings = self.sources.update(
            self.logs, partial(stored.is_edit, self.before.corpus, self.reader)
        )
        new_logs = self.logs if reingest else [reading.log for reading in readings]
        gather_feedback(self.home, self.monitor, self.reader, self.logs, new_logs)
        if reingest:
            return self._commit(self._rebuilt())
        files_changed = bool(readings) or stamps != self.sources.stamps()
        after = self.puller.appended(self._appended(readings) if files_changed else self.before)
        if self._would_leave_no_trace(after):
            after = self.before
        if left_files or after is not self.before or not after.corpus.parts:
            return self._commit(after)
        _sweep(self.home, self.monitor, self.before.generation, [], [])
        return True

    def _would_leave_no_trace(self, after: CorpusState) -> bool:
        """Changed settings that keep nothing may be a slip, so what they dropped stays unread."""
        stored_under = {part.storage_hash for part in after.corpus.parts}
        return bool(stored_under) and self.monitor.storage_hash() not in stored_under

    def _appended(self, readings: list[FileReading]) -> CorpusState:
        corpus, generation = self.before.corpus, self.before.generation
        readings = self._with_batches(readings)
        self.selection.awaited = stored.keys_of_older_reader(corpus, readings)
        has_bytes = any(reading.size for reading in readings)
        new = self._new_parts(readings, corpus, generation) if has_bytes else []
        old = list(corpus.parts)
        if leaving := self._leaving(corpus, new):
            rewritten = partial(without_keys, self.home, self.monitor, generation, keys=leaving)
            old = [kept for part in old for kept in rewritten(part)]
        sources = list(self.sources.by_id.values())
        return replace(self.before, corpus=Corpus(self.home, old + new), sources=sources)

    def _leaving(self, corpus: Corpus, new: list[PartRow]) -> set[str]:
        """The keys of stored records that new ones stand for."""
        known, sources = self.selection.superseded | self.selection.awaited, self.sources.by_id
        twice = stored.read_anew(corpus, Corpus(self.home, new), sources.values())
        for key in twice.keys() - known:
            sources[twice[key]].tally.duplicates += 1
        return known | twice.keys()

    def _with_batches(self, readings: list[FileReading]) -> list[FileReading]:
        """A new batch file may be the other half of an old one, so those are all read again."""
        batches = [id_ for id_ in self.sources.present if self.sources.by_id[id_].tally.batch_lines]
        if not batches or not any(self.reader.is_batch(each.log) for each in readings):
            return readings
        return [each for each in readings if each.source.id not in batches] + self._whole(batches)

    def _rebuilt(self) -> CorpusState:
        corpus, generation = self.before.corpus, self.before.generation + 1
        if not self.drop_missing:
            self.selection.awaited = stored.keys_at_risk(corpus, self.sources)
        readings = self._whole(list(self.sources.present))
        parts = self._new_parts(readings, Corpus(self.home, []), generation)
        sources = [reading.source for reading in readings]
        for source in sources:
            source.rewritten, source.reader = False, READER_REVISION
        of_files = replace(
            self.before, generation=generation, corpus=Corpus(self.home, parts), sources=sources
        )
        after = self.puller.rebuilt(of_files)
        if refusal := self.puller.failure() or self._loss(after):
            new = [self.home.artifact(part.path) for part in after.corpus.parts]
            _sweep(self.home, self.monitor, self.before.generation, new, [])
            raise refusal
        return after

    def _loss(self, after: CorpusState) -> InputError | None:
        missing = self.selection.awaited - self.selection.edits.replaced
        lost = self.puller.not_met(missing, self.before.corpus, after.corpus)
        return stored.loss_refused(self.before.corpus, lost) if lost else None

    def _whole(self, source_ids: list[str]) -> list[FileReading]:
        """Readings from the start, with files before their copies."""
        sources = [self.sources.by_id[id_] for id_ in source_ids]
        sources.sort(key=lambda source: (source.id != source.lineage, source.name))
        return [FileReading.whole(source, self.sources.present[source.id]) for source in sources]

    def _new_parts(
        self, readings: list[FileReading], corpus: Corpus, generation: int
    ) -> list[PartRow]:
        stored.recall_edited(self.selection, self.before.corpus, readings)
        sharded = ShardedReader(corpus, self.monitor, generation, self.reader, self.workers)
        # Only one pass can tell which of the awaited calls it met and dropped.
        parts = None if self.selection.awaited else sharded.new_parts(readings)
        if parts is None:
            stored.recall(self.selection, corpus, readings)
            with PartWriter(self.home, self.monitor, generation) as writer:
                writer.add_records(store_ordinary(self.selection, readings, writer))
            parts = writer.parts
        self.sources.require_unreplaced(readings)
        return parts

    def _written(self, records: Iterator[Record], generation: int) -> list[PartRow]:
        with PartWriter(self.home, self.monitor, generation) as writer:
            writer.add_records(records)
        return writer.parts

    def _commit(self, after: CorpusState) -> bool:
        if not after.corpus.parts:
            raise self._nothing_to_store(after)
        return _swap(self.home, self.monitor, self.before, after)

    def _nothing_to_store(self, after: CorpusState) -> InputError:
        if failure := self.puller.failure():
            return failure
        filtered = sum(source.tally.filtered for source in after.sources)
        keeping = self.selection.keeping
        if filtered and keeping and keeping.tombstones:
            return InputError(
                f"None of the {filtered:,} calls may be kept: each was erased, is older than "
                "[traffic] retain, or is dropped by where or transforms. Add newer logs."
            )
        if filtered:
            return InputError(
                f"[traffic] where or transforms kept none of the {filtered:,} calls. Compare "
                f"where = {self.monitor.traffic.where} with a line of the log."
            )
        return self.puller.nothing_pulled(after) or no_calls_error(self.logs, self.reader)


def remove_records(home: Home, monitor: Monitor, keys: set[str]) -> None:
    """Rewrite the parts that hold them. It reads no log, and changes the corpus in one step."""
    for _ in range(ATTEMPTS):
        before = load_state(home, monitor.name)
        leaving = before.corpus.scan().filter(pl.col("key").is_in(keys))
        counts = dict(leaving.group_by("source_id").len().collect().rows())
        for source in before.sources:
            source.tally.filtered += counts.get(source.id, 0)
        rewritten = partial(without_keys, home, monitor, before.generation, keys=keys)
        parts = before.corpus.parts
        parts = [kept for part in parts for kept in rewritten(part)] if keys else parts
        if _swap(home, monitor, before, replace(before, corpus=Corpus(home, parts))):
            return
    raise InputError(KEPT_CHANGING)


def _swap(home: Home, monitor: Monitor, before: CorpusState, after: CorpusState) -> bool:
    # Listed before the commit: whoever wrote these began earlier, and can no longer commit.
    files = _files_of(home, monitor)
    new = [home.artifact(part.path) for part in after.corpus.parts if part.id is None]
    if committed := commit_state(home, after):
        _sweep(home, monitor, after.generation, files, list(after.corpus.parts))
    else:
        _sweep(home, monitor, before.generation, new, [])
    return committed


def _files_of(home: Home, monitor: Monitor) -> list[UPath]:
    """Parts, drafts of parts and the category files derived from parts, in every generation."""
    folder = home.artifact("corpora", monitor.name)
    return [*folder.glob("*/*.parquet"), *folder.glob("*/.*.draft"), *folder.glob("*/*/part-*")]


def _sweep(
    home: Home, monitor: Monitor, generation: int, strays: list[UPath], kept: list[PartRow]
) -> None:
    """Remove those of these files that belong to no kept part, and all earlier generations."""
    stems = {home.artifact(part.path).stem for part in kept}
    for path in strays:
        if path.name.partition(".")[0] not in stems:
            path.unlink(missing_ok=True)
    for folder in home.artifact("corpora", monitor.name).glob("*"):
        if folder.name.isdecimal() and int(folder.name) < generation:
            remove_folder(folder)
