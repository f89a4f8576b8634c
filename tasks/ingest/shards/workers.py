"""Where shards are read, and the processes that read them on this machine."""

import gc
import re
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from importlib import import_module
from math import ceil

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor
from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings

from switchgate.schemas.errors import InputError
from switchgate.tasks.ingest.corpus.head_start import dismiss
from switchgate.tasks.ingest.limits import MIB
from switchgate.tasks.ingest.shards.shard import Shard, ShardResult, read_shard

# Each takes some 450 MB, most of it for Great Expectations.
MAX_DEFAULT_PROCESSES = 8
# A process whose ingest was killed ends by itself after this long.
IDLE_SECONDS = 10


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
    # Each process loads Great Expectations for itself.
    dismiss()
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
