"""What a Run has learned about one model from its replies."""

import asyncio
from dataclasses import dataclass, field
from math import inf

from switchgate.gateway.calls import Call
from switchgate.providers.requests import Setting

# Past this share of failed attempts, bad luck alone would exhaust one call in 700.
UNSTEADY = 1 / 3
FEWEST_FLAKES = 5
PROBE = "probe"


@dataclass
class Health:
    # A call that it has answered, and so should answer again if it is up.
    known_good: Call | None = None
    answers: int = 0
    # Failed attempts of calls that it went on to answer: faults of the host, not of a prompt.
    flakes: int = 0
    refused: set[Setting] = field(default_factory=set)
    # When the latest call that it has answered was sent, by the monotonic clock.
    up_at: float = -inf
    next_answer: asyncio.Event = field(default_factory=asyncio.Event)
    probing: asyncio.Lock = field(default_factory=asyncio.Lock)

    def answered(self, call: Call, flakes: int, sent_at: float) -> None:
        self.up_at = max(self.up_at, sent_at)
        self.known_good = self.known_good or call
        self.answers += 1
        self.flakes += flakes
        self.next_answer.set()
        self.next_answer = asyncio.Event()

    def can_be_probed(self, failed: Call) -> bool:
        return self.known_good is not None and failed.key.purpose != PROBE

    @property
    def flaky_share(self) -> float:
        return self.flakes / max(1, self.flakes + self.answers)

    @property
    def is_unsteady(self) -> bool:
        return self.flakes >= FEWEST_FLAKES and self.flaky_share > UNSTEADY
