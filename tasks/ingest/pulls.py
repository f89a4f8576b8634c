"""Adds the calls on a Monitor's tracing platforms to its corpus, after those in its files."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta

import msgspec
import polars as pl
from sqlmodel import col, delete, select

from switchgate.platforms.api import PlatformFailure
from switchgate.platforms.clients import connected
from switchgate.progress import progress
from switchgate.schemas.base import Json, digest
from switchgate.schemas.corpus import READER_REVISION, Record
from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor import Monitor, Traffic
from switchgate.schemas.notice import Notice
from switchgate.schemas.platform import Platform
from switchgate.schemas.source import PULLED, Pull
from switchgate.schemas.tables import PartRow, PullFailureRow, now
from switchgate.store.corpus import Corpus
from switchgate.store.home import Home
from switchgate.tasks.ingest.corpus.selection import Selection
from switchgate.tasks.ingest.corpus.state import CorpusState
from switchgate.tasks.ingest.duplicates import Nesting, identify
from switchgate.tasks.ingest.values import EPOCH, as_text, first, parse_json, read_time

FIRST_PULL = timedelta(days=30)

# Writes records as parts of a generation.
Writer = Callable[[Iterator[Record], int], list[PartRow]]

# A call that has had no end for this long never will, and is stored as it is.
LONGEST_CALL = timedelta(hours=24)
# A long pull goes in stretches, oldest first, so that a failure does not cost the finished ones.
STRETCHES = 10
SHORTEST_STRETCH, LONGEST_STRETCH = timedelta(days=1), timedelta(days=365)


def pull_failures(home: Home, monitor: Monitor) -> list[Notice]:
    """One notice for each of the Monitor's platforms whose latest pull failed."""
    query = select(PullFailureRow).where(PullFailureRow.monitor == monitor.name)
    with home.session() as session:
        latest = {row.platform: row for row in session.exec(query.order_by(col(PullFailureRow.id)))}
    return [
        Notice(
            code="pull_failed",
            message=f"The pull from {row.platform} failed at {row.failed_at:%Y-%m-%d %H:%M} UTC, "
            f"so the corpus may lack its newest calls. {row.cause} The next ingest catches up.",
        )
        for platform in monitor.traffic.pulled()
        if (row := latest.get(platform.NAME))
    ]


class Puller:
    """The pulls of one ingest. What they write counts once the state returned is committed."""

    def __init__(self, home: Home, monitor: Monitor, selection: Selection, write: Writer) -> None:
        self._home, self._monitor, self._selection, self._write = home, monitor, selection, write
        self._causes: dict[str, str] = {}
        self._met: set[int] = set()

    def appended(self, state: CorpusState) -> CorpusState:
        """The state with what is new on each platform; the very same object if nothing is."""
        for platform in self._monitor.traffic.pulled():
            state = self._with(platform, self._planned(platform, state.pulls), state)
        return state

    def rebuilt(self, state: CorpusState) -> CorpusState:
        """The state with each platform read again, from as far back as it ever was."""
        before, state = state.pulls, replace(state, pulls=[])
        for platform in self._monitor.traffic.pulled():
            pull = self._planned(platform, before)
            start = min([pull.start, *(each.start for each in before if each.name == pull.name)])
            state = self._with(
                platform, Pull(pull.id, pull.name, start, start, reader=READER_REVISION), state
            )
        return state

    def _planned(self, platform: Platform, pulls: list[Pull]) -> Pull:
        """It goes on from its position, unless the scope now reaches back before its start."""
        id_ = PULLED + digest(platform.NAME, platform.url, platform.project)[:16]
        name = "/".join(filter(None, [platform.NAME, platform.project]))
        start = _earliest_wanted(self._monitor.traffic)
        reaching = (pull for pull in pulls if pull.id == id_ and pull.start <= start)
        return next(reaching, Pull(id_, name, start, start, reader=READER_REVISION))

    def _with(self, platform: Platform, pull: Pull, state: CorpusState) -> CorpusState:
        selection = _PullSelection(platform, pull, self._selection, state.corpus)
        parts = self._write(selection.new_records(), state.generation)
        self._met |= selection.met
        self._note(platform, selection.failure)
        after = selection.position.pull()
        if not parts and (after in state.pulls or selection.failure):
            return state
        pulls = [*(each for each in state.pulls if each.id != pull.id), after]
        return replace(state, corpus=Corpus(self._home, [*state.corpus.parts, *parts]), pulls=pulls)

    def _note(self, platform: Platform, cause: str | None) -> None:
        monitor, name = self._monitor.name, platform.NAME
        with self._home.session() as session:
            session.exec(delete(PullFailureRow).filter_by(monitor=monitor, platform=name))
            if cause:
                session.add(PullFailureRow(monitor=monitor, platform=name, cause=cause))
                self._causes[name] = cause

    def failure(self) -> InputError | None:
        """For when the ingest cannot do without the pulls that failed."""
        lines = [f"The pull from {name} failed. {cause}" for name, cause in self._causes.items()]
        return InputError("\n".join(lines)) if lines else None

    def not_met(self, keys: set[str], old: Corpus, new: Corpus) -> set[str]:
        """Those of the old keys whose calls are on no platform, and in no record under another."""
        if not keys:
            return keys
        ids = "trace_id", "span_id"
        stored = new.scan().select(ids).drop_nulls()
        awaited = old.scan().filter(pl.col("key").is_in(list(keys))).select("key", *ids)
        return {
            key
            for key, *span in awaited.join(stored, on=ids, how="anti").collect().iter_rows()
            if hash(tuple(span)) not in self._met and hash(key) not in self._met
        }

    def nothing_pulled(self, state: CorpusState) -> InputError | None:
        """Why the platforms gave no record, where there are any."""
        if not state.pulls:
            return None
        names = " and ".join(pull.name for pull in state.pulls)
        if filtered := sum(pull.tally.filtered for pull in state.pulls):
            return InputError(
                f"Of the {filtered:,} calls on {names}, sample_rate, where and transforms kept "
                "none. Loosen them under [traffic]."
            )
        start = min(pull.start for pull in state.pulls)
        return InputError(
            f"No finished model call is on {names} since {start:%Y-%m-%d}. Check the project, or "
            'reach further back with since = "YYYY-MM-DD" under [traffic].'
        )


