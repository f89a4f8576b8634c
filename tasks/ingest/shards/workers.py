"""The processes that read shards on this machine."""

import gc
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from importlib import import_module

from joblib.externals.loky import ProcessPoolExecutor

from switchgate.schemas.errors import InputError
from switchgate.tasks.ingest.shards.settings import WorkerSettings
from switchgate.tasks.ingest.shards.shard import Shard, ShardResult, read_shard

# A process whose ingest was killed ends by itself after this long.
IDLE_SECONDS = 10


def _settle_in() -> None:
    """Great Expectations loads a great many objects, which no collection need visit again."""
    gc.disable()
    import_module("switchgate.tasks.ingest.corpus.validation")
    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()


def on_this_machine(shards: list[Shard]) -> Iterator[ShardResult]:
    processes = min(len(shards), WorkerSettings.read().ingest_processes)
    if processes == 1:
        yield from map(read_shard, shards)
        return
    # Unlike the standard pool, this one does not run the caller's script again in each process.
    pool = ProcessPoolExecutor(processes, timeout=IDLE_SECONDS, initializer=_settle_in)
    try:
        yield from pool.map(read_shard, shards)
        # Left to end by themselves, they release the locks that libraries made.
        pool.shutdown()
    except BrokenExecutor:
        raise InputError(
            "A process that was reading traffic was killed, perhaps for lack of memory. The corpus "
            "is unchanged. Run this again, with a lower SWITCHGATE_INGEST_PROCESSES if it recurs."
        ) from None
    finally:
        pool.shutdown(kill_workers=True)
