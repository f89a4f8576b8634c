"""The short way to a record gives what the general readers give, or leaves the line to them."""

from copy import deepcopy

import pytest

from switchgate.tasks.ingest.envelopes import plain
from switchgate.tasks.ingest.records.ordinary import ordinary_record
from switchgate.tasks.ingest.records.reader import record_of
from tests.ingest.logs import assistant, call, completion, user

USAGE = {"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 12}
USAGE |= {"prompt_tokens_details": {"cached_tokens": 4}}
LINE = call(
    [{"role": "system", "content": "In metres."}, user("Tide?")],
    request={"temperature": 1, "stop": ["x"], "user": "u1"},
    response=completion(assistant("4 m") | {"refusal": None, "annotations": []}, **USAGE),
    id="c1",
    timestamp="2026-05-31T09:30:00Z",
    latency_ms=812.5,
    trace_id="t1",
    span_id="s1",
    conversation_id="chat-1",
)
LINE["response"] |= {"created": 1780000000}
LINE["response"]["choices"][0]["finish_reason"] = "stop"

VALUES = [
    *(None, True, 0, 7, -1, 2.5, 10**13, [], {}, [{}], {"api_key": "k"}, "", " ", " padded ", "12"),
    *("length", "error", "tool", "text-embedding-3", "1/2/2026", "[Filtered]", "a [redacted] b"),
    *("cut...[truncated]", "ChatCompletion(id='1')", 'Said "__REDACTED__"', '{"a": 1}'),
]
KEYS = [
    *("body", "data", "results", "url", "model", "system", "tools", "name", "refusal", "error"),
    *("tool_calls", "reasoning_content", "response_format", "api_key", "extra_body", "status"),
    *("cache_creation_input_tokens", "cache_write_tokens", "role", "audio", "metadata"),
]


def holders(value, path=()):
    if isinstance(value, dict):
        yield path
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(inner, dict | list):
            yield from holders(inner, (*path, key))


def at(value, path):
    return at(value[path[0]], path[1:]) if path else value


def changed(path):
    for key in {*at(LINE, path), *KEYS}:
        for value in [*VALUES, ...]:
            line = deepcopy(LINE)
            at(line, path)[key] = value
            if value is ...:
                del at(line, path)[key]
            yield line


def test_the_commonest_line_takes_the_short_way():
    assert ordinary_record(LINE) == record_of(plain.ENVELOPE.read(LINE)) is not None


@pytest.mark.parametrize("path", [*holders(LINE)], ids=str)
def test_any_one_change_is_read_alike_or_left_to_the_general_readers(path):
    for line in changed(path):
        if short := ordinary_record(line):
            assert short == record_of(plain.ENVELOPE.read(line)), line