def _earliest_wanted(traffic: Traffic) -> datetime:
    bounds = [traffic.since, None if traffic.window is None else now() - traffic.window]
    return max(EPOCH, _whole_minute(max(filter(None, bounds), default=now() - FIRST_PULL)))


class _PullSelection:
    """Decides which of a platform's calls become new records. Pages pass through memory alone."""

    def __init__(
        self, platform: Platform, pull: Pull, selection: Selection, corpus: Corpus
    ) -> None:
        self._platform, self._pull, self._selection = platform, pull, selection
        self.position = _PullPosition(pull, timedelta(hours=platform.overlap_hours))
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
            elif self._is_sampled(record) and self._selection.keeps(record):
                yield self._selection.ruled_on(record)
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
        record = self._selection.reader.record_at(entry, self._pull.name, number)
        if record is None:
            self.position.count("not_model_calls", started)
            return None
        if record.latency_ms is None and not record.output and self.position.waits_for(started):
            return None
        record.source_id, record.platform = self._pull.id, self._platform.NAME
        identify(record, self._pull.id, Counter())
        return record


class _PullPosition:
    """Where the next pull begins: before any call that may yet arrive, or yet finish.

    It follows one pull, and counts fates by the minute until it is known which will recur.
    """

    def __init__(self, before: Pull, overlap: timedelta) -> None:
        self._before, self._overlap = before, overlap
        self._end = now()
        self._read_to = self._newest = before.position
        self._oldest_unfinished = self._end
        self._fates: Counter[tuple[datetime, str]] = Counter()

    def stretches(self) -> Iterator[tuple[datetime, datetime]]:
        """Asking for the next says that the last one was read to its end."""
        length = (self._end - self._read_to) / STRETCHES
        length = min(max(length, SHORTEST_STRETCH), LONGEST_STRETCH)
        while self._read_to < self._end:
            end = min(_whole_minute(self._read_to + length), self._end)
            yield self._read_to, end
            self._read_to = end

    def saw(self, started: datetime) -> None:
        self._newest = max(self._newest, started)

    def waits_for(self, started: datetime) -> bool:
        """Hold the position before an unfinished call, unless it is too old to finish."""
        if may_finish := self._end - started < LONGEST_CALL:
            self._oldest_unfinished = min(self._oldest_unfinished, started)
        return may_finish

    def count(self, fate: str, started: datetime | None) -> None:
        self._fates[_whole_minute(started or self._end), fate] += 1

    def pull(self) -> Pull:
        # From the newest call and not the clock: after an exporter's outage, its backlog is read.
        safe = min(min(self._newest, self._read_to) - self._overlap, self._oldest_unfinished)
        position = max(self._before.position, _whole_minute(safe))
        settled, recent = Counter(self._before.settled), Counter[str]()
        for (minute, fate), count in self._fates.items():
            (settled if minute < position else recent)[fate] += count
        return msgspec.structs.replace(
            self._before, position=position, settled=dict(settled), recent=dict(recent)
        )


def _whole_minute(moment: datetime) -> datetime:
    return moment.replace(second=0, microsecond=0)
