"""What comes back from a host, in one shape for all of them."""

from dataclasses import dataclass
from typing import Literal, TypeGuard

from switchgate.schemas.base import Json
from switchgate.schemas.model import Usage

FaultKind = Literal[
    # These may pass, so the call is tried again.
    "unreachable",
    "rate_limited",
    "timeout",
    "dropped",
    "server_error",
    "garbled",
    "empty",
    # The host will not answer this request.
    "rejected",
    "filtered",
    # In the words of a fault of the account, though it answers others.
    "declined",
    # The host will not answer us.
    "bad_key",
    "no_quota",
    "no_model",
]
LASTING = ("rejected", "filtered", "declined")
OURS = ("bad_key", "no_quota", "no_model")


@dataclass(frozen=True)
class Reply:
    # An assistant message, as Chat Completions has it.
    message: Json
    usage: Usage | None
    was_cut: bool = False
    # As the reply names it.
    model: str | None = None


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    # In our own words. Those of the host may quote users' text, so they are kept apart.
    what: str
    host_said: str = ""
    # False only when the request never left or was plainly turned away.
    maybe_billed: bool = True
    usage: Usage | None = None
    retry_after: float | None = None
    # A 400 may only be quoting the prompt, and a router's 404 may concern one of its features.
    may_be_of_request: bool = False

    @property
    def detail(self) -> str:
        return f"{self.what}: {self.host_said}" if self.host_said else self.what

    @property
    def may_pass(self) -> bool:
        return self.kind not in LASTING + OURS


def answer_of(
    text: str | None, calls: list[Json], usage: Usage | None, *, was_cut: bool, filtered: bool
) -> Reply | Fault:
    """A reply with nothing in it is a fault, unless reasoning used up the output cap."""
    if (text or "").strip() or calls or was_cut:
        message = {"role": "assistant", "content": text} | ({"tool_calls": calls} if calls else {})
        return Reply(message, usage, was_cut)
    if filtered:
        return Fault("filtered", "withheld by the host's filter", usage=usage)
    return Fault("empty", "an empty answer", usage=usage)


def tool_call(call_id: object, name: object, arguments: str) -> Json:
    function = {"name": str(name), "arguments": arguments}
    return {"id": str(call_id), "type": "function", "function": function}


def reports(counts: object, *names: str) -> TypeGuard[Json]:
    """Whether a reply's usage has any of these counts. Half a usage settles no reservation."""
    return isinstance(counts, dict) and any(counts.get(name) is not None for name in names)


def tokens(counts: object, *path: str) -> int:
    """The count at this path, or 0: hosts leave out or null any level of their usage."""
    for key in path:
        counts = counts.get(key) if isinstance(counts, dict) else None
    return max(0, int(counts)) if isinstance(counts, int | float) else 0
