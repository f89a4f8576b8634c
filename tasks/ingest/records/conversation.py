"""Turns and tools in any mix of dialects, written as Chat Completions messages and tools.

Each tool call gets an id and has its result right after it, as Chat Completions requires.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, groupby
from typing import Any

from switchgate.schemas.base import Json
from switchgate.schemas.corpus import LoggedRequest
from switchgate.tasks.ingest.dialects import read_as
from switchgate.tasks.ingest.dialects.base import (
    Block,
    Blocked,
    LeftOut,
    LoggedTurn,
    ToolCall,
    ToolOffer,
    ToolResult,
    blocks_of,
)
from switchgate.tasks.ingest.exclusions import fault_of_text, is_printed
from switchgate.tasks.ingest.values import as_list, as_name, as_text, decoded, is_cut

ROLES = {"human": "user", "ai": "assistant", "gpt": "assistant", "model": "assistant"}
_VALID_NAME = re.compile(r"[\w-]{1,64}", re.ASCII)

# OpenAI refuses a longer one.
MAX_ID_LENGTH = 40

# What a result can name its call by: the call's id and the tool's name. Either may be missing.
Handle = tuple[str | None, str | None]


def read_messages(logged: list[Any], request: LoggedRequest) -> list[Json]:
    """The messages. What they cannot hold is noted on the request."""
    messages: list[Json] = []
    for item in logged:
        for message in _messages_of(read_turn(item), request):
            if messages and _continues(messages[-1], message):
                _extend(messages[-1], message)
            else:
                messages.append(message)
    return messages


def has_emptied_turn(turns: list[LoggedTurn], *, as_sent: bool) -> bool:
    """Whether a turn has no parts, or a tracer left one of the speakers with no text.

    An empty text may well have been sent as a system prompt, or beside an answer's calls.
    """
    for role, run in groupby(turns, _role):
        said = [turn.blocks for turn in run]
        if role == "assistant":
            said = [[block for blocks in said for block in blocks]]
        needs_text = role in ("user", "assistant") and not as_sent
        if role != "tool" and not all(map(any, said) if needs_text else said):
            return True
    return False


def _role(turn: LoggedTurn) -> str:
    role = as_text(turn.role).strip().lower()
    return ROLES.get(role, role)


def read_tools(logged: Any, request: LoggedRequest) -> None:
    for each in map(decoded, blocks_of(decoded(logged))):
        if is_cut(each):
            request.reasons.add("truncated")
        for tool in as_list(isinstance(each, dict) and read_as("tool", each)):
            if isinstance(tool, Blocked):
                request.reasons.add(tool.reason)
            else:
                request.tools.append(tool)


def read_turn(item: Any) -> LoggedTurn:
    match decoded(item):
        case LoggedTurn() as turn:
            return turn
        case dict(message):
            return read_as("message", message) or LoggedTurn(
                None, blocks_of(message.get("content", ""))
            )
        case [str(role), content]:
            return LoggedTurn(role, blocks_of(content))
        case other:
            return LoggedTurn(
                "assistant", [Blocked(fault_of_text(as_text(other)) or "unstructured")]
            )


def _messages_of(turn: LoggedTurn, request: LoggedRequest) -> Iterator[Json]:
    """One turn may hold results, which each become a message, beside its own text and calls."""
    blocks = _blocks(turn.blocks, request)
    for result in blocks:
        if isinstance(result, ToolResult):
            yield _result(result, request)
    texts = [block for block in blocks if isinstance(block, str) and block]
    calls = [_call(block) for block in blocks if isinstance(block, ToolCall)]
    role = _role(turn)
    # A tool's result is often a print, and was then sent as one.
    if role != "tool" and any(map(is_printed, texts)):
        request.reasons.add("flattened")
    only_results = any(isinstance(block, ToolResult) for block in blocks)
    if texts or calls or (role not in ("system", "assistant") and not only_results):
        message = {"role": role, "content": _content(texts) or (None if calls else "")}
        if isinstance(turn.name, str) and _VALID_NAME.fullmatch(turn.name):
            message["name"] = turn.name
        if role == "assistant" and turn.phase in ("commentary", "final_answer"):
            message["phase"] = turn.phase
        yield message | {"tool_calls": calls} if calls else message


def _blocks(logged: list[Any], request: LoggedRequest) -> list[Block]:
    blocks = [block for item in logged for block in _known_block(item)]
    for block in blocks:
        match block:
            case Blocked(reason):
                request.reasons.add(reason)
            case LeftOut(name):
                request.left_out.add(name)
            case ToolOffer(tools):
                request.flags.add("tools_in_messages")
                read_tools(tools, request)
    return blocks


def _read_block(item: Any) -> list[Block] | None:
    if isinstance(item, Block):
        return [item]
    return read_as("block", item) if isinstance(item, dict) else None


def _known_block(item: Any) -> list[Block]:
    if (blocks := _read_block(item)) is not None:
        return blocks
    return [as_text(item) if isinstance(item, int | float) else Blocked("unstructured")]


def _content(texts: list[str]) -> Any:
    return [{"type": "text", "text": text} for text in texts] if len(texts) > 1 else "".join(texts)


def _call(call: ToolCall) -> Json:
    kind, given = ("custom", "input") if call.custom else ("function", "arguments")
    arguments = as_text(call.arguments) or ("" if call.custom else "{}")
    return {
        "id": as_name(call.id),
        "type": kind,
        kind: {"name": as_text(call.name), given: arguments},
    }


def _result(result: ToolResult, request: LoggedRequest) -> Json:
    """A tool may return any JSON. Only a list that is all blocks is read as blocks."""
    items = as_list(result.content)
    if items and all(isinstance(item, dict | Blocked) and _is_content(item) for item in items):
        content = _content([text for text in _blocks(items, request) if isinstance(text, str)])
    else:
        content = as_text(result.content)
    call, name = as_name(result.id), as_name(result.name)
    return {"role": "tool", "tool_call_id": call, "name": name, "content": content}


def _is_content(item: Any) -> bool:
    """A search hit such as {"text": ..., "score": ...} is data, though it has a block's key."""
    is_data = isinstance(item, dict) and "type" not in item and len(item) > 1
    return not is_data and _read_block(item) is not None


def _continues(before: Json, message: Json) -> bool:
    """Several dialects log one answer's text and parallel calls as messages of their own."""
    both_answer = before["role"] == message["role"] == "assistant"
    return both_answer and ("tool_calls" in before or "tool_calls" in message)


def _extend(before: Json, message: Json) -> None:
    before.setdefault("tool_calls", []).extend(message.get("tool_calls", []))
    if said := message["content"]:
        pieces = [*blocks_of(before["content"]), *blocks_of(said)]
        before["content"] = _content([p if isinstance(p, str) else p["text"] for p in pieces])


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
