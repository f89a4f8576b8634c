"""The short ways to a record and a row give what the general readers give, or leave the line."""

from collections import Counter
from copy import deepcopy

import pytest

from switchgate.schemas.monitor_file import load_monitor
from switchgate.store.corpus import open_corpus
from switchgate.store.home import Home
from switchgate.tasks.ingest.corpus.rows import ordinary_row, row_of
from switchgate.tasks.ingest.corpus.selection import Selection
from switchgate.tasks.ingest.corpus.state import load_sources
from switchgate.tasks.ingest.corpus.update import ingest_traffic
from switchgate.tasks.ingest.duplicates import identify
from switchgate.tasks.ingest.envelopes import plain
from switchgate.tasks.ingest.records.ordinary import ordinary_call, ordinary_record
from switchgate.tasks.ingest.records.reader import record_of
from tests.ingest.logs import assistant, call, completion, user, write, write_monitor

USAGE = {"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 12}
USAGE |= {"prompt_tokens_details": {"cached_tokens": 4}}
LINE = call(
    [{"role": "system", "content": "In metres."}, user("Tide?")],
    request={"temperature": 1, "stop": ["x"], "user": "u1", "store": True},
    response=completion(assistant("4 m") | {"refusal": None, "annotations": []}, **USAGE),
    id="c1",
    timestamp="2026-05-31T09:30:00Z",
    latency_ms=812.5,
    trace_id="t1",
    conversation_id="chat-1",
)
LINE["response"] |= {"created": 1780000000}
LINE["response"]["choices"][0]["finish_reason"] = "stop"

VALUES = [
    *(None, True, 0, 7, -1, 2.5, 10**13, [], {}, [{}], {"api_key": "k"}, "", " ", " padded ", "12"),
    *("length", "error", "tool", "text-embedding-3", "1/2/2026", "[Filtered]", "a [redacted] b"),
    *("system", "assistant", "User: Tide?\nAssistant:", 5000),
    *("cut...[truncated]", "ChatCompletion(id='1')", 'Said "__REDACTED__"', '{"a": 1}'),
]
KEYS = [
    *("body", "data", "results", "url", "model", "system", "tools", "name", "refusal", "error"),
    *("tool_calls", "reasoning_content", "response_format", "api_key", "extra_body", "status"),
    *("cache_creation_input_tokens", "cache_write_tokens", "role", "audio", "metadata", "span_id"),
]


def holders(value, path=()):
    if isinstance(value, dict):
        yield path
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(inner, dict | list):
            yield from holders(inner, (*path, key))


def at(value, path):
    return at(value[path[0]], path[1:]) if path else value


def changed(line, path):
    for key in {*at(line, path), *KEYS}:
        for value in [*VALUES, ...]:
            copy = deepcopy(line)
            at(copy, path)[key] = value
            if value is ...:
                del at(copy, path)[key]
            yield copy


def asking(*turns):
    return LINE | {"request": LINE["request"] | {"messages": list(turns)}}


def general_row(record):
    identify(record, "", Counter())
    row = row_of(record, truth_field="request.store")
    row.format, row.key, row.source, row.source_id, row.line = "plain", None, None, None, None
    return row


def short_row(line):
    return ordinary_row(ordinary_call(line), True, "request.store")


def test_the_commonest_line_takes_the_short_ways():
    record = record_of(plain.ENVELOPE.read(LINE))
    assert ordinary_record(LINE) == record is not None
    assert short_row(LINE) == general_row(record)


CASES = {str(path): (LINE, path) for path in holders(LINE)} | {
    "a lone question": (asking(user("Tide?")), ("request", "messages", 0)),
    "a chat": (asking(user("Hi"), assistant("Hi"), user("Tide?")), ("request", "messages", 1)),
}


@pytest.mark.parametrize("case", CASES)
def test_any_one_change_is_read_alike_or_left_to_the_general_readers(case):
    for line in changed(*CASES[case]):
        if short := ordinary_record(line):
            record = record_of(plain.ENVELOPE.read(line))
            assert short == record, line
            assert short_row(line) in (None, general_row(record)), line


def test_a_mixed_log_is_stored_alike_and_in_the_same_order_either_way(monkeypatch):
    tools = {"tools": [{"type": "function", "function": {"name": "tide"}}]}
    kinds = [LINE, call(), call(request=tools), call(keep=False), call(id="c2"), {"other": 1}]
    lines = [{"keep": True, "topic": "tides"} | line for line in kinds]
    write("logs/a.jsonl", [*lines, *lines, call(keep=True, span_id="s1"), *lines])
    write_monitor('where = { keep = true }\ncategory_field = "topic"\ntruth_field = "topic"')

    def stored(home):
        ingest_traffic(home, load_monitor("monitor.toml"))
        tallies = [source.tally for source in load_sources(home, "bot")]
        return open_corpus(home, "bot").scan().collect().to_dicts(), tallies

    short = stored(Home(home="short"))
    monkeypatch.setattr(Selection, "needs_records", True)

    assert short == stored(Home(home="general")) and len(short[0]) == 9
