"""A record on its way from a log to the corpus: one model call, in Chat Completions shapes."""

from datetime import datetime

import msgspec

from switchgate.schemas.base import Json


class Usage(msgspec.Struct, frozen=True):
    """Token counts. Input includes cached tokens, and output includes reasoning."""

    input: int | None = None
    cached: int | None = None
    output: int | None = None


class Request(msgspec.Struct):
    messages: list[Json] = []
    tools: list[Json] = []
    settings: Json = {}
    model: str | None = None
    # The names of settings and blocks that have no Chat Completions form.
    left_out: set[str] = set()
    # Reasons for exclusion that showed while reading, and that the messages no longer show.
    reasons: set[str] = set()
    flags: set[str] = set()


class Record(msgspec.Struct, kw_only=True):
    request: Request
    # The logged assistant message, if it is usable.
    output: Json | None = None
    requested_model: str | None = None
    served_model: str | None = None
    usage: Usage | None = None
    timestamp: datetime | None = None
    latency_ms: float | None = None
    label: str | None = None
    flags: set[str] = set()

    # The log's own ids.
    call_id: str | None = None
    batch_id: str | None = None
    conversation_id: str | None = None
    platform: str | None = None
    project_id: str | None = None
    trace_id: str | None = None
    span_id: str | None = None
    parent_id: str | None = None

    # Where it was read.
    format: str = ""
    source: str = ""
    source_id: str = ""
    line: int = 0

    # Both stand for the call as its own line has it, before any merging or transform.
    fingerprint: str = ""
    key: str = ""
    size: int = 0

    # False when the Monitor's `where` does not match its line.
    wanted: bool = True
    # The extensions' rules that exclude it.
    outside_reasons: list[str] = []
    # True once another record stands for the same call.
    merged: bool = False
