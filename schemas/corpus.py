"""A record of the corpus: one model call, in Chat Completions shapes.

It is a `Record` on its way from a log, and then a row of a part, which is one Parquet file.
"""

from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeAlias

import msgspec
import pyarrow as pa

from switchgate.schemas.base import Json


class LoggedUsage(msgspec.Struct, frozen=True):
    """Token counts. Input includes cached tokens, and output includes reasoning."""

    input: int | None = None
    cached: int | None = None
    output: int | None = None
    cache_written: int | None = None


class LoggedRequest(msgspec.Struct):
    messages: list[Json] = []
    tools: list[Json] = []
    settings: Json = {}
    model: str | None = None
    # The names of settings and blocks that have no Chat Completions form.
    left_out: set[str] = set()
    # The values of those that set how much the model thinks.
    thinking: Json = {}
    # Reasons for exclusion that showed while reading, and that the messages no longer show.
    reasons: set[str] = set()
    flags: set[str] = set()


class Record(msgspec.Struct, kw_only=True):
    request: LoggedRequest
    # The logged assistant message, if it is usable.
    output: Json | None = None
    requested_model: str | None = None
    served_model: str | None = None
    usage: LoggedUsage | None = None
    timestamp: datetime | None = None
    # As the log spells it.
    logged_time: Any = None
    latency_ms: float | None = None
    label: str | None = None
    # The right answer, where the Monitor has a truth_field: text as it is, anything else as JSON.
    truth: str | None = None
    flags: set[str] = set()

    # The log's own ids.
    call_id: str | None = None
    batch_id: str | None = None
    conversation_id: str | None = None
    # The hash that stands for the id of its user.
    user: str | None = None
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
    # True when a span around it holds a part of its request.
    in_outer_span: bool = False


CLASSIFIER_VERSION = 2
# Rises when logs come to be read better. Unlike an older classifier, an older reader blocks no Run.
READER_REVISION = 2
# The flag of a record whose logged input tokens far exceed its text.
PROBABLY_INCOMPLETE = "silent_loss"
# A fingerprint's mark is this many of its first hex digits, read as a number.
MARK_DIGITS = 16
# The flag of a record whose answer ended at its output cap.
ANSWER_CUT = "answer_cut"
NO_SYSTEM_PROMPT = "none"
# The one id of all the system prompts that match a Monitor's system_prompt_pattern.
TEMPLATE = "pattern"

# Readiness, sampling and Great Expectations scan these, and they hold no message text.
_NARROW: list["pa.Field[Any]"] = [
    # Unique in a corpus.
    pa.field("key", pa.string()),
    # Stands for the call's content wherever its file lies, and so orders the sampling frame.
    pa.field("fingerprint", pa.string()),
    pa.field("source", pa.string()),
    pa.field("line", pa.int64()),
    # Stays the same when the file is renamed, as `source` does not.
    pa.field("source_id", pa.string()),
    # The envelope that it was read from.
    pa.field("format", pa.string()),
    pa.field("timestamp", pa.timestamp("us", tz="UTC")),
    # The first reason for exclusion; null for a replayable record.
    pa.field("reason", pa.string()),
    # Every reason, and the remarks that exclude nothing, each joined by commas; null for none.
    pa.field("reasons", pa.string()),
    pa.field("flags", pa.string()),
    # The log's own id of the call, and the custom_id of a line of a batch.
    pa.field("call_id", pa.string()),
    pa.field("batch_id", pa.string()),
    # Where an outcome can be written back. A record has trace identity when it has a trace_id.
    pa.field("platform", pa.string()),
    pa.field("project_id", pa.string()),
    pa.field("trace_id", pa.string()),
    pa.field("span_id", pa.string()),
    # The span around the call and its merged copies.
    pa.field("parent_id", pa.string()),
    pa.field("conversation_id", pa.string()),
    pa.field("requested_model", pa.string()),
    pa.field("served_model", pa.string()),
    # The log's own category label.
    pa.field("label", pa.string()),
    # A short hash of the leading system messages, or NO_SYSTEM_PROMPT.
    pa.field("system_prompt_id", pa.string()),
    # False when a system message also stands among the turns.
    pa.field("system_separate", pa.bool_()),
    # Whether every tool called is defined; null when none is called.
    pa.field("tools_defined", pa.bool_()),
    # Whether the log held a usable answer, even where zero retention kept it out.
    pa.field("has_output", pa.bool_()),
    pa.field("output_bytes", pa.int64()),
    # Input includes cached tokens, and output includes reasoning.
    pa.field("input_tokens", pa.int64()),
    pa.field("cached_tokens", pa.int64()),
    pa.field("output_tokens", pa.int64()),
    pa.field("latency_ms", pa.float64()),
    # Part of the input. The parts that release 0.1.0 wrote lack this column and the next.
    pa.field("cache_written_tokens", pa.int64()),
    # The field that named its user, and a hash of the id.
    pa.field("user", pa.string()),
]
NARROW = pa.schema(_NARROW)

TEXT = pa.schema(
    [
        pa.field("system_prompt", pa.string()),
        pa.field("last_user", pa.string()),
        # JSON of a Prompt; null for an excluded record.
        pa.field("prompt", pa.string()),
        # JSON of the logged assistant message; null when it is unusable, or under zero retention.
        pa.field("output", pa.string()),
        # The known answer, or null. The parts that release 0.1.0 wrote lack this column.
        pa.field("truth", pa.string()),
    ]
)

# The columns that expectations are counted over.
ALWAYS_SET = ("key", "fingerprint", "source", "line", "system_prompt_id", "has_output")
COUNTS = ("output_bytes", "input_tokens", "cached_tokens", "output_tokens", "latency_ms")
CHECKED = [*ALWAYS_SET, *COUNTS, "reason", "timestamp"]

PART = pa.unify_schemas([NARROW, TEXT])
# A row of a part, which starts with every column null. Setting them is quicker than passing them.
Row: TypeAlias = Any
new_row: Callable[[], Row] = msgspec.defstruct(
    "Row", [(name, Any, None) for name in PART.names], gc=False
)

# A derived file beside each part, with its rows in the same order.
ASSIGNMENTS = pa.schema([pa.field("category", pa.string())])
