"""The platforms that one write-back sends to. One that fails is left alone from then on."""

from contextlib import ExitStack

from switchgate.platforms.api import PlatformFailure
from switchgate.platforms.clients import Client, connected
from switchgate.schemas.platform import Platform
from switchgate.schemas.rows import Draw
from switchgate.schemas.writeback import PlatformScore


class Destinations(ExitStack):
    def __init__(self, named: list[Platform], allowed: list[Platform]) -> None:
        super().__init__()
        self._named, self._allowed = named, allowed
        self._clients: dict[str, Client] = {}
        self.failures: dict[str, str] = {}

    def of(self, draw: Draw) -> list[Platform]:
        """The platform that a record came from. A plain log does not say, so there any may do."""
        own = [platform for platform in self._named if draw.platform == platform.NAME]
        return [platform for platform in own or self._named if platform in self._allowed]

    def took(self, platform: Platform, score: PlatformScore, *, maybe_sent: bool) -> bool:
        """False when it does not know the call, or has failed."""
        if platform.NAME in self.failures:
            return False
        try:
            if platform.NAME not in self._clients:
                self._clients[platform.NAME] = self.enter_context(connected(platform))
            return self._clients[platform.NAME].write(score, maybe_sent=maybe_sent)
        except PlatformFailure as failure:
            self.failures[platform.NAME] = str(failure)
            return False
