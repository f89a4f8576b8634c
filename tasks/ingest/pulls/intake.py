"""Decides which of a platform's calls become new records. Pages pass through memory alone."""

import json
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta

import polars as pl

from switchgate.platforms.api import PlatformFailure
from switchgate.platforms.clients import connected
from switchgate.progress import progress
from switchgate.schemas.base import Json, digest
from switchgate.schemas.corpus import Record
from switchgate.schemas.platform import Platform
from switchgate.schemas.source import Pull
from switchgate.store.corpus import Corpus
from switchgate.tasks.ingest.corpus.intake import Intake
from switchgate.tasks.ingest.duplicates.identity import identify
from switchgate.tasks.ingest.duplicates.nesting import Nesting
from switchgate.tasks.ingest.pulls.position import LONGEST_CALL, Position
from switchgate.tasks.ingest.times import read_time
from switchgate.tasks.ingest.values import as_text, first, parse_json


class PullIntake:
    def __init__(self, platform: Platform, pull: Pull, intake: Intake, corpus: Corpus) -> None:
        self._platform, self._pull, self._intake = platform, pull, intake
        self.position = Position(pull, timedelta(hours=platform.overlap_hours))
        self.failure: str | None = None
        # Hashes of the key and of the ids of every call read, whatever became of it.
        self.met: set[int] = set()
        # By the same hashes, whether a stored record is this project's own or another source's.
        self._is_own: dict[int, bool] = {}
        self._nesting = Nesting()
        self._recall(corpus)

    def _recall(self, corpus: Corpus) -> None:
        """Only the records that this pull could meet again, or meet a span of."""
        near = (pl.col("timestamp") >= self._pull.position - LONGEST_CALL).fill_null(True)
        columns = "key", "trace_id", "span_id", "parent_id", pl.col("source_id") == self._pull.id
        stored = corpus.scan().filter(near, pl.col("span_id").is_not_null()).select(columns)
        for key, trace_id, span_id, parent_id, is_own in stored.collect().iter_rows():
            self._is_own[hash(key)] = self._is_own[hash((trace_id, span_id))] = is_own
            self._nesting.remember(trace_id, span_id, parent_id)

    def new_records(self) -> Iterator[Record]:
        for record in self._nesting.merge(self._calls()):
            # The key changes if the platform's copy is edited, and a transform may change the ids.
            marks = hash(record.key), hash((record.trace_id, record.span_id))
            self.met.update(marks)
            owners = [self._is_own[mark] for mark in marks if mark in self._is_own]
            if any(owners):
                continue
            if owners or record.merged:
                self.position.count("duplicates", record.timestamp)
            elif self._is_sampled(record) and self._intake.keeps(record):
                yield self._intake.ruled_on(record)
            else:
                self.position.count("filtered", record.timestamp)

    def _is_sampled(self, record: Record) -> bool:
        """By trace, so that every pull picks the same calls, and picks a trace whole."""
        return int(digest(record.trace_id)[:8], 16) < self._platform.sample_rate * 16**8

    def _calls(self) -> Iterator[Record]:
        seen: set[int] = set()
        for entry in self._entries():
            started = read_time(first(entry, "startTime", "start_time"))
            # Numbered pages shift as calls arrive, and so repeat entries.
            ids = hash(as_text([first(entry, "traceId", "trace_id", "context"), entry.get("id")]))
            if ids not in seen and started and started >= self._pull.position:
                seen.add(ids)
                self.position.saw(started)
                if record := self._finished_call(entry, started, len(seen)):
                    yield record

    def _entries(self) -> Iterator[Json]:
        """A failure ends them. What was read before it is kept, and the position stays behind."""
        try:
            with progress(f"Pulling {self._pull.name}"), connected(self._platform) as client:
                for start, end in self.position.stretches():
                    yield from client.calls(start, end)
        except PlatformFailure as failure:
            self.failure = str(failure)

    def _finished_call(self, entry: Json, started: datetime, number: int) -> Record | None:
        try:
            # The same limits and repairs as for a line of a file.
            entry = parse_json(json.dumps(entry).encode())
        except (ValueError, RecursionError):
            self.position.count("malformed", started)
            return None
        record = self._intake.reader.record_at(entry, self._pull.name, number)
        if record is None:
            self.position.count("not_model_calls", started)
            return None
        if record.latency_ms is None and not record.output and self.position.waits_for(started):
            return None
        record.source_id, record.platform = self._pull.id, self._platform.NAME
        identify(record, self._pull.id, Counter())
        return record
