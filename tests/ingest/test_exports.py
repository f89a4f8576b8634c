"""Files as Bedrock, batch APIs, trace stores and trainers write them."""

import json

import pytest

from tests.ingest.logs import assistant, completion, read, records_of, user, write
from tests.ingest.test_makers import QUESTION, counts

ANSWER = assistant("4 m")


def invocation(request, reply=None, **fields):
    return {
        "schemaType": "ModelInvocationLog",
        "modelId": "amazon.nova-lite-v1:0",
        "input": {"inputBodyJson": request},
        "output": {"outputBodyJson": reply},
    } | fields


def test_novas_own_api_and_a_stream_with_bedrocks_metrics():
    usage = {"inputTokens": 10, "cacheReadInputTokenCount": 60, "cacheWriteInputTokenCount": 30}
    events = [
        {"messageStart": {"role": "assistant"}},
        {"contentBlockDelta": {"delta": {"text": "4 m"}}},
        {"messageStop": {"stopReason": "end_turn"}},
        {
            "metadata": {"usage": usage | {"outputTokens": 9}},
            "amazon-bedrock-invocationMetrics": {"invocationLatency": 765},
        },
    ]

    [record] = read(invocation({"schemaVersion": "messages-v1", "messages": QUESTION}, events))

    assert (record["output"], record["latency_ms"], record["left_out"]) == (ANSWER, 765, [])
    assert counts(record) == (100, 60, 9)


def test_a_logs_insights_query_with_a_moved_body_and_an_image():
    moved = invocation(None, input={"inputBodyS3Path": "s3://logs/data/1_input.json.gz"})
    image = invocation({"prompt": "A harbour"}, modelId="stability.sd3-5-large-v1:0")
    rows = [[{"field": "@message", "value": json.dumps(one)}] for one in (moved, image)]

    [record] = read({"results": rows, "status": "Complete"})

    assert record["reasons"] == ["truncated"]


def test_an_anthropic_batch_with_every_kind_of_result():
    message = {"type": "message", "content": [{"type": "text", "text": "4 m"}]}
    results = {
        "succeeded": {"message": message},
        "errored": {"error": {"type": "error", "error": {"type": "overloaded_error"}}},
        "canceled": {},
        "expired": {},
    }
    params = {"model": "big", "max_tokens": 9, "messages": QUESTION}
    sent = {"requests": [{"custom_id": kind, "params": params} for kind in results]}
    lines = [{"custom_id": kind, "result": {"type": kind} | more} for kind, more in results.items()]

    records = records_of(write("in.json", [sent]), write("results.jsonl", lines))

    assert [record["output"] for record in records] == [ANSWER, None, None, None]
    assert all(record["replayable"] for record in records)


def test_an_openai_batch_with_its_error_file_and_other_work():
    chat = {"url": "/v1/chat/completions", "body": {"model": "big", "messages": QUESTION}}
    bodies = {"a": completion("4 m"), "x": {"results": [{}]}, "y": {"data": [{"b64_json": ""}]}}
    errors = [
        {"custom_id": "b", "response": None, "error": {"code": "batch_expired"}},
        {"custom_id": "c", "response": {"status_code": 400, "body": {"error": {"code": "x"}}}},
    ]
    files = (
        write("input.jsonl", [{"custom_id": id_} | chat for id_ in "abc"]),
        write(
            "output.jsonl", [{"custom_id": i, "response": {"body": b}} for i, b in bodies.items()]
        ),
        write("errors.jsonl", errors),
    )

    assert [record["output"] for record in records_of(*files)] == [ANSWER, None, None]


def pairs(values):
    return [{"key": key, "value": value} for key, value in values.items()]


CHAT_SPAN = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "big"}


@pytest.mark.parametrize("wrapper", ["result", "trace"])
def test_the_newer_apis_of_jaeger_and_tempo_with_upper_case_ids(wrapper):
    attributes = pairs({name: {"stringValue": text} for name, text in CHAT_SPAN.items()})
    span = {"traceId": "AB" * 16, "spanId": "CD" * 8, "attributes": attributes}

    [record] = read({wrapper: {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}})

    assert (record["trace_id"], record["span_id"]) == ("ab" * 16, "cd" * 8)


def jaeger_span(id_, tags=None, **fields):
    events = [
        {"event": "gen_ai.user.message", "content": "Tide?"},
        {"event": "gen_ai.choice", "message": "4 m"},
    ]
    logs = [{"fields": pairs(event)} for event in events]
    tags = pairs(CHAT_SPAN | (tags or {}))
    return {"traceID": "t", "spanID": id_, "tags": tags, "logs": logs} | fields


@pytest.mark.parametrize(
    ("tags", "output", "reasons"),
    [
        ({}, ANSWER, []),
        ({"error": True}, None, []),
        ({"otel.dropped_attributes_count": 2}, ANSWER, ["truncated"]),
    ],
)
def test_jaegers_logs_and_tags(tags, output, reasons):
    [record] = read({"data": [{"spans": [jaeger_span("a", tags)]}]})

    assert (record["messages"], record["output"], record["reasons"]) == (QUESTION, output, reasons)


@pytest.mark.parametrize(("kind", "calls"), [("CHILD_OF", 1), ("FOLLOWS_FROM", 2)])
def test_a_link_in_jaeger_is_no_parent(kind, calls):
    second = jaeger_span("b", references=[{"refType": kind, "spanID": "a"}])

    assert len(read({"data": [{"spans": [jaeger_span("a"), second]}]})) == calls


def turns(*said, role="from"):
    return [{role: who, "value": text} for who, text in said]


@pytest.mark.parametrize(
    "line",
    [
        {"conversations": turns(("user", "Tide?"), ("chatgpt", "4 m"))},
        {"conversations": turns(("user", "Tide?"), ("model", "4 m"), role="role")},
        {"messages": [user("Tide?") | {"train": False}, ANSWER | {"train": True}]},
        {
            "contents": [
                {"role": "user", "parts": [{"text": "Tide?"}]},
                {"role": "model", "parts": [{"text": "4 m"}]},
            ]
        },
    ],
    ids=["ShareGPT", "Pygmalion", "Axolotl", "Gemini"],
)
def test_training_files(line):
    [record] = read(line)

    assert (record["messages"], record["output"]) == (QUESTION, ANSWER)


@pytest.mark.parametrize("result_role", ["observation", "ipython"])
def test_a_system_turn_outranks_the_column_and_a_thought_may_precede_a_call(result_role):
    called = '<think>\nLook it up.\n</think>\n\n{"name": "tide", "arguments": {}}'
    said = turns(("system", "Be brief."), ("human", "Tide?"), ("function_call", called))
    said += turns((result_role, "4.1"), ("gpt", "4 m"))

    [record] = read({"system": "Be long.", "conversations": said})

    assert [turn["content"] for turn in record["messages"]] == ["Be brief.", "Tide?", None, "4.1"]
    assert (record["reasons"], record["left_out"]) == ([], ["reasoning"])
