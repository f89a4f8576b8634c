import json
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from switchgate.tasks.ingest.exclusions import MARKERS
from tests.ingest.logs import (
    TIDE,
    assistant,
    call,
    calling,
    calls,
    completion,
    jsonl,
    read,
    readiness_of,
    records_of,
    result,
    user,
    write,
)
from tests.ingest.writers import ENVELOPES

IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
HI = user("Hi")
OLD_CALL = assistant(None) | {"function_call": {"name": "tide", "arguments": "{}"}}


@pytest.mark.parametrize(
    ("body", "reasons"),
    [
        ({"messages": [user([IMAGE])]}, ["media"]),
        ({"messages": [HI, calling(), result() | {"content": [IMAGE]}]}, ["media"]),
        ({"messages": [user("@@@langfuseMedia:type=image/png|id=1|source=bytes@@@")]}, ["media"]),
        ({"messages": [HI], "modalities": ["text", "audio"]}, ["media_output"]),
        ({"messages": [HI, calling(), HI]}, ["unresolved_tool_call"]),
        ({"messages": [HI, calling(), result(), calling()]}, ["unresolved_tool_call"]),
        ({"messages": [HI, OLD_CALL]}, ["unresolved_tool_call"]),
        ({"messages": [HI, result()]}, ["orphan_tool_result"]),
        ({"messages": [HI, result(), calling()]}, ["unresolved_tool_call", "orphan_tool_result"]),
        ({"input": "And then?", "previous_response_id": "resp_1"}, ["server_state"]),
        ({"input": [{"id": "msg_1"}, HI]}, ["server_state"]),
        ({"contents": "Hi", "cachedContent": "cachedContents/1"}, ["server_state"]),
        ({"messages": [HI], "web_search_options": {}}, ["builtin_tool"]),
        ({"contents": "Hi", "tools": [{"googleSearch": {}}]}, ["builtin_tool"]),
        ({"messages": ["role='user' content='Hi'"]}, ["flattened"]),
        (
            {"messages": [user("System: Be kind\nUser: Hi\nAssistant: Yes?\nUser: Go")]},
            ["flattened"],
        ),
        ({"model": "big", "question": "Hi"}, ["unstructured"]),
        ({"messages": [user("A long ...[truncated]")]}, ["truncated"]),
        ({"messages": [user("@@@langfuseMedia:type=a|source=field_size_limit@@@")]}, ["truncated"]),
        ('{"model": "big", "messages": [{"role": "us', ["truncated"]),
        ({"messages": [user("redacted-by-litellm")]}, ["redacted"]),
        ({"messages": []}, ["no_input"]),
        ({"messages": [{"role": "system", "content": "Be brief."}, user(" ")]}, ["no_input"]),
        ({"messages": [HI, {"role": "tide", "content": "4.1"}, HI]}, ["unknown_role"]),
        ({"messages": [HI, {"role": "tool", "content": "4.1"}, HI]}, ["orphan_tool_result"]),
        ({"messages": [user(" ")]}, ["no_input"]),
        ({"messages": [HI, assistant("Yes?"), user(None)]}, ["no_input"]),
        ({"messages": [{"role": "system", "content": "Be kind"}]}, ["no_user_turn"]),
        ({"messages": [HI, {"role": "tide", "content": "4.1"}]}, ["unknown_role"]),
        ({"messages": [HI, OLD_CALL, {"role": "function", "name": "tide", "content": "4"}]}, []),
        ({"messages": [HI, assistant("It is")]}, []),
        ({"messages": [user("Sum this up:\nUser: Hi\nAssistant: Yes?\nUser: Go")]}, []),
        ({"messages": [user("User: Hi\nAssistant: Yes?\nUser: Go\n\nWho was rude?")]}, []),
        ({"messages": [user("Why does my span say __REDACTED__ here?")]}, []),
    ],
)
def test_reasons(body, reasons):
    [record] = read({"request": body})
    assert (record["reasons"], record["replayable"]) == (reasons, not reasons)


@pytest.mark.parametrize(
    "response",
    [
        None,
        {"error": {"message": "overloaded"}},
        completion(" "),
        completion("It is ...[truncated]"),
        completion("redacted-by-litellm"),
        '{"choices": [{"message": {"content": "It i',
        {"choices": [{"message": assistant("Let me look."), "finish_reason": "tool_calls"}]},
    ],
)
def test_an_unusable_answer_leaves_the_record_replayable(response):
    [record] = read(call(response=response))
    assert (record["replayable"], record["output"]) == (True, None)


@pytest.mark.parametrize("mark", MARKERS)
def test_each_mark_of_a_logger_excludes_its_record(mark):
    [record] = read(call(mark.decode().strip('"')))
    assert record["reasons"] == [MARKERS[mark]]


