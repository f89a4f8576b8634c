"""What every HTTP client shares, whether it calls a model's host or a platform."""

import re
import ssl
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from math import isfinite

import httpx

LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
# Local servers take stand-in keys such as "x". Hiding those would garble honest text.
SHORTEST_SECRET = 8


@cache
def tls_context() -> ssl.SSLContext:
    """Loading the certificates costs as much as twenty calls, so all clients share them."""
    return httpx.create_ssl_context()


def direct_mounts() -> dict[str, None]:
    """A proxy from the environment cannot reach this machine's own servers."""
    return {f"all://{host}": None for host in LOOPBACK}


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the host asks us to wait."""
    seconds = None
    for name, scale in (("retry-after", 1.0), ("retry-after-ms", 0.001)):
        with suppress(KeyError, ValueError):
            seconds = float(headers[name]) * scale
    if seconds is None:
        with suppress(KeyError, ValueError, TypeError):
            moment = parsedate_to_datetime(headers["retry-after"])
            seconds = (moment - datetime.now(UTC)).total_seconds()
    return seconds if seconds is not None and isfinite(seconds) and seconds >= 0 else None


def without_secrets(text: str, secrets: Iterable[str], shortest: int = SHORTEST_SECRET) -> str:
    """Servers echo keys, and their JSON may escape a slash. One key may be part of another."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= shortest:
            text = re.sub(re.escape(secret).replace("/", r"\\?/"), "[key]", text)
    return text
