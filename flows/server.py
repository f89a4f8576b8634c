"""Starts Prefect's embedded server so that it outlasts a Ctrl-C."""

import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from urllib.request import getproxies

from prefect.settings import get_current_settings

from switchgate.network import PROXY_SCHEMES, exempt_loopback, is_usable_proxy
from switchgate.schemas.errors import InputError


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
