"""Shapes that the makers' own SDKs write. Each test names the SDK that shows its shape."""

import json

import pytest

from tests.ingest.logs import TIDE, assistant, call, completion, read, user

QUESTION = [user("Tide?")]
SCHEMA = {"type": "object", "properties": {"metres": {"type": "number"}}}
AS_FORMAT = {"type": "json_schema", "json_schema": {"name": "response", "schema": SCHEMA}}


def generation(**fields):
    ids = {"id": "o1", "traceId": "t1", "type": "GENERATION", "model": "big"}
    return ids | {"input": QUESTION, "output": assistant("4 m")} | fields


def said(text, phase):
    content = [{"type": "output_text", "text": text}]
    return {"type": "message", "role": "assistant", "content": content, "phase": phase}


def gemini(**request):
    contents = [{"role": "user", "parts": [{"text": "Tide?"}]}]
    reply = {"candidates": [{"content": {"parts": [{"text": "4 m"}]}}]}
    return {"request": {"model": "big", "contents": contents} | request, "response": reply}


def run(**fields):
    return {"id": "r1", "run_type": "llm", "inputs": {"messages": QUESTION}} | fields


def counts(record):
    return tuple(record[f"{kind}_tokens"] for kind in ("input", "cached", "output"))


def test_commentary_is_no_part_of_a_final_answer():
    """openai 3.76"""
    output = [said("Let me see.", "commentary"), said("4 m", "final_answer")]
    reply = {"object": "response", "output": output}
    line = {"request": {"model": "big", "input": "Tide?"}, "response": reply}

    for entry in (line, generation(output=output)):
        assert read(entry)[0]["output"] == assistant("4 m")


