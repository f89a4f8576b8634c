"""An example: one request of a benchmark, a regression suite or a calibration set."""

from typing import Literal

import msgspec

from switchgate.schemas.base import Json, digest
from switchgate.schemas.prompt import Prompt, last_user_text

Gold = Literal["a", "b", "tie"]


class Example(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    prompt: Prompt
    # The answer that people score, or that a regression example is known to be right with.
    answer: Json | None = None
    # Of the traffic in a benchmark; of the failure in a suite or a calibration set.
    category: str | None = None
    # A hash of the logged conversation that it was drawn from.
    conversation: str | None = None

    @property
    def key(self) -> str:
        """Stands for the request, whatever the example is called."""
        return digest(self.prompt.messages, self.prompt.tools, self.prompt.settings)[:16]

    @property
    def last_user(self) -> str:
        return last_user_text(self.prompt.messages) or ""


class GoldPair(msgspec.Struct, frozen=True):
    """Two answers to an example, and which of them is known to be better."""

    example: Example
    a: Json
    b: Json
    better: Gold

    @property
    def key(self) -> str:
        """Another gold answer, or a move out of the adversarial subset, makes it another pair."""
        sides = sorted([digest(self.a, self.better == "a"), digest(self.b, self.better == "b")])
        return digest(self.example.key, sides, bool(self.example.category))[:16]
