"""Reads a large input in shards, and arrives at the records that one pass would have stored.

The input is cut at the ends of lines into shares of about one size. What no shard can know alone is
found from ids once all are written, and no text is read for that.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from math import ceil

import msgspec
import polars as pl

from switchgate.progress import progress
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.source import LineCounts
from switchgate.schemas.tables import PartRow, now
from switchgate.store.corpus import Corpus
from switchgate.store.tombstones import tombstones_of
from switchgate.tasks.ingest.containers import container_of
from switchgate.tasks.ingest.corpus.parts import without_keys
from switchgate.tasks.ingest.corpus.stored import occurrences
from switchgate.tasks.ingest.corpus.workers import Shard, ShardResult, Workers, WorkerSettings
from switchgate.tasks.ingest.duplicates import Nesting
from switchgate.tasks.ingest.files import LogFile, count_lines
from switchgate.tasks.ingest.limits import MIB
from switchgate.tasks.ingest.records.reader import Reader
from switchgate.tasks.ingest.sources import FileReading

# From here on even a small input is a shard, since one pass holds every stored key in memory.
LARGE_CORPUS_ROWS = 50_000
PEEKED_CALLS = 50

_STORED = -1


@dataclass(frozen=True)
class ShardedReader:
    stored: Corpus
    monitor: Monitor
    generation: int
    reader: Reader
    workers: Workers

    def new_parts(self, readings: list[FileReading]) -> list[PartRow] | None:
        """None, with no tally changed, when these readings are for one pass."""
        share, size = share_of(readings)
        is_large = size > share or self.stored.rows >= LARGE_CORPUS_ROWS
        if not (size and is_large) or self._reads_again(readings):
            return None
        if not all(opens_with_whole_calls(self.reader, each) for each in readings):
            return None
        # A worker needs no database, so it is not given the password.
        home = self.stored.home.model_copy(update={"database_url": None})
        erased = tombstones_of(self.stored.home, self.monitor.name)
        shards = [
            Shard(home, self.monitor, self.generation, each, tombstones=erased)
            for each in cut(readings, share)
        ]
        results = self._read(shards)
        if not all(result.stands_alone for result in results):
            return None
        return self._merged(readings, self._renumbered(readings, shards, results))

    def _reads_again(self, readings: list[FileReading]) -> bool:
        """Such a file meets its own stored records, which are no duplicates."""
        from_start = [each.source.id for each in readings if not each.log.start]
        own = self.stored.scan().filter(pl.col("source_id").is_in(from_start))
        return not own.select("key").head(1).collect().is_empty()

    def _read(self, shards: list[Shard]) -> list[ShardResult]:
        results = []
        with progress("Reading traffic", sum(shard.size for shard in shards)) as advance:
            for shard, result in zip(shards, self.workers(shards), strict=True):
                results.append(result)
                advance(shard.size)
        return results

    def _renumbered(
        self, readings: list[FileReading], shards: list[Shard], results: list[ShardResult]
    ) -> list[ShardResult]:
        """The key of a call without an id counts its equals before it, in other shards too."""
        if not (earlier := _earlier_occurrences(occurrences(self.stored, readings), results)):
            return results
        shards = [
            msgspec.structs.replace(shards[number], earlier=counts)
            for number, counts in earlier.items()
        ]
        again = dict(zip(earlier, self._read(shards), strict=True))
        return [again.get(number, result) for number, result in enumerate(results)]

    def _merged(
        self, readings: list[FileReading], results: list[ShardResult]
    ) -> list[PartRow] | None:
        parts = [part for result in results for part in result.parts]
        together = Corpus(self.stored.home, [*self.stored.parts, *parts])
        if _has_split_calls(together, self.stored.rows):
            return None
        repeated = _repeated_records(together)
        tallies = {reading.source.id: reading.source.tally for reading in readings}
        for result in results:
            for source_id, tally in result.tallies.items():
                tallies[source_id].add(tally)
        for source_id, count in repeated.group_by("source_id").len().iter_rows():
            tallies[source_id].duplicates += count
        # Audits tell new parts by this time, so no worker's clock may set it.
        stamp = {"created_at": now()}
        return [part.sqlmodel_update(stamp) for part in self._without(repeated, parts)]

    def _without(self, repeated: pl.DataFrame, parts: list[PartRow]) -> Iterator[PartRow]:
        start = self.stored.rows
        for part in parts:
            inside = pl.col("row").is_between(start, start := start + part.rows, "left")
            if keys := set(repeated.filter(inside)["key"]):
                yield from without_keys(self.stored.home, self.monitor, self.generation, part, keys)
            else:
                yield part


def opens_with_whole_calls(reader: Reader, reading: FileReading) -> bool:
    """Nested spans and batches need one pass. Seeing them early spares the shards' work."""
    calls, nesting = reader.calls(reading.log, LineCounts(), "", Counter()), Nesting()
    peeked = list(nesting.merge(islice(calls, PEEKED_CALLS)))
    return not (nesting.met_nested or any(record.batch_id for record in peeked))


