"""Holds a deployed flow's paid work to what people do and see in Prefect's UI."""

import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from uuid import UUID

import httpx
from prefect import get_client
from prefect.client.schemas.objects import StateType
from prefect.concurrency.asyncio import ConcurrencySlotAcquisitionError
from prefect.concurrency.sync import concurrency
from prefect.exceptions import ObjectAlreadyExists
from prefect.logging.handlers import PrefectConsoleHandler
from prefect.runtime import flow_run

from switchgate.gateway.running import Brake, braked_by
from switchgate.schemas.errors import Busy
from switchgate.tasks.stage import artifact_key

LOOK_EVERY_SECONDS = 1
# The shortest that Prefect takes. A killed flow run holds its Monitor's turn for this long.
LEASE_SECONDS = 60
CANCELLED = "It was cancelled in Prefect."
STOPPED: dict[StateType | None, str] = {
    StateType.PAUSED: "It was paused in Prefect.",
    StateType.CANCELLING: CANCELLED,
    StateType.CANCELLED: CANCELLED,
}


@contextmanager
def one_at_a_time(monitor_name: str) -> Iterator[None]:
    """A second flow run is turned away, not queued: most are a button that was pressed twice."""
    limit = artifact_key("switchgate", monitor_name)
    with get_client(sync_client=True) as client, suppress(ObjectAlreadyExists):
        client.upsert_global_concurrency_limit_by_name(limit, 1)
    with ExitStack() as turn:
        try:
            turn.enter_context(concurrency(limit, max_retries=0, lease_duration=LEASE_SECONDS))
        except ConcurrencySlotAcquisitionError:
            raise Busy(
                f"Another flow run is spending money for {monitor_name}, so this one has bought "
                "nothing. If you want both, start it again once the other has ended."
            ) from None
        yield


@contextmanager
def obeying_the_ui() -> Iterator[None]:
    """Prefect pauses a flow only between tasks, and cancels it only while `serve` is alive."""
    _outlast_the_console()
    brake, ended = Brake(), threading.Event()
    watcher = threading.Thread(target=_watch, args=(UUID(flow_run.id), brake, ended), daemon=True)
    watcher.start()
    try:
        with braked_by(brake):
            yield
    finally:
        ended.set()


def _outlast_the_console() -> None:
    """The log's console is a pipe to `serve`. If that is killed, Rich would end this process."""
    for handler in logging.getLogger().handlers:
        if isinstance(handler, PrefectConsoleHandler):
            fall_silent = partial(setattr, handler.console, "quiet", True)
            handler.console.on_broken_pipe = fall_silent  # type: ignore[method-assign]


def _watch(flow_run_id: UUID, brake: Brake, ended: threading.Event) -> None:
    with get_client(sync_client=True) as client:
        while not ended.wait(LOOK_EVERY_SECONDS):
            with suppress(httpx.HTTPError):
                if reason := STOPPED.get(client.read_flow_run(flow_run_id).state_type):
                    brake.pull(reason)
                    return
