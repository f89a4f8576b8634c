import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.ingest import writers
from tests.ingest.logs import TIDE, assistant, call, calling, read, result, user

TRICKY = ['{"role": "user"}', "[1, 2", '"quoted"', "null", "{{name}}", "data: x", "a\u2028b\r\nc"]
texts = st.sampled_from(TRICKY) | st.text(min_size=1, max_size=20).filter(str.strip)
objects = st.dictionaries(st.sampled_from(["port", "text", "type"]), texts | st.integers(0, 9))


@st.composite
def conversations(draw):
    ids = iter(range(1, 99))

    def some_calls():
        said = draw(st.lists(st.tuples(objects, objects), min_size=1, max_size=3))
        return [
            (f"call_{next(ids):04}", "tide", given, json.dumps(got, ensure_ascii=False))
            for given, got in said
        ]

    steps = [("user", draw(texts))]
    for uses_tools in draw(st.lists(st.booleans(), max_size=5)):
        turns = [("assistant", draw(texts)), ("user", draw(texts))]
        steps += [("tools", some_calls())] if uses_tools else turns
    # The answer's calls are numbered anew in dialects that have no ids.
    ids = iter(range(1, 99))
    return draw(texts), steps, some_calls() if draw(st.booleans()) else draw(texts)


def assert_reads_back(record, system, steps, answer):
    assert record["reasons"] == []
    assert record["messages"] == writers.chat_messages(system, steps)
    assert record["tools"] == [{"type": "function", "function": TIDE}]
    assert record["settings"] == {"max_tokens": 50}
    assert record["output"] == writers.chat_answer(answer)


@pytest.mark.parametrize("write", writers.WRITERS)
@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(conversation=conversations())
def test_a_conversation_reads_back_the_same(write, conversation):
    [record] = read(write(*conversation))
    assert_reads_back(record, *conversation)


@pytest.mark.parametrize("envelope", writers.ENVELOPES)
def test_any_envelope_may_hold_any_dialect(envelope):
    steps = [("user", "Tide?"), ("tools", [("call_0001", "tide", {"port": "Brest"}, '{"m": 4}')])]
    for write in writers.WIRE_DIALECTS + writers.STREAMS:
        line = write("Be brief.", steps, "4 m")
        [record] = read(writers.ENVELOPES[envelope](line["request"], line["response"]))
        assert_reads_back(record, "Be brief.", steps, "4 m")
        assert (record["format"], record["requested_model"]) == (envelope, "big")
        assert record["timestamp"] == "2026-03-01T10:00:00+00:00"
        assert record["latency_ms"] == (None if envelope == "bedrock" else 1500)
        assert record["trace_id"] == (None if envelope in ("bedrock", "litellm") else "t1")


@pytest.mark.parametrize("write", writers.STREAMS)
def test_a_stream_that_breaks_off_is_no_usable_answer(write):
    line = write("Be brief.", [("user", "Tide?")], "About four metres.")
    events = line["response"]
    cut = events[: events.rindex("data: {")] if isinstance(events, str) else events[:-1]
    [record] = read(line | {"response": cut})
    assert record["replayable"] and record["output"] is None


def test_a_chat_request_is_kept_exactly_but_for_its_credentials():
    marked = {"type": "text", "text": "Hi {{name}}", "cache_control": {"type": "ephemeral"}}
    messages = [{"role": "developer", "content": [marked]}, user("Go") | {"name": "a b", "x": 1}]
    schema = {"type": "json_schema", "json_schema": {"schema": {"properties": {"password": {}}}}}
    kept = {"top_k": 5, "stream": True, "response_format": schema, "max_tokens": 9}
    secrets = {"api_key": "sk-1", "extra_headers": {"Authorization": "sk-2"}}
    metadata = {"metadata": {"team": "a", "x-api-key": "sk-3"}}
    [record] = read(call(messages, request=kept | secrets | metadata))
    assert record["messages"] == messages
    assert record["settings"] == kept | {"metadata": {"team": "a"}}


def test_a_training_line_gives_only_real_request_fields():
    turns = [user("Hi"), assistant("Yes?") | {"weight": 0}, user("Tide?"), calling()]
    extras = {"output": "4", "instructions": "for graders", "conversation": "c9", "temperature": 0}
    [record] = read({"messages": turns} | extras)
    assert record["messages"] == [user("Hi"), assistant("Yes?"), user("Tide?")]
    assert (record["reasons"], record["left_out"]) == ([], [])
    assert (record["settings"], record["output"]) == ({"temperature": 0}, calling())