def test_an_answer_that_failed_its_schema_is_discarded():
    """anthropic 2.25"""
    ending, text = {"stop_reason": "schema_enforcement_failed"}, {"type": "text", "text": "{"}
    events = [
        {"type": "message_start", "message": {"stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": text},
        {"type": "message_delta", "delta": ending},
    ]

    for reply in ({"content": [text]} | ending, events):
        [record] = read({"request": {"model": "big", "messages": QUESTION}, "response": reply})
        assert record["output"] is None


@pytest.mark.parametrize(
    "request_",
    [
        {"tools": [{"parallelAiSearch": {}}]},
        {"tools": [{"exaAiSearch": {}}]},
        {"tools": [{"mcpServers": [{"name": "tides"}]}]},
        *(
            {"contents": [{"parts": [{"text": "Tide?"}, {kind: {}, "thoughtSignature": "c2ln"}]}]}
            for kind in ("toolCall", "toolResponse")
        ),
    ],
)
def test_tools_that_google_runs(request_):
    """google-genai 3.12"""
    assert read(gemini(**request_))[0]["reasons"] == ["builtin_tool"]


def test_references_in_a_gemini_schema():
    """google-genai 3.12"""
    schema = {"type": "ARRAY", "items": {"ref": "#/defs/M"}, "defs": {"M": {"type": "NUMBER"}}}

    [record] = read(gemini(generationConfig={"responseSchema": schema}))

    assert record["settings"]["response_format"]["json_schema"]["schema"] == {
        "type": "array",
        "items": {"$ref": "#/$defs/M"},
        "$defs": {"M": {"type": "number"}},
    }


@pytest.mark.parametrize(
    "metadata",
    [
        {"response_format": AS_FORMAT},
        {"response_format": json.dumps(SCHEMA)},
        {"text_format": SCHEMA},
    ],
)
def test_langfuse_keeps_the_answers_schema_in_metadata(metadata):
    """langfuse 5.3"""
    [record] = read(generation(metadata=metadata, modelParameters={"seed": 1}))

    assert record["settings"] == {"seed": 1, "response_format": AS_FORMAT}


def test_a_schema_that_langfuse_cut():
    cut = json.dumps(SCHEMA | {"description": "long " * 50})[:200]

    assert read(generation(metadata={"response_format": cut}))[0]["reasons"] == ["truncated"]


@pytest.mark.parametrize(
    "details",
    [
        {"input": 100, "input_priority": 40, "input_priority_cache_read": 60, "output_priority": 9},
        {"input": 0, "input_flex": 40, "input_flex_cache_read": 60},
        {"input": 0, "input_modality_1": 40, "cached_modality_1": 60},
        {
            "input": 10,
            "cache_read_input_tokens": 60,
            "cache_creation_input_tokens": 30,
            "cache_creation_ephemeral_5m_input_tokens": 30,
        },
    ],
)
def test_each_token_from_langfuses_langchain_handler_counts_once(details):
    """langfuse 5.3"""
    assert counts(read(generation(usageDetails=details | {"output": 9}))[0]) == (100, 60, 9)


@pytest.mark.parametrize(
    "details",
    [
        {"cache_read": 60},
        {"priority_cache_read": 60, "priority": 40},
        {"cache_read": 50, "cache_read_over_200k": 10},
    ],
)
def test_cached_tokens_in_langsmith(details):
    """langsmith 0.18"""
    usage = {"input_tokens": 100, "output_tokens": 9, "input_token_details": details}
    message = {"type": "ai", "content": "4 m", "usage_metadata": usage}

    for entry in (
        run(outputs=assistant("4 m"), extra={"metadata": {"usage_metadata": usage}}),
        run(outputs={"generations": [[{"message": message}]]}),
    ):
        assert counts(read(entry)[0]) == (100, 60, 9)


def test_cached_tokens_in_litellms_metadata():
    """litellm 1.114"""
    metadata = {"usage_object": {"prompt_tokens_details": {"cached_tokens": 60}}}
    row = {"call_type": "acompletion", "model": "big", "messages": QUESTION, "metadata": metadata}

    [record] = read(row | {"prompt_tokens": 100, "completion_tokens": 9})

    assert counts(record) == (100, 60, 9)


def test_langchains_developer_role_and_invalid_calls():
    """langchain-core 1.9"""
    role = {"additional_kwargs": {"__openai_role__": "developer"}}
    call = {"type": "invalid_tool_call", "id": "c1", "name": "tide", "args": "{"}
    answer = {"type": "ai", "content": [call], "invalid_tool_calls": [call]}
    messages = [{"type": "system", "content": "Be brief."} | role, *QUESTION]

    [record] = read(
        run(inputs={"messages": messages}, outputs={"generations": [[{"message": answer}]]})
    )

    assert (record["messages"][0]["role"], record["reasons"]) == ("developer", [])
    assert record["output"]["tool_calls"][0]["function"] == {"name": "tide", "arguments": "{"}


def test_openinferences_model_names_and_older_function_call():
    """openinference-semantic-conventions 0.1.48"""
    attributes = {
        "openinference.span.kind": "LLM",
        "llm.request.model_name": "big",
        "llm.response.model_name": "big-1",
        "llm.input_messages.0.message.role": "user",
        "llm.input_messages.0.message.content": "Tide?",
        "llm.output_messages.0.message.role": "assistant",
        "llm.output_messages.0.message.function_call_name": "tide",
        "llm.output_messages.0.message.function_call_arguments_json": '{"port": "Brest"}',
    }

    [record] = read({"span_id": "01", "attributes": attributes})

    assert (record["requested_model"], record["served_model"]) == ("big", "big-1")
    assert record["output"]["tool_calls"][0]["function"]["arguments"] == '{"port": "Brest"}'


def test_langfuse_splits_a_requests_settings_between_two_fields():
    """langfuse 5.3"""
    logged = {"input": "Tide?", "tools": [{"type": "function", **TIDE}], "tool_choice": "required"}

    [record] = read(generation(input=logged, modelParameters={"max_output_tokens": 50}))

    assert record["settings"] == {"tool_choice": "required", "max_tokens": 50}


@pytest.mark.parametrize(("provider", "prompt_tokens"), [("ANTHROPIC", 10), ("OPENAI", 40)])
def test_helicone_counts_the_cache_and_reasoning_apart(provider, prompt_tokens):
    """Helicone's usage processors"""
    row = {"request_body": {"model": "big", "messages": QUESTION}, "provider": provider}
    row["prompt_tokens"] = prompt_tokens
    cache = {"prompt_cache_read_tokens": 60, "prompt_cache_write_tokens": 30}

    [record] = read(row | cache | {"completion_tokens": 4, "reasoning_tokens": 5})

    assert counts(record) == (100, 60, 9)


def test_cached_tokens_in_the_ai_sdks_spans():
    """ai 6.0"""
    attributes = {
        "ai.operationId": "ai.generateText.doGenerate",
        "ai.prompt.messages": json.dumps(QUESTION),
        "ai.usage.inputTokens": 100,
        "ai.usage.inputTokenDetails.cacheReadTokens": 60,
        "ai.usage.outputTokens": 9,
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.output_tokens": 9,
    }

    assert counts(read({"span_id": "01", "attributes": attributes})[0]) == (100, 60, 9)


def test_thinking_that_shows_only_in_the_total_is_output():
    """Gemini's compatible endpoint"""
    reply = completion("4 m", prompt_tokens=10, completion_tokens=4, total_tokens=100)

    assert counts(read(call(response=reply))[0]) == (10, None, 90)


def test_a_whole_http_exchange_with_azure():
    """openai 3.76"""
    url = "https://mine.openai.azure.com/openai/deployments/eu/chat/completions?api-version=1"
    request = {"url": url, "body": {"messages": QUESTION}}

    [record] = read({"request": request, "response": {"status": 502, "body": "Bad gateway"}})

    assert (record["requested_model"], record["output"]) == ("eu", None)


def test_a_stream_that_was_cancelled_at_helicone_has_no_answer():
    """Helicone's response handler"""
    row = {"request_body": call()["request"], "response_body": completion("4")}

    assert read(row | {"response_status": -3})[0]["output"] is None
