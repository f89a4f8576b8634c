"""What stages ask of the gateway, and what they get back."""

from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from switchgate.providers.requests import ANSWER_CAP, ESSENTIAL
from switchgate.schemas.base import Json
from switchgate.schemas.model import Model, Usage
from switchgate.schemas.prompt import Prompt
from switchgate.schemas.rows import Ending


class CallKey(NamedTuple):
    """Names a call within its Run. Asking with the same key again costs nothing."""

    purpose: str
    # None stands for the control.
    candidate: str | None = None
    draw: int = 0
    repeat: int = 0
    judge: str | None = None
    control_first: bool | None = None

    def __str__(self) -> str:
        return msgspec.json.encode(list(self)).decode()

    @classmethod
    def read(cls, stored: str) -> "CallKey":
        return msgspec.json.decode(stored, type=cls)


@dataclass(frozen=True)
class Call:
    key: CallKey
    model: Model
    prompt: Prompt
    # The output cap where neither the prompt nor the model's entry has one.
    default_cap: int = ANSWER_CAP
    # Settings that are not dropped even if the host refuses them.
    essential: frozenset[str] = ESSENTIAL
    # Some servers put a JSON answer in reasoning_content. A verdict is as good from there, but an
    # answer under test is not, since production would find nothing.
    takes_misplaced: bool = False


class Answer(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a call ended, after all its attempts."""

    call: str
    ending: Ending
    message: Json | None = None
    fault: str | None = None
    detail: str | None = None
    # One for each attempt whose usage the host reported.
    billed: list[Usage] = []
    # Of all its attempts and the waits between them, but not the waits for a slot.
    latency_ms: float | None = None
    cap: int | None = None
    changes: list[str] = []
    empty_attempts: int = 0
    # The kind of fault of each attempt that failed.
    faults: list[str] = []
    # The model that the reply named.
    served: str | None = None
