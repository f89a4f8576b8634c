"""A record as a row of the corpus."""

from functools import lru_cache
from operator import attrgetter, itemgetter

import msgspec

from switchgate.schemas.base import Json, digest
from switchgate.schemas.corpus import (
    ANSWER_CUT,
    NO_SYSTEM_PROMPT,
    PART,
    PROBABLY_INCOMPLETE,
    LoggedRequest,
    LoggedUsage,
    Record,
    Row,
    new_row,
)
from switchgate.schemas.prompt import (
    BYTES_PER_TOKEN,
    SYSTEM_ROLES,
    Prompt,
    answer_bytes,
    calls_of,
    last_user_text,
    split_system,
    system_text,
)
from switchgate.tasks.ingest.duplicates import content_of
from switchgate.tasks.ingest.exclusions import is_transcript, reasons_for
from switchgate.tasks.ingest.records.ordinary import OrdinaryCall, Turn
from switchgate.tasks.ingest.records.settings import SCHEMA_MISSING, SETTINGS
from switchgate.tasks.ingest.values import as_name, as_text, dicts, short_hash, without

# A record is probably incomplete when its logged input tokens pass those of its text by both.
INCOMPLETE_RATIO, INCOMPLETE_TOKENS = 3, 1000

# The columns that hold a record's field of the same name as it is.
_COPIED = [name for name in PART.names if name in {*Record.__struct_fields__} - {"flags", "output"}]
_copied_from = attrgetter(*_COPIED)
_SYSTEM_ROLES, _role_of = frozenset(SYSTEM_ROLES), itemgetter("role")


def row_of(record: Record, *, keep_output: bool = True, truth_field: str | None = None) -> Row:
    row, request = new_row(), record.request
    for name, value in zip(_COPIED, _copied_from(record), strict=True):
        setattr(row, name, value)
    if reasons := reasons_for(request) + record.outside_reasons:
        row.reason, row.reasons = reasons[0], ",".join(reasons)
    else:
        row.prompt = _prompt(request, truth_field)
    system, turns = split_system(request.messages)
    _set_question(row, system_text(system), last_user_text(turns))
    _set_answer(row, record.output, record.usage, keep_output)
    row.system_separate = _SYSTEM_ROLES.isdisjoint(map(_role_of, turns))
    row.tools_defined = _tools_defined(record)
    row.flags = ",".join(sorted(_flags(record, row.prompt, row.tools_defined))) or None
    return row


def ordinary_row(call: OrdinaryCall, keep_output: bool, truth_field: str | None) -> Row | None:
    """The same row with no record in between, but for its key and the place where it was read.

    None for a call that a rule may exclude, that may be incomplete, or that other spans may wrap.
    """
    row, line, turns = new_row(), call.line, call.line.request.messages
    if line.span_id or not _is_a_question(turns):
        return None
    settings = _without_truth(call.settings, truth_field)
    row.prompt = msgspec.json.encode(Prompt(call.messages, [], settings))
    if call.usage and _exceeds_text(call.usage.input or 0, row.prompt):
        return None
    output = {"role": "assistant", "content": call.answer}
    system_prompt = turns[0].content if turns[0].role in _SYSTEM_ROLES else None
    _set_question(row, system_prompt or None, turns[-1].content)
    _set_answer(row, output, call.usage, keep_output)
    row.format, row.system_separate, row.flags = "plain", True, ANSWER_CUT if call.is_cut else None
    row.timestamp, row.latency_ms = call.timestamp, line.latency_ms and int(line.latency_ms)
    row.requested_model, row.served_model = call.model, as_name(line.response.model)
    row.call_id, row.trace_id = as_name(line.id), as_name(line.trace_id)
    row.conversation_id = line.conversation_id and as_name(line.conversation_id)
    ids, asked = (row.call_id, None, row.trace_id), (call.messages, (), call.settings, call.model)
    row.fingerprint = short_hash(content_of(ids, call.timestamp, asked, output))
    return row


def _is_a_question(turns: list[Turn]) -> bool:
    """It ends in a user's words, and has a system message at its start or nowhere."""
    if not turns or turns[-1].role != "user" or not (asked := turns[-1].content) or asked.isspace():
        return False
    if len(turns) == 1:
        return not is_transcript(asked)
    return len(turns) == 2 or _SYSTEM_ROLES.isdisjoint([turn.role for turn in turns[1:]])


def _set_question(row: Row, system_prompt: str | None, last_user: str | None) -> None:
    row.system_prompt, row.last_user = system_prompt, last_user
    row.system_prompt_id = system_prompt_id(system_prompt) if system_prompt else NO_SYSTEM_PROMPT


def _set_answer(row: Row, output: Json | None, usage: LoggedUsage | None, keep: bool) -> None:
    row.has_output = output is not None
    if output:
        row.output_bytes = answer_bytes(output)
        row.output = msgspec.json.encode(output) if keep else None
    if usage:
        row.input_tokens, row.output_tokens = usage.input, usage.output
        row.cached_tokens, row.cache_written_tokens = usage.cached, usage.cache_written


def _prompt(request: LoggedRequest, truth_field: str | None) -> bytes:
    left_out, settings = sorted(request.left_out), _without_truth(request.settings, truth_field)
    return msgspec.json.encode(
        Prompt(request.messages, request.tools, settings, left_out, request.thinking)
    )


def _without_truth(settings: Json, truth_field: str | None) -> Json:
    """A replay sends every logged field, and one such as metadata may hold the known answer."""
    if not truth_field:
        return settings
    holders = {name for name in settings if f".{name}." in f".{truth_field}."} - SETTINGS.keys()
    return without(settings, *holders)


@lru_cache(maxsize=64)
def system_prompt_id(text: str) -> str:
    return digest(text)[:12]


def _tools_defined(record: Record) -> bool | None:
    request = record.request
    called: set[str] = set()
    for message in (*request.messages, record.output or {}):
        if "tool_calls" in message or "function_call" in message:
            called.update(call["name"] for call in calls_of(message))
    if not called:
        return None
    offered = [tool.get("function") or tool.get("custom") for tool in request.tools]
    definitions = dicts(offered) + dicts(request.settings.get("functions"))
    return called <= {as_text(definition.get("name")) for definition in definitions}


def _flags(record: Record, prompt: bytes | None, tools_defined: bool | None) -> set[str]:
    request = record.request
    flags = record.flags | request.flags
    if tools_defined is False:
        flags.add("tool_schema_missing")
    if "reasoning" in request.left_out:
        flags.add("vendor_reasoning")
    if prompt and record.usage and _exceeds_text(record.usage.input or 0, prompt):
        flags.add(PROBABLY_INCOMPLETE)
    if "response_format" in request.settings:
        flags.discard(SCHEMA_MISSING)
    if request.messages and request.messages[-1]["role"] == "assistant":
        flags.add("ends_on_assistant")
    return flags


def _exceeds_text(input_tokens: int, prompt: bytes) -> bool:
    read = len(prompt) / BYTES_PER_TOKEN
    return input_tokens > INCOMPLETE_RATIO * read and input_tokens > read + INCOMPLETE_TOKENS
