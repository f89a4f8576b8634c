"""What an envelope finds in an entry of a log."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec

from switchgate.schemas.base import Json
from switchgate.schemas.corpus import LoggedUsage
from switchgate.tasks.ingest.values import as_usage, first, ungrouped


class LoggedCall(msgspec.Struct, kw_only=True):
    """One model call. Values are as they were logged, and of any type."""

    # The request, then any other copies or pieces of it. The most complete is taken.
    requests: list[Any] = []
    # Copies of the reply. The first usable one is taken.
    replies: list[Any] = []
    # Whether the first request and reply are the very bodies that were sent and received.
    as_sent: bool = False
    # Whether the entry only has the keys of a call, which other data may have too.
    doubtful: bool = False
    failed: bool = False
    # The URL or the name of the operation, which tells embeddings and the like from answers.
    operation: Any = None
    reasons: list[str] = []
    flags: list[str] = []
    # The entry's keys that seem to hold a part of the request, and that could not be read.
    unread: list[str] = []

    requested_model: Any = None
    served_model: Any = None
    usage: LoggedUsage | None = None
    started: Any = None
    ended: Any = None
    latency_ms: Any = None
    label: Any = None

    call_id: Any = None
    batch_id: Any = None
    conversation_id: Any = None
    platform: str | None = None
    project_id: Any = None
    trace_id: Any = None
    span_id: Any = None
    parent_id: Any = None

    def completed_by(self, other: "LoggedCall") -> "LoggedCall":
        """This call, with the other's copies after its own and its facts where they are missing."""
        for name in self.__struct_fields__:
            own, offered = getattr(self, name), getattr(other, name)
            both_lists = isinstance(own, list) and isinstance(offered, list)
            setattr(self, name, own + offered if both_lists else own or offered)
        return self


class OuterSpan(msgspec.Struct, kw_only=True):
    """A span that is no model call, but may lie around some."""

    trace_id: Any
    span_id: Any
    parent_id: Any
    # What it holds of the requests inside it: a system prompt, tools or a schema. None where the
    # calls inside it have nothing to do with what is around it, as in a tool or another agent.
    request: Json | None
    # The text that it returned, by which a call without a parent's id may know it.
    answer: Any = None


@dataclass(frozen=True)
class Envelope:
    # By keys alone, so that it can also tell the headings of a table.
    recognises: Callable[[Json], bool]
    # None for an entry that is no model call.
    read: Callable[[Json], LoggedCall | None]
    # What a file of such entries is, and what it lacks when none of them is a call.
    without_calls: str
    # The entries inside a page, a trace or an upload; None for anything else.
    unbundle: Callable[[Json], list[Any] | None] = lambda _entry: None
    # For an entry that is no model call.
    outer: Callable[[Json], OuterSpan | None] = lambda _entry: None


def has_any(*keys: str) -> Callable[[Json], bool]:
    return lambda entry: not entry.keys().isdisjoint(keys)


def usage_beside(entry: Json) -> LoggedUsage | None:
    """The counts of a log that somebody wrote by hand, under their usual names."""
    counts = first(entry, "usage", "metrics") or entry
    read = ungrouped(first(counts, "prompt_tokens", "input_tokens"))
    return as_usage(read, None, ungrouped(first(counts, "completion_tokens", "output_tokens")))
