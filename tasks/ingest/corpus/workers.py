"""The processes that read shards, how large a shard is, and the reading of one.

A shard is a share of an ingest's reading. It needs no database and no other shard.
"""

import gc
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from importlib import import_module
from itertools import takewhile
from math import ceil
from typing import TypeVar

import msgspec
import polars as pl
from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor
from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings

from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.source import LineCounts
from switchgate.schemas.tables import PartRow
from switchgate.store.home import Home
from switchgate.tasks.ingest.corpus.parts import PartWriter
from switchgate.tasks.ingest.corpus.selection import selection_for
from switchgate.tasks.ingest.corpus.shortcut import store_ordinary
from switchgate.tasks.ingest.limits import MIB
from switchgate.tasks.ingest.sources import FileReading

# Each takes some 400 MB, most of it for Great Expectations.
MAX_DEFAULT_PROCESSES = 8

OCCURRENCES = pl.Schema({"source_id": pl.String, "mark": pl.UInt64, "count": pl.UInt32})

# A process whose ingest was killed ends by itself after this long.
IDLE_SECONDS = 10

Job = TypeVar("Job")
Done = TypeVar("Done")


class WorkerSettings(BaseSettings, env_prefix="SWITCHGATE_", env_ignore_empty=True):
    shard_mib: float = Field(128, gt=0, allow_inf_nan=False)
    ingest_processes: int = Field(
        default_factory=lambda: min(cpu_count(), MAX_DEFAULT_PROCESSES), ge=1
    )
    dask_address: str | None = None

    @field_validator("dask_address")
    @classmethod
    def _is_an_address(cls, address: str | None) -> str | None:
        if address and not re.fullmatch(r"((tcp|tls|wss?)://)?[^/@]+:\d+", address):
            raise ValueError("it should look like tcp://scheduler:8786")
        return address

    @classmethod
    def read(cls) -> "WorkerSettings":
        try:
            return cls()
        except ValidationError as error:
            fault = error.errors()[0]
            name = f"SWITCHGATE_{fault['loc'][0]}".upper()
            cause = fault["msg"].removeprefix("Value error, ")
            raise InputError(f"{name} is wrong: {cause.lower()}.") from None

    @property
    def shard_bytes(self) -> int:
        return ceil(self.shard_mib * MIB)


class Shard(msgspec.Struct, frozen=True):
    home: Home
    monitor: Monitor
    generation: int
    # At most one stretch of each file.
    readings: list[FileReading]
    # For each source, how often a call without an id occurs before this shard's stretch.
    earlier: dict[str, dict[int, int]] = {}
    tombstones: frozenset[str] = frozenset()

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
    selection = selection_for(shard.monitor, shard.tombstones)
    selection.occurrences = dict(counters)
    with PartWriter(shard.home, shard.monitor, shard.generation) as writer:
        records = store_ordinary(selection, readings, writer)
        writer.add_records(takewhile(lambda _: not selection.nesting.met_nested, records))
    tallies = {reading.source.id: reading.source.tally for reading in readings}
    in_pieces = selection.nesting.met_nested or any(each.batch_lines for each in tallies.values())
    occurrences = pl.DataFrame(list(_counted(counters)), OCCURRENCES, orient="row")
    return ShardResult(writer.parts, tallies, occurrences, not in_pieces)


def _counted(counters: dict[str, Counter[int]]) -> Iterator[tuple[str, int, int]]:
    for source_id, counter in counters.items():
        for mark, count in counter.items():
            yield source_id, mark, count


def _settle_in() -> None:
    """Great Expectations loads a great many objects, which no collection need visit again."""
    gc.disable()
    import_module("switchgate.tasks.ingest.corpus.validation")
    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()


def on_this_machine(shards: list[Shard]) -> Iterator[ShardResult]:
    return in_processes(read_shard, shards, _settle_in)


def in_processes(
    read: Callable[[Job], Done], shards: list[Job], prepare: Callable[[], None]
) -> Iterator[Done]:
    """The results in order. Each new process first calls `prepare`."""
    processes = min(len(shards), WorkerSettings.read().ingest_processes)
    if processes == 1:
        yield from map(read, shards)
        return
    # Unlike the standard pool, this one does not run the caller's script again in each process.
    pool = ProcessPoolExecutor(processes, timeout=IDLE_SECONDS, initializer=prepare)
    try:
        yield from pool.map(read, shards)
        # Left to end by themselves, they release the locks that libraries made.
        pool.shutdown()
    except BrokenExecutor:
        raise InputError(
            "A process that was reading traffic was killed, perhaps for lack of memory. Nothing "
            "was stored. Run this again, with a lower SWITCHGATE_INGEST_PROCESSES if it recurs."
        ) from None
    finally:
        pool.shutdown(kill_workers=True)
