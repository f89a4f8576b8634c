"""A request on its way to a host, with a note of each thing that the host made us change."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from switchgate.schemas.base import Json
from switchgate.schemas.model import Model
from switchgate.schemas.prompt import SYSTEM_ROLES, split_system

NO_PREFILL = "ends on an assistant turn, and this model takes no prefill"


class Unsendable(Exception):
    """This host has no way to take this request. The message says why."""


@dataclass
class Draft:
    """Messages and tools are replaced, never edited in place: the prompt serves other models."""

    model: Model
    messages: list[Json]
    tools: list[Json]
    settings: Json
    cap: int
    # The name that the logged request gave its own output cap.
    logged_cap_field: str | None
    changes: list[str] = field(default_factory=list)

    def note(self, change: str) -> None:
        if change not in self.changes:
            self.changes.append(change)

    def drop(self, names: Iterable[str]) -> None:
        """A parameter under test stays, since without it the Run would test nothing."""
        for name in sorted(set(names) & self.settings.keys() - self.model.entry.parameters.keys()):
            if self.settings.pop(name) is not None:
                self.note(f"dropped {name}")

    def keep_only(self, names: Iterable[str]) -> None:
        self.drop(self.settings.keys() - set(names))

    def take_system_messages(self) -> list[Json]:
        """Remove and return them all, for a host that has one place for a system prompt."""
        system = [message for message in self.messages if message["role"] in SYSTEM_ROLES]
        if system != split_system(self.messages)[0]:
            self.note("moved later system messages into the system prompt")
        self.messages = [turn for turn in self.messages if turn["role"] not in SYSTEM_ROLES]
        return system
