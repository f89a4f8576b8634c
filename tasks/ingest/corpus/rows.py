"""A record as a row of the corpus."""

from functools import lru_cache
from operator import itemgetter

import msgspec

from switchgate.schemas.base import Json, digest
from switchgate.schemas.corpus import (
    NO_SYSTEM_PROMPT,
    PROBABLY_INCOMPLETE,
    LoggedRequest,
    LoggedUsage,
    Record,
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
from switchgate.tasks.ingest.exclusions import reasons_for
from switchgate.tasks.ingest.records.settings import SCHEMA_MISSING, SETTINGS
from switchgate.tasks.ingest.values import as_text, dicts, without

# A record is probably incomplete when its logged input tokens pass those of its text by both.
INCOMPLETE_RATIO, INCOMPLETE_TOKENS = 3, 1000

_NO_USAGE = LoggedUsage()
_SYSTEM_ROLES, _role_of = frozenset(SYSTEM_ROLES), itemgetter("role")


def row_of(record: Record, *, keep_output: bool = True, truth_field: str | None = None) -> Json:
    request, usage = record.request, record.usage or _NO_USAGE
    reasons = reasons_for(request) + record.outside_reasons
    prompt = None if reasons else _prompt(request, truth_field)
    system, turns = split_system(request.messages)
    system_prompt = system_text(system)
    tools_defined = _tools_defined(record)
    flags = _flags(record, prompt, tools_defined)
    return {
        "key": record.key,
        "fingerprint": record.fingerprint,
        "source": record.source,
        "line": record.line,
        "source_id": record.source_id,
        "format": record.format,
        "timestamp": record.timestamp,
        "reason": reasons[0] if reasons else None,
        "reasons": ",".join(reasons) if reasons else None,
        "flags": ",".join(sorted(flags)) if flags else None,
        "call_id": record.call_id,
        "batch_id": record.batch_id,
        "platform": record.platform,
        "project_id": record.project_id,
        "trace_id": record.trace_id,
        "span_id": record.span_id,
        "parent_id": record.parent_id,
        "conversation_id": record.conversation_id,
        "requested_model": record.requested_model,
        "served_model": record.served_model,
        "label": record.label,
        "system_prompt_id": system_prompt_id(system_prompt) if system_prompt else NO_SYSTEM_PROMPT,
        "system_separate": _SYSTEM_ROLES.isdisjoint(map(_role_of, turns)),
        "tools_defined": tools_defined,
        "has_output": record.output is not None,
        "output_bytes": answer_bytes(record.output) if record.output else None,
        "input_tokens": usage.input,
        "cached_tokens": usage.cached,
        "cache_written_tokens": usage.cache_written,
        "output_tokens": usage.output,
        "latency_ms": record.latency_ms,
        "user": record.user,
        "system_prompt": system_prompt,
        "last_user": last_user_text(turns),
        "prompt": prompt,
        "output": msgspec.json.encode(record.output) if record.output and keep_output else None,
        "truth": record.truth,
    }


def _prompt(request: LoggedRequest, truth_field: str | None) -> bytes:
    left_out, settings = sorted(request.left_out) if request.left_out else [], request.settings
    if truth_field:
        # A replay sends every logged field, and one such as metadata may hold the known answer.
        holders = {name for name in settings if f".{name}." in f".{truth_field}."} - SETTINGS.keys()
        settings = without(settings, *holders)
    return msgspec.json.encode(
        Prompt(request.messages, request.tools, settings, left_out, request.thinking)
    )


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
