"""A platform's keys, which come from the environment and go nowhere but into a request."""

import os
from base64 import b64encode
from dataclasses import dataclass, field

from switchgate.platforms.failures import PlatformFailure
from switchgate.schemas.platform import Langfuse, LangSmith, Phoenix, Platform

PHOENIX_KEY = "PHOENIX_API_KEY"


@dataclass(frozen=True)
class Credentials:
    variables: list[str]
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    secrets: list[str] = field(default_factory=list, repr=False)


def langfuse_credentials(platform: Langfuse) -> Credentials:
    variables = [platform.public_key_env, platform.secret_key_env]
    keys = [_key(platform, variable) for variable in variables]
    token = b64encode(":".join(keys).encode()).decode()
    return Credentials(variables, {"Authorization": f"Basic {token}"}, [*keys, token])


def phoenix_credentials(platform: Phoenix) -> Credentials:
    variable = platform.api_key_env or PHOENIX_KEY
    if not platform.api_key_env and not os.environ.get(variable, "").strip():
        return Credentials([variable])
    key = _key(platform, variable)
    return Credentials([variable], {"Authorization": f"Bearer {key}"}, [key])


def langsmith_credentials(platform: LangSmith) -> Credentials:
    key = _key(platform, platform.api_key_env)
    workspace = {"X-Tenant-Id": str(platform.workspace_id)} if platform.workspace_id else {}
    return Credentials([platform.api_key_env], {"X-Api-Key": key} | workspace, [key])


def _key(platform: Platform, variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable() and key):
        cause = "holds characters that no key has" if key else "is not set"
        raise PlatformFailure(
            f"{variable} {cause}. Put the key in it, or name another under {platform.table}."
        )
    return key
