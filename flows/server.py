"""Starts Prefect's embedded server so that it outlasts a Ctrl-C, but not this process."""

import signal
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TYPE_CHECKING, Any
from urllib.request import getproxies

from prefect.settings import get_current_settings

from switchgate.network import PROXY_SCHEMES, exempt_loopback, is_usable_proxy
from switchgate.schemas.errors import InputError

if TYPE_CHECKING:
    from prefect.server.api.server import SubprocessASGIServer


def prepare_proxies() -> None:
    """Prefect's clients follow the proxy variables, and cannot even be made with a wrong one."""
    for scheme, proxy in getproxies().items():
        if scheme in ("http", "https", "all") and not is_usable_proxy(proxy):
            raise InputError(
                f"{scheme.upper()}_PROXY is no proxy that can be used. Unset it, or set it to a "
                f"URL of {', '.join(PROXY_SCHEMES)}."
            )
    exempt_loopback()


def start_embedded_server(meanwhile: Callable[[], object] = lambda: None) -> None:
    """Unless a server is named, or this one is up. It takes seconds, which `meanwhile` can use."""
    prepare_proxies()
    settings = get_current_settings()
    if settings.api.url or not settings.server.ephemeral.enabled:
        return
    with ThreadPoolExecutor(1, initializer=_ignore_ctrl_c) as starter:
        started = starter.submit(copy_context().run, _embedded_server().start)
        meanwhile()
        started.result()


def _embedded_server() -> "SubprocessASGIServer":
    """Prefect keeps one for the process, and so goes on to use this one. Importing it is slow."""
    from prefect.server.api.server import SubprocessASGIServer

    class EndsWithUs(SubprocessASGIServer):
        def _run_uvicorn_command(self) -> "subprocess.Popen[Any]":
            server = super()._run_uvicorn_command()
            # The pipe closes however this process ends, `kill -9` included.
            self._reaper = subprocess.Popen(
                ["sh", "-c", f"read _; kill {server.pid}"],
                stdin=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            return server

        def stop(self) -> None:
            # Its server's number may soon be another process's.
            if reaper := getattr(self, "_reaper", None):
                reaper.kill()
                reaper.communicate()
            super().stop()

    return SubprocessASGIServer._instances.get(None) or EndsWithUs()


def _ignore_ctrl_c() -> None:
    """A terminal or a notebook sends Ctrl-C to the server too, which must outlast the flow.

    Otherwise the flow spends minutes trying to report that it was interrupted. A process inherits
    the signals that were blocked in the thread that started it.
    """
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
