"""What each host takes: its address, its key, and the request fields that it knows."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from switchgate.schemas.base import Json
from switchgate.schemas.monitor import ModelEntry

COMMON = frozenset({"temperature", "top_p", "stop", "response_format", "reasoning_effort"})
PENALTIES = frozenset({"frequency_penalty", "presence_penalty", "seed"})
OPENAI = (
    COMMON
    | PENALTIES
    | {"tool_choice", "parallel_tool_calls", "logit_bias", "logprobs", "top_logprobs"}
    | {"verbosity", "modalities", "functions", "function_call"}
    | {"user", "safety_identifier", "prompt_cache_key"}
)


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
        base_url="https://openrouter.ai/api/v1", key_env="OPENROUTER_API_KEY", catalog="openrouter"
    ),
    "gemini": Host(
        base_url="https://generativelanguage.googleapis.com/v1beta/openai",
        key_env="GEMINI_API_KEY",
        catalog="google",
        settings=COMMON | {"tool_choice"},
    ),
    "ollama": Host(base_url="http://127.0.0.1:11434/v1", settings=COMMON | PENALTIES),
    "anthropic": Host(
        base_url="https://api.anthropic.com/v1",
        key_env="ANTHROPIC_API_KEY",
        key_header="x-api-key",
        catalog="anthropic",
        settings=COMMON | {"tool_choice", "parallel_tool_calls"},
    ),
}


def host_for(entry: ModelEntry) -> Host:
    """A host that an extension adds is given what a compatible server would be."""
    return HOSTS.get(entry.host, HOSTS["openai-compatible"])
