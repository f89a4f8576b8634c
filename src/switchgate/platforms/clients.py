"""What is asked of every platform, and the client and the keys that answer for each.

Keys come from the environment, and go nowhere but into a request.
"""

import os
from base64 import b64encode
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from typing import Any, Protocol

from switchgate.platforms.api import Credentials, PlatformApi, PlatformFailure
from switchgate.platforms.langfuse import LangfuseClient
from switchgate.platforms.langsmith import LangSmithClient
from switchgate.platforms.phoenix import PhoenixClient
from switchgate.schemas.base import Json
from switchgate.schemas.platform import Langfuse, LangSmith, Phoenix, Platform
from switchgate.schemas.writeback import PlatformScore, UserScore

PHOENIX_KEY = "PHOENIX_API_KEY"


class Client(Protocol):
    """Each method raises PlatformFailure when the platform does not do as asked."""

    def calls(self, start: datetime, end: datetime) -> Iterator[Json]:
        """The model calls that began from `start` and before `end`, as an export holds them."""

    def scores(self, name: str, start: datetime, span_ids: Sequence[str]) -> Iterator[UserScore]:
        """Those of this name: the ones given since `start`, or else the ones on these spans."""

    def write(self, scores: Sequence[PlatformScore], in_doubt: Collection[str]) -> Iterator[str]:
        """Leave each score there exactly once, and give its id as soon as it is there.

        One whose call the platform does not know is left out. Those in doubt may have been sent.
        """


def _langfuse_credentials(platform: Langfuse) -> Credentials:
    variables = [platform.public_key_env, platform.secret_key_env]
    keys = [_key(platform, variable) for variable in variables]
    token = b64encode(":".join(keys).encode()).decode()
    return Credentials(variables, {"Authorization": f"Basic {token}"}, [*keys, token])


def _phoenix_credentials(platform: Phoenix) -> Credentials:
    variable = platform.api_key_env or PHOENIX_KEY
    if not platform.api_key_env and not os.environ.get(variable, "").strip():
        return Credentials([variable])
    key = _key(platform, variable)
    return Credentials([variable], {"Authorization": f"Bearer {key}"}, [key])


def _langsmith_credentials(platform: LangSmith) -> Credentials:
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


CLIENTS: dict[str, tuple[Callable[[Any], Credentials], Callable[[Any, PlatformApi], Client]]] = {
    "langfuse": (_langfuse_credentials, LangfuseClient),
    "phoenix": (_phoenix_credentials, PhoenixClient),
    "langsmith": (_langsmith_credentials, LangSmithClient),
}


@contextmanager
def connected(platform: Platform) -> Iterator[Client]:
    credentials, client = CLIENTS[platform.NAME]
    with closing(PlatformApi(platform, credentials(platform))) as api:
        yield client(platform, api)
