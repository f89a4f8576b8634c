"""Gives each tool call an id, and puts its result right after it, as Chat Completions requires."""

from collections import defaultdict, deque
from dataclasses import dataclass
from itertools import count

from switchgate.schemas.base import Json
from switchgate.schemas.corpus import LoggedRequest

# OpenAI refuses a longer one.
MAX_ID_LENGTH = 40

# What a result can name its call by: the call's id and the tool's name. Either may be missing.
Handle = tuple[str | None, str | None]


@dataclass
class _OpenCall:
    id: str
    # The calling message, and the results that follow it.
    turn: list[Json]
    answered: bool = False


def pair_calls(messages: list[Json], request: LoggedRequest) -> list[Json]:
    """A result that matches no call stays where it is, for the rules to find."""
    turns: list[list[Json]] = []
    waiting: defaultdict[Handle, deque[_OpenCall]] = defaultdict(deque)
    fresh_ids = (f"call_{number:04}" for number in count(1))
    for message in messages:
        if message["role"] == "tool" and (answered := _take(waiting, message, request)):
            answered.turn.append(message | {"tool_call_id": answered.id})
            continue
        turns.append([message])
        for call in message.get("tool_calls", []):
            # A result that names nothing is paired by position only with a call without an id.
            handles = (None, call[call["type"]]["name"]), (call["id"], None)
            if not call["id"] or len(call["id"]) > MAX_ID_LENGTH:
                call["id"] = next(fresh_ids)
            opened = _OpenCall(call["id"], turns[-1])
            for handle in handles:
                waiting[handle].append(opened)
    return [message for turn in turns for message in turn]


def _take(
    waiting: defaultdict[Handle, deque[_OpenCall]], result: Json, request: LoggedRequest
) -> _OpenCall | None:
    call_id, name = result.get("tool_call_id"), result.pop("name", None)
    queue = waiting[(call_id, None) if call_id else (None, name)]
    while queue:
        if not (call := queue.popleft()).answered:
            call.answered = True
            if not call_id:
                request.flags.add("paired_by_position")
            return call
    return None
