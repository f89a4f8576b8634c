"""The ingest stage as a Prefect task, whose shards may be tasks on a Dask cluster."""

from collections.abc import Iterator
from functools import partial

from prefect.settings import get_current_settings

from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor import Monitor
from switchgate.store.extras import require_extra
from switchgate.store.home import Home
from switchgate.tasks.ingest.corpus.update import ingest_traffic
from switchgate.tasks.ingest.corpus.workers import (
    Shard,
    ShardResult,
    Workers,
    WorkerSettings,
    on_this_machine,
    read_shard,
)
from switchgate.tasks.stage import stage

# A cluster that scales from nothing takes a while to bring up its first.
WORKER_WAIT_SECONDS = 300


@stage
def ingest(home: Home, monitor: Monitor) -> None:
    ingest_traffic(home, monitor, workers=chosen_workers())


def chosen_workers() -> Workers:
    if not (address := WorkerSettings.read().dask_address):
        return on_this_machine
    require_extra("dask", "SWITCHGATE_DASK_ADDRESS")
    if not get_current_settings().api.url:
        raise InputError(
            "Dask's workers report to Prefect's server, and cannot reach the embedded one. Set "
            "PREFECT_API_URL, or unset SWITCHGATE_DASK_ADDRESS to ingest on this machine."
        )
    return partial(_on_dask, address)


def _on_dask(address: str, shards: list[Shard]) -> Iterator[ShardResult]:
    """Dask gives the shard of a worker that dies to another."""
    from distributed import KilledWorker
    from prefect_dask import DaskTaskRunner

    with DaskTaskRunner(address=address, client_kwargs={"set_as_default": False}) as runner:
        try:
            runner.client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
        except OSError as error:
            raise InputError(
                f"No Dask worker can be reached at {address} ({error}). Start the cluster, or "
                "unset SWITCHGATE_DASK_ADDRESS to ingest on this machine."
            ) from None
        task = stage(read_shard)
        futures = [runner.submit(task, {"shard": shard}) for shard in shards]
        try:
            yield from (future.result() for future in futures)
        except KilledWorker:
            raise InputError(
                "Every Dask worker that took up one shard died, perhaps for lack of memory. The "
                "corpus is unchanged. Give each thread of a worker 1 GB, and run this again."
            ) from None
