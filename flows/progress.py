"""Shows the progress of long work on the flow run's page: in an artifact, and in its log."""

import logging
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import count
from time import monotonic
from uuid import UUID

import httpx
from prefect import get_client, get_run_logger
from prefect.artifacts import create_progress_artifact
from prefect.client.schemas.actions import ArtifactUpdate
from sqlalchemy.exc import OperationalError

from switchgate.gateway.running import run_under_way
from switchgate.progress import Advance, watched
from switchgate.schemas.wording import dollars, printable
from switchgate.store.spend import spend_of
from switchgate.tasks.report.markup import as_markdown
from switchgate.tasks.stage import has_lost_server

UPDATE_EVERY_SECONDS = 2
UPDATES_TO_A_LOG_LINE = 10


def shown_in_prefect() -> AbstractContextManager[None]:
    return watched(_bar, lambda message: get_run_logger().warning(printable(message)))


class _Work:
    def __init__(self, label: str, total: int) -> None:
        self.label, self.total, self.done = label, total, 0
        self.ended = threading.Event()
        self._run, self._began = run_under_way(), monotonic()

    def advance(self, steps: int) -> None:
        self.done += steps

    def in_words(self) -> str:
        """A sequential Run may stop before its total, so the time left is the most."""
        if not self._run:
            return self.label
        said = [
            f"{self.done:,} of {self.total:,} done",
            f"{dollars(spend_of(self._run).usd)} spent",
        ]
        if 0 < self.done < self.total and not self.ended.is_set():
            seconds = (monotonic() - self._began) * (self.total / self.done - 1)
            left = f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
            said.append(f"about {left} left at most")
        return f"{self.label}: {', '.join(said)}"


@contextmanager
def _bar(label: str, total: int | None) -> Iterator[Advance]:
    logger = get_run_logger()
    logger.info(printable(label))
    if not total or has_lost_server():
        yield lambda _steps: None
        return
    work, artifact = (
        _Work(label, total),
        create_progress_artifact(0.0, description=as_markdown(label)),
    )
    completed = threading.Event()
    # Steps are counted by the stage that feeds the gateway, which must never wait for Prefect.
    teller = threading.Thread(target=_tell, args=(artifact, work, completed, logger))
    teller.start()
    try:
        yield work.advance
        completed.set()
    finally:
        work.ended.set()
        teller.join()


def _tell(
    artifact: UUID,
    work: _Work,
    completed: threading.Event,
    logger: "logging.Logger | logging.LoggerAdapter[logging.Logger]",
) -> None:
    with get_client(sync_client=True) as client:
        for update in count():
            is_last = work.ended.wait(UPDATE_EVERY_SECONDS)
            share = 1.0 if completed.is_set() else min(1.0, work.done / work.total)
            with suppress(httpx.HTTPError, OperationalError):
                said = work.in_words()
                if said != work.label and (is_last or update % UPDATES_TO_A_LOG_LINE == 0):
                    logger.info(printable(said))
                told = ArtifactUpdate(data=100 * share, description=as_markdown(said))
                client.update_artifact(artifact, told)
            if is_last:
                return
