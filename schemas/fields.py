"""Kinds of value that several tables of a Monitor file have."""

import codecs
import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field


def _plain_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError('must be a URL such as "http://127.0.0.1:8080/v1"')
    if parts.query.startswith("api-version="):
        raise ValueError('must end before the "?"; give the version as api_version')
    if parts.username or parts.password or parts.query:
        raise ValueError("must hold no credentials or query; name a variable for the key instead")
    return url.rstrip("/")


def _proxy_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.username or parts.password:
        raise ValueError("must hold no credentials; name a variable for them in proxy_auth_env")
    schemes = ("http", "https", "socks5", "socks5h")
    if parts.scheme not in schemes or not parts.hostname or parts.port == 0:
        raise ValueError('must be a URL such as "http://proxy:3128" or "socks5://proxy:1080"')
    return url


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"is not a regular expression: {error}") from error
    return pattern


def known_encoding(name: str) -> str:
    try:
        b" ".decode(name, "ignore")
    except (LookupError, ValueError):
        raise ValueError('must name a text encoding, such as "cp1252" or "utf-16"') from None
    return codecs.lookup(name).name.removesuffix("-sig")


def _names_a_variable(name: str) -> str:
    # The value stays out of the message, since a key pasted here must not be echoed.
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[a-z][a-z_]{0,40}\d?", name):
        raise ValueError("must name an environment variable, such as MY_API_KEY, not hold the key")
    return name


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


UTF8 = "utf-8"
Encoding = Annotated[str, AfterValidator(known_encoding)]
Regex = Annotated[str, AfterValidator(_compiles)]
EnvName = Annotated[str, AfterValidator(_names_a_variable)]
ONE_OR_MANY = BeforeValidator(_listed)
Names = Annotated[list[str], ONE_OR_MANY]
Usd = Annotated[float, Field(ge=0)]
Url = Annotated[str, AfterValidator(_plain_url)]
ProxyUrl = Annotated[str, AfterValidator(_proxy_url)]
