import json

import pytest

from switchgate.tasks.ingest import duplicates
from tests.ingest.logs import (
    assistant,
    call,
    calling,
    completion,
    read,
    readiness_of,
    records_of,
    user,
    write,
)
from tests.ingest.writers import ENVELOPES, otlp

TURNS = [user("Tide?")]


def generation(id_, parent=None, given=TURNS, **fields):
    logged = ENVELOPES["langfuse"](given, "4 m")
    return logged | {"id": id_, "parentObservationId": parent} | fields


def test_nested_copies_become_the_innermost_span_with_the_best_request():
    inner = generation("inner", "middle", "user: Tide?", usageDetails={"input": 9, "output": 2})
    spans = [generation("outer", None, "Tide?", model=None), inner, generation("middle", "outer")]
    [record] = read({"trace": {"sessionId": "chat-1"}, "observations": spans})
    assert (record["span_id"], record["conversation_id"]) == ("inner", "chat-1")
    assert (record["messages"], record["input_tokens"], record["reasons"]) == (TURNS, 9, [])


def test_a_wrapper_of_two_calls_is_no_call_and_lends_neither_its_request():
    records = read(generation("loop"), generation("a", "loop"), generation("b", "loop", None))
    assert [(r["span_id"], r["reasons"]) for r in records] == [("a", []), ("b", ["no_input"])]


def test_a_copy_that_lost_the_image_does_not_make_the_call_replayable():
    image = user([{"type": "text", "text": "Tide?"}, {"type": "image_url", "image_url": {}}])
    [record] = read(generation("inner", "outer"), generation("outer", None, [image]))
    assert record["reasons"] == ["media"]


@pytest.mark.parametrize("order", [1, -1])
def test_copies_too_far_apart_to_merge_are_still_one_record(monkeypatch, order):
    monkeypatch.setattr(duplicates, "WINDOW_BYTES", 0)
    assert len(read(*[generation("inner", "outer"), generation("outer")][::order])) == 1


def test_overlapping_exports_give_each_call_once(cli):
    spans = [generation("inner", "outer"), generation("outer")]
    files = write("a.jsonl", spans), write("b.json", json.dumps({"data": spans[::-1]}))
    found = readiness_of(cli, "check", *files)
    assert (found["records"], found["duplicates"]) == (1, 3)


def test_langfuse_metadata_completes_the_request():
    metadata = {"attributes.gen_ai.system_instructions": '[{"type": "text", "content": "In m."}]'}
    parameters = '{"system": "openai.chat", "max_tokens": "inf", "temperature": "0.5"}'
    usage = {"input": "4", "input_cached_tokens": "6", "output": "2"}
    [record] = read(
        generation("a", metadata=metadata, modelParameters=parameters, usageDetails=usage)
    )
    assert record["messages"] == [{"role": "system", "content": "In m."}, *TURNS]
    assert (record["settings"], record["input_tokens"]) == ({"temperature": 0.5}, 10)


def test_a_system_prompt_that_the_api_cut_is_not_taken_for_whole():
    cut = {
        "llm.input_messages.0.message.role": "system",
        "llm.input_messages.0.message.content": "x" * 200,
    }
    [record] = read(generation("a", metadata={"attributes": cut}))
    assert record["reasons"] == ["truncated"]


def test_a_reply_can_show_that_the_provider_held_the_history():
    reply = {"object": "response", "previous_response_id": "resp_1", "output": []}
    assert read(generation("a", output=reply))[0]["reasons"] == ["server_state"]


@pytest.mark.parametrize("answer", ['{"height": 4}', "42", "[1] says 4 m"])
def test_an_answer_that_looks_like_json_is_still_the_answer(answer):
    assert read(generation("a", output=answer))[0]["output"] == assistant(answer)


SDK_CALL = {"toolCallId": "c1", "toolName": "tide", "args": "{}"}


@pytest.mark.parametrize(
    "output",
    [
        calling()["tool_calls"],
        {"tool_calls": calling()["tool_calls"]},
        [SDK_CALL],
        {"role": "assistant", "tool_calls": json.dumps([SDK_CALL])},
    ],
)
def test_tool_calls_logged_without_their_message_are_not_taken_for_text(output):
    assert read(generation("a", output=output))[0]["output"] == calling()


