"""Shows the progress of long work on the flow run's page, as Prefect's progress artifacts."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from uuid import UUID

import httpx
from prefect import get_client, get_run_logger
from prefect.artifacts import create_progress_artifact
from prefect.client.schemas.actions import ArtifactUpdate

from switchgate.progress import Advance, watched
from switchgate.schemas.wording import printable
from switchgate.tasks.report.markup import as_markdown

UPDATE_EVERY_SECONDS = 2


def shown_in_prefect() -> AbstractContextManager[None]:
    return watched(_bar, lambda message: get_run_logger().warning(printable(message)))


@contextmanager
def _bar(label: str, total: int | None) -> Iterator[Advance]:
    get_run_logger().info(printable(label))
    if not total:
        yield lambda _steps: None
        return
    done = 0

    def advance(steps: int) -> None:
        nonlocal done
        done += steps

    artifact = create_progress_artifact(0.0, description=as_markdown(label))
    ended = threading.Event()
    # Steps are counted by the stage that feeds the gateway, which must never wait for Prefect.
    teller = threading.Thread(target=_tell, args=(artifact, lambda: done / total, ended))
    teller.start()
    try:
        yield advance
        done = total
    finally:
        ended.set()
        teller.join()


def _tell(artifact: UUID, share: Callable[[], float], ended: threading.Event) -> None:
    with get_client(sync_client=True) as client:
        while True:
            is_last = ended.wait(UPDATE_EVERY_SECONDS)
            with suppress(httpx.HTTPError):
                client.update_artifact(artifact, ArtifactUpdate(data=100.0 * min(1.0, share())))
            if is_last:
                return
