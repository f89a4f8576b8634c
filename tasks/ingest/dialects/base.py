"""The pieces into which every dialect is read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from switchgate.schemas.base import Json
from switchgate.schemas.corpus import LoggedUsage


@dataclass(frozen=True)
class Blocked:
    """Something that cannot be sent again, with the reason that excludes its record."""

    reason: str


@dataclass(frozen=True)
class LeftOut:
    """Something that has no Chat Completions form, and that a replay can do without."""

    name: str


@dataclass(frozen=True)
class ToolCall:
    id: Any
    name: Any
    arguments: Any
    # A custom tool takes free text instead of JSON arguments.
    custom: bool = False


@dataclass(frozen=True)
class ToolResult:
    id: Any
    name: Any
    # Text, a list of blocks in any dialect, or any other value.
    content: Any


@dataclass(frozen=True)
class ToolOffer:
    """Tool definitions that stand among the messages."""

    tools: list[Any]


Block = str | Blocked | LeftOut | ToolCall | ToolResult | ToolOffer

MEDIA = Blocked("media")
BUILTIN_TOOL = Blocked("builtin_tool")
SERVER_STATE = Blocked("server_state")
TRUNCATED = Blocked("truncated")
REASONING = LeftOut("reasoning")


@dataclass(frozen=True)
class LoggedTurn:
    role: Any
    # Each is a Block, or a logged block in any dialect.
    blocks: list[Any]
    name: Any = None
    # The Responses API's mark on an assistant's text: commentary, or the final answer.
    phase: Any = None


@dataclass(slots=True)
class LoggedReply:
    # A Turn or a logged message in any dialect; None when the call failed or its log is cut.
    message: Any = None
    model: Any = None
    usage: LoggedUsage | None = None
    created: Any = None
    latency_ms: Any = None
    # Fields of the request that the reply repeats.
    echo: Json = field(default_factory=dict)
    rules_out_chat: bool = False


def _unknown(*_logged: object) -> None:
    return None


@dataclass(frozen=True)
class Dialect:
    """Readers for the shapes of one API. Each returns None for a shape that is not its own.

    Frameworks mix dialects inside one request, so each piece is recognised by itself.
    """

    # From a request field's snake_case name and its value, to the fields that it stands for.
    # Those are read in turn, down to messages, system, tools, model and Chat Completions settings.
    field: Callable[[str, Any], Json | Blocked | LeftOut | None] = _unknown
    message: Callable[[Json], LoggedTurn | None] = _unknown
    block: Callable[[Json], list[Block] | None] = _unknown
    tool: Callable[[Json], list[Json | Blocked] | None] = _unknown
    reply: Callable[[Json], LoggedReply | None] = _unknown
    stream: Callable[[list[Json]], LoggedReply | None] = _unknown


def blocks_of(content: Any) -> list[Any]:
    if isinstance(content, list):
        return content
    return [] if content is None else [content]


def named_tool(name: object) -> Json:
    """The tool_choice that forces this function."""
    return {"type": "function", "function": {"name": name}}


def schema_format(schema: object, **details: object) -> Json:
    """The response_format that asks for this JSON Schema."""
    return {"type": "json_schema", "json_schema": {"name": "response", "schema": schema} | details}
