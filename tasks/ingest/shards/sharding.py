"""Reads a large input in shards, and arrives at the records that one pass would have stored."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from math import ceil

import polars as pl
from msgspec.structs import replace

from switchgate.progress import progress
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.source import LineCounts
from switchgate.schemas.tables import PartRow, now
from switchgate.store.corpus import Corpus
from switchgate.tasks.ingest.corpus.parts import without_keys
from switchgate.tasks.ingest.corpus.stored import occurrences
from switchgate.tasks.ingest.duplicates.nesting import Nesting
from switchgate.tasks.ingest.files.lineage import Reading
from switchgate.tasks.ingest.records.reading import Reader
from switchgate.tasks.ingest.shards.cutting import cut
from switchgate.tasks.ingest.shards.overlaps import (
    earlier_occurrences,
    has_split_calls,
    repeated_records,
)
from switchgate.tasks.ingest.shards.settings import WorkerSettings
from switchgate.tasks.ingest.shards.shard import Shard, ShardResult, Workers

# From here on even a small input is a shard, since one pass holds every stored key in memory.
LARGE_CORPUS_ROWS = 50_000
PEEKED_CALLS = 50


@dataclass(frozen=True)
class Sharding:
    stored: Corpus
    monitor: Monitor
    generation: int
    reader: Reader
    workers: Workers

    def new_parts(self, readings: list[Reading]) -> list[PartRow] | None:
        """None, with no tally changed, when these readings are for one pass."""
        share, size = _share_of(readings)
        is_large = size > share or self.stored.rows >= LARGE_CORPUS_ROWS
        if not (size and is_large) or self._reads_again(readings):
            return None
        if not all(map(self._opens_with_whole_calls, readings)):
            return None
        # A worker needs no database, so it is not given the password.
        home = self.stored.home.model_copy(update={"database_url": None})
        shards = [Shard(home, self.monitor, self.generation, each) for each in cut(readings, share)]
        results = self._read(shards)
        if not all(result.stands_alone for result in results):
            return None
        return self._merged(readings, self._renumbered(readings, shards, results))

    def _reads_again(self, readings: list[Reading]) -> bool:
        """Such a file meets its own stored records, which are no duplicates."""
        from_start = [each.source.id for each in readings if not each.log.start]
        own = self.stored.scan().filter(pl.col("source_id").is_in(from_start))
        return not own.select("key").head(1).collect().is_empty()

    def _opens_with_whole_calls(self, reading: Reading) -> bool:
        """Nested spans and batches need one pass. Seeing them early spares the shards' work."""
        tally, nesting = LineCounts(), Nesting()
        calls = self.reader.calls(reading.log, tally, "", Counter())
        list(nesting.merge(islice(calls, PEEKED_CALLS)))
        return not (nesting.met_nested or tally.batch_lines)

    def _read(self, shards: list[Shard]) -> list[ShardResult]:
        results = []
        with progress("Reading traffic", sum(shard.size for shard in shards)) as advance:
            for shard, result in zip(shards, self.workers(shards), strict=True):
                results.append(result)
                advance(shard.size)
        return results

    def _renumbered(
        self, readings: list[Reading], shards: list[Shard], results: list[ShardResult]
    ) -> list[ShardResult]:
        """The key of a call without an id counts its equals before it, in other shards too."""
        if not (earlier := earlier_occurrences(occurrences(self.stored, readings), results)):
            return results
        shards = [replace(shards[number], earlier=counts) for number, counts in earlier.items()]
        again = dict(zip(earlier, self._read(shards), strict=True))
        return [again.get(number, result) for number, result in enumerate(results)]

    def _merged(self, readings: list[Reading], results: list[ShardResult]) -> list[PartRow] | None:
        parts = [part for result in results for part in result.parts]
        together = Corpus(self.stored.home, [*self.stored.parts, *parts])
        if has_split_calls(together, self.stored.rows):
            return None
        repeated = repeated_records(together)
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


def _share_of(readings: list[Reading]) -> tuple[int, int]:
    """The bytes of one shard and of all. No process is left idle in the last round."""
    settings, size = WorkerSettings.read(), sum(reading.size for reading in readings)
    if size <= settings.shard_bytes:
        return size, size
    rounds = ceil(size / settings.shard_bytes / settings.ingest_processes)
    return ceil(size / rounds / settings.ingest_processes), size