def share_of(readings: list[FileReading]) -> tuple[int, int]:
    """The bytes of one shard and of all. No process is left idle in the last round."""
    settings, size = WorkerSettings.read(), sum(reading.size for reading in readings)
    if size <= settings.shard_bytes:
        return size, size
    rounds = ceil(size / settings.shard_bytes / settings.ingest_processes)
    return ceil(size / rounds / settings.ingest_processes), size


def cut(readings: list[FileReading], share: int) -> list[list[FileReading]]:
    """In their order. Only unpacked JSON Lines can be cut, so other files may swell a share."""
    shares: list[list[FileReading]] = []
    room = 0
    for whole in readings:
        rest: FileReading | None = whole
        while rest:
            if room <= 0:
                shares.append([])
                room = share
            head, rest = _split(rest, room)
            shares[-1].append(head)
            room -= head.size
    return shares


def _split(reading: FileReading, least: int) -> tuple[FileReading, FileReading | None]:
    log = reading.log
    if reading.size <= least or log.is_packed() or not container_of(log).resumable:
        return reading, None
    length, lines = _whole_lines(log, least)
    if length >= reading.size:
        return reading, None
    head = replace(log, end=log.start + length)
    rest = replace(log, start=log.start + length, first_line=log.first_line + lines)
    return FileReading(reading.source, head), FileReading(reading.source, rest)


def _whole_lines(log: LogFile, least: int) -> tuple[int, int]:
    """The length and the number of the first lines that together hold this many bytes."""
    length, lines, chunk = 0, 0, b""
    with log.open() as stream:
        while length < least or not chunk.endswith(b"\n"):
            wanted = min(MIB, least - length)
            if not (chunk := stream.read(wanted) if wanted > 0 else stream.readline(MIB)):
                break
            length, lines = length + len(chunk), lines + count_lines(chunk)
    return length, lines


def _earlier_occurrences(
    stored: pl.LazyFrame, results: list[ShardResult]
) -> dict[int, dict[str, dict[int, int]]]:
    """For each shard that numbered a call without an id from one, though its file had it before."""
    own = [each.occurrences.with_columns(shard=number) for number, each in enumerate(results)]
    if all(each.is_empty() for each in own):
        return {}
    met = pl.col("mark").is_in(pl.concat(own)["mark"].implode())
    before = stored.filter(met).with_columns(shard=_STORED)
    counts = pl.concat([before.collect(), *own]).filter(pl.col("mark").is_duplicated())
    earlier = pl.col("count").cum_sum().over("source_id", "mark") - pl.col("count")
    repeats = counts.with_columns(count=earlier).filter(pl.col("count") > 0)
    found: dict[int, dict[str, dict[int, int]]] = defaultdict(lambda: defaultdict(dict))
    for source_id, mark_, count, shard in repeats.iter_rows():
        found[shard][source_id][mark_] = count
    return {shard: dict(by_source) for shard, by_source in found.items()}


def _has_split_calls(corpus: Corpus, first_new: int) -> bool:
    """Whether a new span wraps another record, is wrapped by one, or is another spelling of one."""
    spans = corpus.scan().drop_nulls(["trace_id", "span_id"])
    hashed = spans.select(
        pl.col("key").hash(),
        own=pl.concat_str("trace_id", "span_id", separator=" ").hash(),
        parent=pl.concat_str("trace_id", "parent_id", separator=" ").hash(),
        is_new=pl.col("row") >= first_new,
    ).collect()
    new = hashed.filter("is_new")
    same_span = hashed.filter(pl.col("own").is_in(new["own"].implode()))
    return (
        same_span.n_unique(["own", "key"]) > same_span.n_unique("own")
        or hashed["parent"].is_in(new["own"].implode()).any()
        or hashed["own"].is_in(new["parent"].implode()).any()
    )


def _repeated_records(corpus: Corpus) -> pl.DataFrame:
    """The row, key and source id of each record whose key an earlier one has."""
    # Sorted hashes take 8 bytes a record, a tenth of what a set of the keys would.
    hashes = corpus.scan().select(pl.col("key").hash()).collect().to_series().sort()
    twice = hashes.filter(hashes == hashes.shift())
    alike = corpus.scan().select("row", "key", "source_id")
    if twice.is_empty():
        return alike.clear().collect()
    found = alike.filter(pl.col("key").hash().is_in(twice.implode())).collect()
    return found.filter(~pl.col("key").is_first_distinct())
