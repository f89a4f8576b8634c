"""What each host takes: its address, its key, and the request fields that it knows.

Keys are read from the environment for each Run's calls, and are never written anywhere.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from switchgate.schemas.base import Json
from switchgate.schemas.model import Model
from switchgate.schemas.monitor import CLOUDS, ModelEntry

COMMON = frozenset({"temperature", "top_p", "stop", "response_format", "reasoning_effort"})
PENALTIES = frozenset({"frequency_penalty", "presence_penalty", "seed"})
OPENAI = (
    COMMON
    | PENALTIES
    | {"tool_choice", "parallel_tool_calls", "logit_bias", "logprobs", "top_logprobs"}
    | {"verbosity", "modalities", "functions", "function_call"}
    | {"user", "safety_identifier", "prompt_cache_key"}
)

ANTHROPIC_VERSION = "2026-10-21"
BEDROCK_KEY = "AWS_BEARER_TOKEN_BEDROCK"
LONGEST_WORD = 15
CREDENTIAL = re.compile("key|token|auth|secret|pass|cookie|credential", re.IGNORECASE)


@dataclass(frozen=True)
class Host:
    base_url: str = ""
    key_env: str | None = None
    key_header: str = "Authorization"
    # Its id in the price catalog.
    catalog: str | None = None
    # The one name that it takes for the output cap; None where either may do.
    cap_field: str | None = "max_tokens"
    # The settings that it takes; None where it passes over those that it does not know.
    settings: frozenset[str] | None = None
    # What we always send, to keep users' text unstored and the price as listed.
    always: Json = field(default_factory=dict)


HOSTS: Mapping[str, Host] = {
    "openai-compatible": Host(cap_field=None),
    "openai": Host(
        base_url="https://api.openai.com/v1",
        key_env="OPENAI_API_KEY",
        catalog="openai",
        cap_field="max_completion_tokens",
        settings=OPENAI,
        # Left out, each follows the project's own setting, which may log prompts or cost more.
        always={"store": False, "service_tier": "default"},
    ),
    "azure": Host(
        key_env="AZURE_OPENAI_API_KEY",
        key_header="api-key",
        catalog="azure",
        # It depends on the entry's api_version.
        cap_field=None,
        settings=OPENAI,
    ),
    "openrouter": Host(
        base_url="https://openrouter.ai/api/v1",
        key_env="OPENROUTER_API_KEY",
        catalog="openrouter",
        # Left out, a backend may train on users' text, or pass over a setting in silence.
        always={"provider": {"data_collection": "deny", "require_parameters": True}},
    ),
    "gemini": Host(
        base_url="https://generativelanguage.googleapis.com/v1beta/openai",
        key_env="GEMINI_API_KEY",
        catalog="google",
        settings=COMMON | {"tool_choice", "thinking_budget"},
    ),
    "ollama": Host(base_url="http://127.0.0.1:11434/v1", settings=COMMON | PENALTIES),
    "anthropic": Host(
        base_url="https://api.anthropic.com/v1",
        key_env="ANTHROPIC_API_KEY",
        key_header="x-api-key",
        catalog="anthropic",
        settings=COMMON | {"tool_choice", "parallel_tool_calls"},
    ),
    # Their addresses depend on the region. The settings are those of their compatible routes.
    "bedrock": Host(catalog="aws", settings=COMMON | {"tool_choice"}),
    "vertex": Host(catalog="google", settings=COMMON | {"tool_choice"}),
}


def host_for(entry: ModelEntry) -> Host:
    """A host that an extension adds is given what a compatible server would be."""
    is_ours = entry.host in HOSTS and (entry.cloud or entry.host not in CLOUDS)
    return HOSTS[entry.host if is_ours else "openai-compatible"]


def always_sent(model: Model) -> Json:
    is_openrouter = model.base_url == HOSTS["openrouter"].base_url
    return (HOSTS["openrouter"] if is_openrouter else host_for(model.entry)).always


def key_header(entry: ModelEntry) -> tuple[str, str]:
    """Its name, and what stands before the key."""
    name = host_for(entry).key_header
    return name, "Bearer " if name == "Authorization" else ""


def key_variables(model: Model) -> list[str]:
    entry = model.entry
    return list(filter(None, [model.key_env, entry.proxy_auth_env, *entry.headers_env.values()]))


def unusable_variables(model: Model) -> list[str]:
    """Those that are unset, or hold something that cannot stand in a header."""
    return [name for name in key_variables(model) if not re.fullmatch(r"[ -~]+", _value(name))]


def headers_for(model: Model) -> dict[str, str]:
    headers = {"Content-Type": "application/json"}
    if model.entry.host == "anthropic":
        headers["anthropic-version"] = model.entry.api_version or ANTHROPIC_VERSION
    if model.key_env:
        name, scheme = key_header(model.entry)
        headers[name] = scheme + _value(model.key_env)
    return headers | {name: _value(variable) for name, variable in model.entry.headers_env.items()}


def secrets_of(models: Iterable[Model]) -> list[str]:
    values = {_value(name) for model in models for name in _secret_variables(model)}
    # A header's value may be a scheme and then the key, which a host would echo alone.
    return sorted({word for value in values for word in value.split()})


def _secret_variables(model: Model) -> Iterator[str]:
    """A header may also hold a plain word, such as "production", that answers are free to use."""
    yield from filter(None, [model.key_env, model.entry.proxy_auth_env])
    for header, variable in model.entry.headers_env.items():
        if CREDENTIAL.search(f"{header} {variable}") or len(_value(variable)) > LONGEST_WORD:
            yield variable


def _value(variable: str) -> str:
    return os.environ.get(variable, "").strip()