FORCED = {"type": "function", "function": {"name": "tide"}}
OBJECT = {"type": "json_schema", "json_schema": {"name": "response", "schema": {"type": "object"}}}
ONE_TOOL = {"type": "tool", "name": "tide", "disable_parallel_tool_use": True}
GEMINI_CONFIG = {
    "maxOutputTokens": 50,
    "topP": 0.5,
    "topK": 3,
    "responseMimeType": "application/json",
    "responseSchema": {"type": "OBJECT", "propertyOrdering": []},
}
ANY_OF_ONE = {"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": ["tide"]}}


@pytest.mark.parametrize(
    ("write", "fields", "expected", "left_out"),
    [
        (
            writers.anthropic,
            {"stop_sequences": ["x"], "tool_choice": ONE_TOOL, "thinking": {"type": "enabled"}},
            {"stop": ["x"], "tool_choice": FORCED, "parallel_tool_calls": False},
            ["thinking"],
        ),
        (
            writers.responses,
            {"reasoning": {"effort": "low", "summary": "auto"}, "store": False},
            {"reasoning_effort": "low"},
            ["reasoning_summary"],
        ),
        (
            writers.responses,
            {"text": {"format": {"type": "json_schema"} | OBJECT["json_schema"]}},
            {"response_format": OBJECT},
            [],
        ),
        (
            writers.gemini,
            {"generationConfig": GEMINI_CONFIG, "toolConfig": ANY_OF_ONE},
            {"top_p": 0.5, "response_format": OBJECT, "tool_choice": FORCED},
            ["top_k"],
        ),
        (writers.converse, {"additionalModelRequestFields": {"min_p": 1}}, {}, ["min_p"]),
    ],
)
def test_settings_take_their_chat_names_or_are_named_as_left_out(write, fields, expected, left_out):
    line = write("Be brief.", [("user", "Tide?")], "4 m")
    [record] = read(line | {"request": line["request"] | fields})
    assert (record["settings"], record["left_out"]) == (expected | {"max_tokens": 50}, left_out)


def test_results_come_right_after_their_call():
    use = {"type": "tool_use", "id": "c1", "name": "tide", "input": {}}
    failed = {"type": "tool_result", "tool_use_id": "c1", "content": "4.1", "is_error": True}
    turns = [user("Tide?"), assistant([use]), user([{"type": "text", "text": "Hurry"}, failed])]
    [record] = read({"request": {"messages": turns}})
    assert record["messages"] == [user("Tide?"), calling(), result(), user("Hurry")]
    assert record["left_out"] == ["is_error"]


@pytest.mark.parametrize(
    ("write", "usage"),
    [
        (
            writers.chat,
            {
                "usage": {
                    "prompt_tokens": "30",
                    "completion_tokens": 7,
                    "prompt_tokens_details": {"cached_tokens": 20},
                }
            },
        ),
        (
            writers.responses,
            {
                "usage": {
                    "input_tokens": 30,
                    "output_tokens": 7,
                    "input_tokens_details": {"cached_tokens": 20},
                }
            },
        ),
        (
            writers.anthropic,
            {
                "usage": {
                    "input_tokens": 4,
                    "output_tokens": 7,
                    "cache_read_input_tokens": 20,
                    "cache_creation_input_tokens": 6,
                }
            },
        ),
        (
            writers.converse,
            {"usage": {"inputTokens": 10, "outputTokens": 7, "cacheReadInputTokens": 20}},
        ),
        (
            writers.gemini,
            {
                "usageMetadata": {
                    "promptTokenCount": 30,
                    "cachedContentTokenCount": 20,
                    "candidatesTokenCount": 2,
                    "thoughtsTokenCount": 5,
                }
            },
        ),
    ],
)
def test_input_includes_the_cache_and_output_the_reasoning(write, usage):
    line = write("Be brief.", [("user", "Tide?")], "4 m")
    [record] = read(line | {"response": line["response"] | usage})
    assert [record[f"{kind}_tokens"] for kind in ("input", "cached", "output")] == [30, 20, 7]
