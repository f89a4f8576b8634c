"""Starts Prefect's embedded server so that it outlasts a Ctrl-C."""

import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from prefect.settings import get_current_settings


def start_embedded_server(meanwhile: Callable[[], object] = lambda: None) -> None:
    """Unless a server is named, or this one is up. It takes seconds, which `meanwhile` can use."""
    settings = get_current_settings()
    if settings.api.url or not settings.server.ephemeral.enabled:
        return
    from prefect.server.api.server import SubprocessASGIServer

    with ThreadPoolExecutor(1, initializer=_ignore_ctrl_c) as starter:
        started = starter.submit(copy_context().run, SubprocessASGIServer().start)
        meanwhile()
        started.result()


def _ignore_ctrl_c() -> None:
    """A terminal or a notebook sends Ctrl-C to the server too, which must outlast the flow.

    Otherwise the flow spends minutes trying to report that it was interrupted. A process inherits
    the signals that were blocked in the thread that started it.
    """
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
