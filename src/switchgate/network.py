"""What every HTTP client shares, whether it calls a model's host or a platform."""

import os
import re
import ssl
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from ipaddress import ip_address
from math import isfinite
from urllib.parse import urlsplit
from urllib.request import getproxies, getproxies_environment, proxy_bypass

import certifi
import truststore

LOOPBACK = ("127.0.0.1", "localhost", "::1")
PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")
# Local servers take stand-in keys such as "x". Hiding those would garble honest text.
SHORTEST_SECRET = 8


def tls_context(
    ca_bundle: str | None = None, client_cert: str | None = None, client_key: str | None = None
) -> ssl.SSLContext:
    """It trusts the system's store, SSL_CERT_FILE and the bundle. Raises OSError for a bad file."""
    return _shared_context(os.environ.get("SSL_CERT_FILE"), ca_bundle, client_cert, client_key)


@cache
def _shared_context(
    usual: str | None, ca_bundle: str | None, client_cert: str | None, client_key: str | None
) -> ssl.SSLContext:
    """Loading the certificates costs as much as twenty calls, so all clients share them."""
    # On Linux the system's store is OpenSSL's own. truststore would read it anew for each
    # connection, which costs 50 ms on the event loop.
    kind = ssl.SSLContext if sys.platform == "linux" else truststore.SSLContext
    context: ssl.SSLContext = kind(ssl.PROTOCOL_TLS_CLIENT)
    context.load_default_certs()
    # A slim container has no store of its own, so Mozilla's authorities come with us.
    for bundle in filter(None, [usual or certifi.where(), ca_bundle]):
        context.load_verify_locations(bundle)
    if client_cert:
        # Without a password, OpenSSL would wait for one at the terminal.
        context.load_cert_chain(client_cert, client_key, password="")
    return context


def proxy_for(url: str) -> str | None:
    """The environment's proxy for this address. A proxy cannot reach this machine's own servers."""
    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or _is_loopback(parts.hostname or "") or proxy_bypass(parts.netloc):
        return None
    return _with_scheme(proxy)


def is_usable_proxy(url: str) -> bool:
    try:
        parts = urlsplit(_with_scheme(url))
        return parts.scheme in PROXY_SCHEMES and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def exempt_loopback() -> None:
    """Keeps Prefect, the clouds' libraries and our child processes from proxying loopback.

    They make their own clients, so NO_PROXY is the only way to tell them.
    """
    # The system's own settings on macOS and Windows would stop counting once a variable is set.
    proxies = getproxies_environment()
    listed = [host.strip() for host in proxies.get("no", "").split(",") if host.strip()]
    if proxies.keys() & {"http", "https", "all"} and "*" not in listed:
        joined = ",".join(dict.fromkeys([*listed, *LOOPBACK]))
        os.environ.update(no_proxy=joined, NO_PROXY=joined)


def _with_scheme(proxy: str) -> str:
    return proxy if "://" in proxy else f"http://{proxy}"


def _is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return f".{host}".rstrip(".").endswith(".localhost")
    # Servers print 0.0.0.0 as their address, and it leads to this machine too.
    return address.is_loopback or address.is_unspecified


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