def test_each_figure_has_its_own_denominator(cli):
    tools = {"tools": [{"type": "function", "function": TIDE}]}
    log = [
        call("a", calling(), request=tools, trace_id="t1"),
        call("b", calling(name="other"), request=tools),
        call("c", response=None),
        call([user([IMAGE]), result()], id="1"),
        call([user([IMAGE]), result()], id="1"),
        {"request": {"model": "text-embedding-3-small", "input": "a"}},
    ]
    found = readiness_of(cli, "check", write("log.jsonl", jsonl(log) + '\n{"request": {"mess'))
    counts = ("records", "replayable", "duplicates", "malformed", "not_model_calls", "lines")
    assert [found[name] for name in counts] == [4, 3, 1, 1, 1, 7]
    assert found["excluded"] == {"media": 1}
    assert found["coverage"] == {
        "structural": 3 / 4,
        "trace_identity": 1 / 4,
        "tool_schema": 1 / 2,
        "production_output": 2 / 3,
    }
    assert [bad["source"] for bad in found["malformed_lines"]] == ["log.jsonl:8"]
    assert [(each["reason"], each["example"]) for each in found["advice"]] == [
        ("media", "log.jsonl:4"),
        ("orphan_tool_result", "log.jsonl:4"),
    ]


def test_calls_that_generate_no_answer_are_no_records(cli):
    asked = {"request": {"model": "own", "input": "Hi"}}
    others = [{"url": "/v1/embeddings"}, {"response": {"data": [{"embedding": [1]}]}}]
    found = readiness_of(cli, "check", write("log.jsonl", [asked, *(asked | o for o in others)]))
    assert (found["records"], found["not_model_calls"]) == (1, 2)


def test_a_figure_with_nothing_to_measure_is_null(cli):
    coverage = readiness_of(cli, "check", write("log.jsonl", [call([user([IMAGE])])]))["coverage"]
    assert (coverage["tool_schema"], coverage["production_output"]) == (None, None)


@pytest.mark.parametrize(("text", "warned"), [("Tide?", True), ("tide " * 2000, False)], ids=bool)
def test_tokens_far_above_the_logged_text_are_a_warning(cli, text, warned):
    log = write("log.jsonl", [call(text, response=completion("4 m", prompt_tokens=2400))])
    found = readiness_of(cli, "check", log)
    assert found["replayable"] == 1
    assert [each["code"] for each in found["warnings"]] == ["silent_loss"] * warned


def test_the_summary_gives_the_fix_and_shows_the_log_as_text(cli):
    system = {"role": "system", "content": "[bold]Be\x1b[2J kind"}
    said = cli("check", write("log.jsonl", [call([system, HI]), call([HI, result()])])).out
    assert "1 of 2 records can be replayed" in said
    assert "See log.jsonl:2. Log the assistant turn that made the call" in said
    assert "[bold]Be\\x1b[2J kind" in said and 'model = "big-1"' in said


def test_check_stores_nothing_and_loads_no_heavy_library(tmp_path):
    write("log.jsonl", calls(0, 2))
    program = (
        "import sys; from switchgate.cli.main import run_command;"
        "run_command(['check', 'log.jsonl']);"
        "print(sorted({'great_expectations', 'prefect', 'sqlmodel'} & sys.modules.keys()))"
    )
    said = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert "2 of 2 records" in said and said.endswith("[]\n")
    assert [path.name for path in tmp_path.iterdir()] == ["log.jsonl"]


KEYS = ["request", "response", "messages", "role", "content", "type", "input", "id", "custom_id"]
anything = st.recursive(
    st.none() | st.integers() | st.floats() | st.sampled_from(["user", "tool", "text", '[{"', ""]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=8,
)
lines = st.one_of(
    st.sampled_from([call(id="1"), call(), ENVELOPES["langfuse"]([HI], "Yes")]).map(json.dumps),
    st.dictionaries(st.sampled_from(KEYS), anything).map(json.dumps),
    st.integers(1, 80).map(lambda length: json.dumps(call())[:length]),
    st.text("ab{\"':,é", min_size=1),
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(lines, max_size=12))
def test_the_lines_read_equal_the_sum_of_their_fates(cli, others):
    found = readiness_of(cli, "check", write("log.jsonl", "\n".join([json.dumps(call()), *others])))
    fates = ("replayable", "duplicates", "malformed", "not_model_calls")
    assert sum(found[fate] for fate in fates) + sum(found["excluded"].values()) == len(others) + 1


def test_check_prints_each_record_as_a_line_of_json(cli):
    log = write("log.jsonl", [call(timestamp="2026-03-01"), call("And tomorrow?")])

    done = cli("check", log, "--records")

    printed = [json.loads(line) for line in done.out.splitlines()]
    assert (done.code, printed) == (0, records_of(log))
    assert [record["timestamp"] for record in printed] == ["2026-03-01T00:00:00+00:00", None]
