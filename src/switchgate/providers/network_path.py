"""The way to a model's host: the proxy that carries its calls, and both ends' certificates."""

import os
import ssl
from dataclasses import dataclass, field
from urllib.parse import quote

from switchgate.network import PROXY_SCHEMES, is_usable_proxy, proxy_for, tls_context
from switchgate.schemas.errors import InputError
from switchgate.schemas.model import Model


@dataclass(frozen=True)
class NetworkPath:
    """Models with the same path share their connections."""

    # The address may hold a password.
    proxy: str | None = field(default=None, repr=False)
    tls: ssl.SSLContext = field(default_factory=tls_context)


def network_path_of(model: Model) -> NetworkPath:
    """Raises InputError for a proxy or a certificate that cannot be used."""
    return NetworkPath(_proxy(model), _tls(model))


def _proxy(model: Model) -> str | None:
    entry = model.entry
    if entry.proxy and entry.proxy_auth_env:
        user, _, password = os.environ.get(entry.proxy_auth_env, "").strip().partition(":")
        return entry.proxy.replace("://", f"://{quote(user, '')}:{quote(password, '')}@", 1)
    proxy = entry.proxy or proxy_for(model.base_url)
    if proxy and not is_usable_proxy(proxy):
        raise InputError(
            f"The proxy that the environment names for {model.name} cannot be used. Set "
            f"HTTPS_PROXY, HTTP_PROXY or ALL_PROXY to a URL of {', '.join(PROXY_SCHEMES)}."
        )
    return proxy


def _tls(model: Model) -> ssl.SSLContext:
    entry = model.entry
    what = f"ca_bundle ({entry.ca_bundle})" if entry.ca_bundle else "SSL_CERT_FILE"
    advice = "It must be a file of PEM certificates."
    try:
        tls_context(entry.ca_bundle)
        what = f"client_cert ({entry.client_cert})"
        advice = "It must be a PEM file, with its key in it or in client_key, without a passphrase."
        return tls_context(entry.ca_bundle, entry.client_cert, entry.client_key)
    except OSError as error:
        raise InputError(f"{model.name} cannot use {what}: {error.strerror}. {advice}") from None
