"""What is asked of every platform, and the client that answers for each."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from typing import Any, Protocol

from switchgate.platforms.api import Api
from switchgate.platforms.keys import (
    Credentials,
    langfuse_credentials,
    langsmith_credentials,
    phoenix_credentials,
)
from switchgate.platforms.langfuse import LangfuseClient
from switchgate.platforms.langsmith import LangSmithClient
from switchgate.platforms.phoenix import PhoenixClient
from switchgate.schemas.base import Json
from switchgate.schemas.platform import Platform
from switchgate.schemas.writeback import Score


class Client(Protocol):
    """Each method raises PlatformFailure when the platform does not do as asked."""

    def calls(self, start: datetime, end: datetime) -> Iterator[Json]:
        """The model calls that began from `start` and before `end`, as an export holds them."""

    def write(self, score: Score, *, maybe_sent: bool) -> bool:
        """Leave the score there exactly once. False when the platform does not know its call."""


CLIENTS: dict[str, tuple[Callable[[Any], Credentials], Callable[[Any, Api], Client]]] = {
    "langfuse": (langfuse_credentials, LangfuseClient),
    "phoenix": (phoenix_credentials, PhoenixClient),
    "langsmith": (langsmith_credentials, LangSmithClient),
}


@contextmanager
def connected(platform: Platform) -> Iterator[Client]:
    credentials, client = CLIENTS[platform.NAME]
    with closing(Api(platform, credentials(platform))) as api:
        yield client(platform, api)