def test_langsmith_uploads_are_merged_and_keep_their_project():
    run = {"id": "r1", "run_type": "llm", "session_id": "p1", "inputs": {"messages": TURNS}}
    upload = {
        "post": [run | {"outputs": {}}],
        "patch": [{"id": "r1", "outputs": completion("4 m")}],
    }
    tree = {"id": "root", "run_type": "chain", "child_runs": [run | {"id": "r2"}]}
    first, second = read(upload, tree)
    assert (first["output"], first["project_id"]) == (assistant("4 m"), "p1")
    assert second["span_id"] == "r2"


PROMPT = {"gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": "Tide?"}
LATER = {"gen_ai.prompt.2.role": "user", "gen_ai.prompt.2.content": "Well?"}


@pytest.mark.parametrize("trace", [otlp(PROMPT | LATER), otlp(PROMPT, droppedAttributesCount=3)])
def test_lost_attributes_mean_a_cut_request(trace):
    assert read(trace)[0]["reasons"] == ["truncated"]


def test_base64_ids_become_the_hex_that_platforms_take():
    [record] = read(otlp(PROMPT, traceId="q6urq6urq6urq6urq6urqw==", spanId="zc3Nzc3Nzc0="))
    assert (record["trace_id"], record["span_id"]) == ("ab" * 16, "cd" * 8)


def test_jaeger_and_phoenix_tables():
    tags = [{"key": key, "type": "string", "value": value} for key, value in PROMPT.items()]
    span = {"traceID": "t", "spanID": "s", "startTime": 1772359200000000, "duration": 5000}
    turn = {"message.role": "user", "message.content": "Tide?"}
    row = {"context.span_id": "p", "span_kind": "LLM", "attributes.llm.input_messages": [turn]}
    phoenix, jaeger = read(row, {"data": [{"spans": [span | {"tags": tags}]}]})
    assert jaeger["messages"] == phoenix["messages"] == TURNS
    assert (jaeger["timestamp"], jaeger["latency_ms"]) == ("2026-03-01T10:00:00+00:00", 5)


def test_messages_logged_as_events_join_their_span():
    def fields(**values):
        return {"kvlistValue": {"values": [{"key": k, "value": v} for k, v in values.items()]}}

    def logs(name, body):
        event = {"traceId": "t", "spanId": "s", "eventName": name, "body": body}
        return {"resourceLogs": [{"scopeLogs": [{"logRecords": [event]}]}]}

    [record] = read(
        logs("gen_ai.user.message", fields(content={"stringValue": "Tide?"})),
        logs("gen_ai.choice", fields(message=fields(content={"stringValue": "4 m"}))),
        otlp({"gen_ai.operation.name": "chat", "gen_ai.request.model": "big"}),
    )
    assert (record["messages"], record["output"]) == (TURNS, assistant("4 m"))
    assert record["requested_model"] == "big"


def test_bedrock_records_inside_cloudwatch_events():
    record = ENVELOPES["bedrock"](call()["request"], None)
    assert read({"events": [{"message": json.dumps(record)}]})[0]["replayable"]


def batch_request(custom_id, question):
    return {
        "custom_id": custom_id,
        "url": "/v1/chat/completions",
        "body": call(question)["request"],
    }


def batch_reply(custom_id, answer):
    return {"custom_id": custom_id, "response": {"status_code": 200, "body": completion(answer)}}


def answers(records):
    return {r["messages"][0]["content"]: r["output"] and r["output"]["content"] for r in records}


def test_batches_that_reuse_ids_are_joined_file_by_file():
    for month in ("may", "june"):
        write(f"{month}_input.jsonl", [batch_request(id_, f"{month} {id_}?") for id_ in "ab"])
        write(f"{month}_output.jsonl", [batch_reply(id_, f"{month} {id_}!") for id_ in "ba"])
    joined = answers(records_of("*.jsonl"))
    assert joined == {f"{m} {id_}?": f"{m} {id_}!" for m in ("may", "june") for id_ in "ab"}


def test_a_repeated_batch_id_keeps_both_requests_and_joins_neither(cli):
    write("in.jsonl", [batch_request("a", "One?"), batch_request("a", "Two?")])
    write("out.jsonl", [batch_reply("a", "One!")])
    assert answers(records_of(".")) == {"One?": None, "Two?": None}
    assert readiness_of(cli, "check", ".")["warnings"][0]["code"] == "ambiguous_batch_id"
