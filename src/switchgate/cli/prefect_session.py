"""Reaches Prefect before a command's flow begins, and keeps Prefect's own log off the terminal."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

from switchgate.progress import progress
from switchgate.schemas.errors import InputError


@contextmanager
def prefect_session() -> Iterator[None]:
    with progress("Starting Prefect"):
        _quieten_console()
        _reach_server()
    yield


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


def _reach_server() -> None:
    from prefect import get_client
    from prefect.settings import get_current_settings

    url = get_current_settings().api.url
    # With no URL set, opening a client starts the embedded server, which later clients share.
    with get_client(sync_client=True) as client:
        error = client.api_healthcheck()
    if error and url:
        raise InputError(
            f"Prefect's server at {url} cannot be reached ({error}). Start it, or unset "
            "PREFECT_API_URL to use the embedded one."
        )
