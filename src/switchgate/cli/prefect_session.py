"""Reaches Prefect before a command's flow begins, and keeps Prefect's own log off the terminal."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from switchgate.progress import progress
from switchgate.schemas.errors import InputError

DEFAULT_PORT = 4200


@contextmanager
def prefect_session(*, preload: Sequence[str] = ()) -> Iterator[None]:
    """The modules in `preload` are imported while the embedded server starts."""
    with progress("Connecting to Prefect"):
        _quieten_console()
        _reach_server(lambda: [import_module(name) for name in preload])
    yield


@contextmanager
def serving_session(port: int | None) -> Iterator[tuple[str, str]]:
    """The team's own server if one is set, or else one that lasts as long as the block.

    Yields the URLs of its API and its UI.
    """
    from prefect.settings import PREFECT_API_URL, get_current_settings, temporary_settings

    from switchgate.cli.prefect_server import own_server
    from switchgate.flows.server import prepare_proxies
    from switchgate.store.home import Home

    prepare_proxies()
    settings = get_current_settings()
    if url := settings.api.url:
        if port is not None:
            raise InputError(f"PREFECT_API_URL is set, to {url}. Unset it, or leave out --port.")
        _reach_server()
        yield url, settings.ui_url or url.removesuffix("/api")
        return
    with (
        own_server(port or DEFAULT_PORT, Home().home / "prefect-server.log") as url,
        temporary_settings({PREFECT_API_URL: url}),
    ):
        yield url, url.removesuffix("/api")


def _quieten_console() -> None:
    """The log still goes to Prefect's server. Setting its level by hand brings it back here."""
    os.environ.setdefault("PREFECT_SERVER_LOGGING_LEVEL", "CRITICAL")
    from prefect.logging.configuration import setup_logging
    from prefect.logging.handlers import PrefectConsoleHandler

    setup_logging()
    if "PREFECT_LOGGING_LEVEL" not in os.environ:
        for handler in logging.getLogger().handlers:
            if isinstance(handler, PrefectConsoleHandler):
                handler.setLevel(logging.CRITICAL + 1)
        # Prefect would tell of each event and each batch of its log that it cannot send.
        logging.getLogger("prefect._internal.concurrency").disabled = True
        logging.raiseExceptions = False


def _reach_server(meanwhile: Callable[[], object] = lambda: None) -> None:
    from prefect import get_client
    from prefect.settings import get_current_settings

    from switchgate.flows.server import start_embedded_server

    start_embedded_server(meanwhile)
    if not (url := get_current_settings().api.url):
        return
    with get_client(sync_client=True) as client:
        error = client.api_healthcheck()
    if error:
        raise InputError(
            f"Prefect's server at {url} cannot be reached ({error}). Start it, or unset "
            "PREFECT_API_URL to use the embedded one."
        )
