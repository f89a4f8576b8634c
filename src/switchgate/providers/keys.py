"""Keys are read from the environment for each Run's calls, and are never written anywhere."""

import os
import re
from collections.abc import Iterable, Iterator

from switchgate.providers.hosts import host_for
from switchgate.schemas.model import Model

ANTHROPIC_VERSION = "2026-10-21"
LONGEST_WORD = 15
CREDENTIAL = re.compile("key|token|auth|secret|pass|cookie|credential", re.IGNORECASE)


def key_variables(model: Model) -> list[str]:
    return [name for name in (model.key_env, *model.entry.headers_env.values()) if name]


def unusable_variables(model: Model) -> list[str]:
    """Those that are unset, or hold something that cannot stand in a header."""
    return [name for name in key_variables(model) if not re.fullmatch(r"[ -~]+", _value(name))]


def headers_for(model: Model) -> dict[str, str]:
    headers = {"Content-Type": "application/json"}
    if model.entry.host == "anthropic":
        headers["anthropic-version"] = model.entry.api_version or ANTHROPIC_VERSION
    if model.key_env:
        name = host_for(model.entry).key_header
        headers[name] = ("Bearer " if name == "Authorization" else "") + _value(model.key_env)
    return headers | {name: _value(variable) for name, variable in model.entry.headers_env.items()}


def secrets_of(models: Iterable[Model]) -> list[str]:
    values = {_value(name) for model in models for name in _secret_variables(model)}
    # A header's value may be a scheme and then the key, which a host would echo alone.
    return sorted({word for value in values for word in value.split()})


def _secret_variables(model: Model) -> Iterator[str]:
    """A header may also hold a plain word, such as "production", that answers are free to use."""
    yield from filter(None, [model.key_env])
    for header, variable in model.entry.headers_env.items():
        if CREDENTIAL.search(f"{header} {variable}") or len(_value(variable)) > LONGEST_WORD:
            yield variable


def _value(variable: str) -> str:
    return os.environ.get(variable, "").strip()
