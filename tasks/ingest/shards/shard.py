"""A shard is a share of an ingest's reading. It needs no database and no other shard."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile

import msgspec
import polars as pl

from switchgate.schemas.monitor import Monitor
from switchgate.schemas.source import LineCounts
from switchgate.schemas.tables import PartRow
from switchgate.store.home import Home
from switchgate.tasks.ingest.corpus.intake import intake_for
from switchgate.tasks.ingest.corpus.parts import write_records
from switchgate.tasks.ingest.files.lineage import Reading

OCCURRENCES = pl.Schema({"source_id": pl.String, "mark": pl.UInt64, "count": pl.UInt32})


class Shard(msgspec.Struct, frozen=True):
    home: Home
    monitor: Monitor
    generation: int
    # At most one stretch of each file.
    readings: list[Reading]
    # For each source, how often a call without an id occurs before this shard's stretch.
    earlier: dict[str, dict[int, int]] = {}

    @property
    def size(self) -> int:
        return sum(reading.size for reading in self.readings)


class ShardResult(msgspec.Struct, frozen=True):
    """It holds no message text. Its parts count only once the whole ingest commits."""

    parts: list[PartRow]
    tallies: dict[str, LineCounts]
    # Of the calls without an id, whether they were kept or not.
    occurrences: pl.DataFrame
    # False when it met calls that may have other pieces in other shards, and gave up.
    stands_alone: bool


# Reads shards somewhere, and gives their results in order.
Workers = Callable[[list[Shard]], Iterable[ShardResult]]


def read_shard(shard: Shard) -> ShardResult:
    """Each attempt writes files of its own, so one that dies or is repeated harms no other."""
    readings = [reading.untallied() for reading in shard.readings]
    counters = {each.source.id: Counter(shard.earlier.get(each.source.id)) for each in readings}
    intake = intake_for(shard.monitor)
    intake.occurrences = dict(counters)
    records = takewhile(lambda _: not intake.nesting.met_nested, intake.new_records(readings))
    parts = write_records(shard.home, shard.monitor, shard.generation, records)
    tallies = {reading.source.id: reading.source.tally for reading in readings}
    in_pieces = intake.nesting.met_nested or any(each.batch_lines for each in tallies.values())
    occurrences = pl.DataFrame(list(_counted(counters)), OCCURRENCES, orient="row")
    return ShardResult(parts, tallies, occurrences, not in_pieces)


def _counted(counters: dict[str, Counter[int]]) -> Iterator[tuple[str, int, int]]:
    for source_id, counter in counters.items():
        for mark, count in counter.items():
            yield source_id, mark, count
