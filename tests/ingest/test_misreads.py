"""Logs that look whole and are not, and producers that keep a request in several places."""

import csv
import json

import pytest

from switchgate.schemas.corpus import READER_REVISION
from switchgate.tasks.ingest import sources
from switchgate.tasks.ingest.envelopes import table
from tests.ingest.logs import (
    TIDE,
    assistant,
    call,
    completion,
    read,
    readiness_of,
    records_of,
    user,
    write,
    write_monitor,
)

SYSTEM = {"role": "system", "content": "Answer in metres."}
TURNS = [SYSTEM, user("Tide?")]
TOOLS = [{"type": "function", "function": TIDE}]
SCHEMA = {"type": "object", "properties": {"height": {"type": "number"}}}
ASKED_SCHEMA = {"type": "json_schema", "json_schema": {"name": "response", "schema": SCHEMA}}


def span(id_, attributes, parent=None, second=0):
    values = {k: v if isinstance(v, str | int) else json.dumps(v) for k, v in attributes.items()}
    ids = {"trace_id": "t1", "span_id": id_, "parent_span_id": parent}
    return ids | {"start_time": f"2026-05-31T09:30:{second:02}Z", "attributes": values}


def parts(role, *texts):
    return {"role": role, "parts": [{"type": "text", "content": text} for text in texts]}


def chat(*turns, answer="4 m", tokens=50, operation="chat"):
    return {
        "gen_ai.operation.name": operation,
        "gen_ai.request.model": "big",
        "gen_ai.input.messages": list(turns) or [parts("user", "Tide?")],
        "gen_ai.output.messages": [parts("assistant", answer)],
        "gen_ai.usage.input_tokens": tokens,
    }


@pytest.mark.parametrize(
    ("text", "reasons"),
    [
        ("[Scrubbed due to 'password']", ["redacted"]),
        ("[REDACTED]", ["redacted"]),
        ("[Filtered]", ["redacted"]),
        ("<elided>", ["redacted"]),
        ("<content not captured>", ["redacted"]),
        ("***", ["redacted"]),
        ("[Content truncated: 90 KB]", ["truncated"]),
        ("[input-attachment-1-1704067200000.png]", ["media"]),
        ("[object Object]", ["flattened"]),
        ("[{'type': 'text', 'text': 'Tide?'}]", ["flattened"]),
        ("HumanMessage(content='Tide?')", ["flattened"]),
        ("[Array]", ["flattened"]),
        ("When is the ti... [truncated]", ["truncated"]),
        ("When is the ti...[TRUNCATED]", ["truncated"]),
        ("When is the ti<truncated>", ["truncated"]),
        ("When is the ti… (truncated 512 chars)", ["truncated"]),
        ("When is the ti\n[512 characters truncated]\n", ["truncated"]),
        ("Why does my page show [truncated]?", []),
        ("Find its volume (a truncated cone)", []),
        ("Why does my page show [Filtered]?", []),
        ("[hidden fees] are on my bill", []),
        ("removed", []),
        ("Point(x=1, y=2)", []),
    ],
)
def test_a_placeholder_is_no_turn_and_no_answer(text, reasons):
    [asked] = read(span("a", chat(parts("system", "In m."), parts("user", text))))
    [answered] = read(span("a", chat(answer=text)))
    assert asked["reasons"] == reasons
    assert (answered["reasons"], answered["output"] is None) == ([], bool(reasons))


@pytest.mark.parametrize("place", range(4))
def test_an_emptied_turn_excludes_its_record(place):
    roles = ("system", "user", "assistant", "user")
    turns = [parts(role, *["Text"] * (at != place)) for at, role in enumerate(roles)]
    sent = [
        {"role": role, "content": [] if at == place else "Text"} for at, role in enumerate(roles)
    ]
    assert [one["reasons"] for one in read(span("a", chat(*turns)), call(sent))] == [
        ["no_input"]
    ] * 2


def test_content_that_was_uploaded_elsewhere_is_missed():
    [record] = read(span("a", chat() | {"gen_ai.system_instructions_ref": "s3://logs/1.json"}))
    assert record["reasons"] == ["truncated"]


def test_a_step_with_an_earlier_steps_input_and_more_tokens_has_lost_its_history():
    steps = [span(f"s{n}", chat(tokens=count), second=n) for n, count in enumerate([50, 50, 90])]
    assert [record["reasons"] for record in read(*steps)] == [[], [], ["truncated"]]


@pytest.mark.parametrize(
    ("operation", "is_call"),
    [("response", 1), ("generate_text", 1), ("invoke_agent", 0), ("execute_tool", 0)],
)
def test_a_span_with_a_model_and_messages_is_a_call(operation, is_call):
    others = span("a", chat(operation=operation)), span("b", {"gen_ai.operation.name": "unknown"})
    assert len(read(call(), *others)) == 1 + is_call


AGENT = {
    "gen_ai.operation.name": "invoke_agent",
    "gen_ai.system_instructions": [{"type": "text", "content": SYSTEM["content"]}],
    "gen_ai.tool.definitions": TOOLS,
}


@pytest.mark.parametrize("order", [1, -1])
def test_an_agents_span_lends_its_prompt_and_tools_to_its_own_calls_alone(order):
    spans = [
        span("step", chat(), "turn"),
        span("turn", {"gen_ai.operation.name": "cycle"}, "agent"),
        span("title", chat(parts("user", "Name it."), tokens=8), "agent"),
        span("in-tool", chat(parts("user", "Sum up.")), "tool"),
        span("tool", {"gen_ai.operation.name": "execute_tool"}, "agent"),
        span("agent", AGENT),
    ]
    found = {one["span_id"]: (one["messages"], one["tools"]) for one in read(*spans[::order])}
    assert found == {
        "step": (TURNS, TOOLS),
        "title": ([user("Name it.")], []),
        "in-tool": ([user("Sum up.")], []),
    }


def generate_object():
    shared = {"ai.model.id": "big", "ai.response.object": '{"height":4}'}
    inner = {"ai.operationId": "ai.generateObject.doGenerate", "ai.prompt.messages": TURNS}
    outer = {"ai.operationId": "ai.generateObject", "ai.schema": SCHEMA}
    return shared | inner | {"ai.settings.seed": 7}, shared | outer


def test_the_ai_sdks_schema_comes_from_the_span_around_the_call_or_is_missed():
    inner, outer = generate_object()
    [whole] = read(span("inner", inner, "outer"), span("outer", outer))
    [alone] = read(span("inner", inner, "outer"))
    assert (whole["settings"], whole["flags"]) == ({"seed": 7, "response_format": ASKED_SCHEMA}, [])
    assert (alone["settings"], alone["flags"]) == ({"seed": 7}, ["response_schema_missing"])


def test_a_dump_of_javascript_spans_without_parents():
    times = {"startTime": [1780000000, 0], "endTime": [1780000001, 500_000_000]}
    dumped = [
        {"spanContext": {"traceId": f"t{n}", "spanId": f"s{n}"}}
        | {"attributes": span("", attributes)["attributes"]}
        | times
        for n, attributes in enumerate(generate_object())
    ]
    [record] = read(*dumped)
    assert (record["settings"]["response_format"], record["latency_ms"]) == (ASKED_SCHEMA, 1500)


def braintrust(given, output, kind="llm", **metadata):
    return {
        "id": "b1",
        "span_id": "s1",
        "root_span_id": "r1",
        "span_attributes": {"name": "Chat", "type": kind},
        "input": given,
        "output": output,
        "metadata": {"model": "big", "provider": "acme"} | metadata,
        "metrics": {"prompt_tokens": 50, "completion_tokens": 4, "start": 1780000000.0},
    }


def opik(given, output, **metadata):
    return {
        "id": "o1",
        "trace_id": "r1",
        "type": "llm",
        "input": given,
        "output": output,
        "metadata": {"created_from": "openai", "type": "openai_chat"} | metadata,
        "model": "big",
        "usage": {"prompt_tokens": 50, "completion_tokens": 4},
    }


def mlflow(given, output, times=1, **attributes):
    values = {"mlflow.spanInputs": given, "mlflow.spanOutputs": output}
    for _ in range(times):
        values = {name: json.dumps(value) for name, value in values.items()}
    attributes |= {"mlflow.llm.model": "big", "mlflow.chat.tokenUsage": {"input_tokens": 50}}
    values |= {name: json.dumps(value) for name, value in attributes.items()}
    model, node = (values | {"mlflow.spanType": kind} for kind in ('"CHAT_MODEL"', '"CHAIN"'))
    return {"info": {}, "data": {"spans": [span("a", model), span("b", node)]}}


SETTINGS = {"tools": TOOLS, "temperature": 0.2}
CHOICES = [{"index": 0, "message": assistant("4 m"), "finish_reason": "stop"}]
BLOCKS = [{"type": "text", "text": "4 m"}]
ITEMS = [
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "4 m"}]}
]
BESIDE = {"model": "big", "usage": {"input_tokens": 50}, "output": "4 m"}
PRODUCERS = {
    "braintrust, chat": {"events": [braintrust(TURNS, CHOICES, **SETTINGS)]},
    "braintrust, responses": braintrust("Tide?", ITEMS, instructions=SYSTEM["content"], **SETTINGS),
    "braintrust, anthropic": braintrust(TURNS[::-1], assistant(BLOCKS), **SETTINGS),
    "braintrust, ai sdk": braintrust(
        {"prompt": TURNS} | SETTINGS, {"content": BLOCKS, "finishReason": "stop"}
    ),
    "braintrust, langchain": braintrust([TURNS], "4 m", invocation_params=SETTINGS),
    "opik, chat": {"content": [opik({"messages": TURNS}, {"choices": CHOICES}, **SETTINGS)]},
    "opik, anthropic": {
        "trace": {"id": "r1"},
        "spans": [
            opik(
                {"messages": TURNS[1:], "system": SYSTEM["content"], "tools": TOOLS},
                {"content": BLOCKS},
                temperature=0.2,
            )
        ],
    },
    "mlflow": mlflow({"messages": TURNS} | SETTINGS, completion("4 m")),
    "mlflow, encoded twice": mlflow({"messages": TURNS} | SETTINGS, completion("4 m"), 2),
    "mlflow, langchain": mlflow({"messages": TURNS}, "4 m", invocation_params=SETTINGS),
    "mlflow, a row of traces": {"request": {"question": "Tide?"}, "response": "4 m"}
    | mlflow({"messages": TURNS} | SETTINGS, "4 m")["data"],
    "logfire": span(
        "a",
        {
            "request_data": {"model": "big", "messages": TURNS} | SETTINGS,
            "response_data": {"message": assistant("4 m")},
            "gen_ai.usage.input_tokens": 50,
        },
    ),
    "messages, with the rest beside them": BESIDE
    | {"messages": TURNS[1:], "systemPrompt": SYSTEM["content"], "params": SETTINGS},
    "input, with the rest in metadata": BESIDE
    | {"input": TURNS[1:], "metadata": {"system": SYSTEM["content"]} | SETTINGS},
    "a row with more columns": {"prompt": "Tide?", "response": "4 m", "model": "big"}
    | {"System Prompt": SYSTEM["content"], "tools": json.dumps(TOOLS)}
    | {"temperature": "0.2", "prompt_tokens": "50"},
    "messages as pandas prints them": BESIDE | {"messages": repr(TURNS)} | SETTINGS,
    "bodies as pandas prints them": {
        name: repr(body)
        for name, body in call(
            TURNS, request=SETTINGS, response=completion("4 m", prompt_tokens=50)
        ).items()
    },
    "a line encoded twice": json.dumps(
        call(TURNS, request=SETTINGS, response=completion("4 m", prompt_tokens=50))
    ),
}


@pytest.mark.parametrize("name", PRODUCERS)
def test_each_producer_gives_the_whole_request(name):
    [record] = read(PRODUCERS[name])
    assert (record["messages"], record["tools"]) == (TURNS, TOOLS)
    assert (record["settings"], record["output"]) == ({"temperature": 0.2}, assistant("4 m"))
    assert (record["requested_model"], record["input_tokens"]) == ("big", 50)
    assert (record["reasons"], record["left_out"]) == ([], [])


CUT = {"opik_truncated": True, "reason": "<omitted_due_to_size_30MB_error_code_413_400>"}
ATTACHED = user([{"type": "image_url", "image_url": {"url": {"type": "braintrust_attachment"}}}])


@pytest.mark.parametrize(
    ("entry", "reasons", "has_answer"),
    [
        (opik({"messages": TURNS}, {}), [], False),
        (opik({"messages": TURNS}, CUT), [], False),
        (opik(CUT, {"choices": CHOICES}), ["truncated"], True),
        (braintrust(TURNS, ITEMS, conversation={"id": "conv_1"}), ["server_state"], True),
        (braintrust(TURNS, ITEMS, conversation="chat-7", prompt={"id": "faq"}), [], True),
        (braintrust([ATTACHED], ITEMS), ["media"], True),
    ],
)
def test_what_a_producer_lost_or_never_had(entry, reasons, has_answer):
    [record] = read(entry)
    assert (record["reasons"], bool(record["output"])) == (reasons, has_answer)


def test_a_field_that_may_have_been_sent_is_named(cli):
    passages = {"retrieved_context": "High water at Dover is at six, and 4.1 m above the datum."}
    log = write("log.jsonl", [{"messages": TURNS, "score": 5, "prompt_version": "7"} | passages])
    found = readiness_of(cli, "check", log, "--show", "1")
    assert [warning["code"] for warning in found["warnings"]] == ["unread_fields"]
    assert found["shown"][0]["left_out"] == ["retrieved_context"]


def cells(prompt, response="4 m", **more):
    rows = [["prompt", "response", *more], [prompt, response, *more.values()]]
    with write("log.csv", "").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return records_of("log.csv")[0]


@pytest.mark.parametrize(
    "spelled",
    [
        json.dumps,
        repr,
        lambda turns: json.dumps(json.dumps(turns)),
        lambda turns: repr([{"name": None} | turn for turn in turns]),
        lambda turns: repr([tuple(turn.values()) for turn in turns]),
        lambda turns: json.dumps({"model": "big", "messages": turns}),
        lambda turns: "[" + "\n ".join(map(repr, turns)) + "]",
    ],
)
def test_a_cell_that_holds_messages_is_a_conversation(spelled):
    turns = [SYSTEM, user("It's {'high'} {at} \"six\", dtype=no?")]
    record = cells(spelled(turns), repr(assistant("4 m")))
    assert (record["messages"], record["output"]) == (turns, assistant("4 m"))


@pytest.mark.parametrize("spelled", [json.dumps, repr])
def test_a_cell_that_holds_the_parts_of_a_turn_is_that_turn(spelled):
    text = {"type": "text", "text": "Tide?"}
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    assert cells(spelled([text]))["messages"] == [user("Tide?")]
    assert cells(spelled([text, image]))["reasons"] == ["media"]


@pytest.mark.parametrize("response", ["4 m", ""])
def test_the_answer_at_the_end_of_a_cells_messages_is_not_sent(response):
    record = cells(json.dumps([*TURNS, assistant("4 m")]), response)
    assert (record["messages"], record["output"]) == (TURNS, assistant("4 m"))


@pytest.mark.parametrize(("last", "is_sent"), [("4 m", False), ("The height is", True)])
def test_a_request_that_was_logged_after_its_answer_joined_it(last, is_sent):
    turns = [*TURNS, assistant(last) | {"refusal": None}]
    [record] = read({"request": {"model": "big", "messages": turns}, "response": completion("4 m")})
    assert record["messages"] == (turns if is_sent else TURNS)


def test_a_result_that_the_agent_cut_itself_is_replayed():
    called = {"id": "c1", "type": "function", "function": {"name": "tide", "arguments": "{}"}}
    result = {"role": "tool", "tool_call_id": "c1", "content": "4 m, 3 m... (truncated 9 rows)"}
    turns = [*TURNS, {"role": "assistant", "tool_calls": [called]}, result]
    assert read({"request": {"model": "big", "messages": turns}})[0]["replayable"]


@pytest.mark.parametrize("mark", ["NULL", "\\N", "nan", "NaN", "<NA>", "#N/A", "None", "undefined"])
def test_a_tables_mark_for_no_value_is_no_text(mark):
    is_a_word = mark in ("None", "undefined")
    record = cells("Tide?", mark, system=mark, conversation_id=mark)
    assert record["messages"] == [user("Tide?")]
    assert (bool(record["output"]), bool(record["conversation_id"])) == (is_a_word, is_a_word)
    assert cells(mark)["reasons"] == ["no_input"]


@pytest.mark.parametrize(
    ("spelled", "count"),
    [
        *((f"1{mark}234", 1234) for mark in ",. '\u00a0\u202f"),
        *(("1.234.000", 1_234_000), ("2,000", 2000), ("1234.0", 1234), ("150.000", None)),
    ],
)
def test_numbers_as_a_spreadsheet_spells_them(spelled, count):
    record = cells("Tide?", prompt_tokens=spelled, max_tokens=spelled, temperature="0,7")
    assert (record["input_tokens"], record["settings"].get("max_tokens")) == (count, count)
    assert record["settings"]["temperature"] == 0.7


@pytest.mark.parametrize(
    "text",
    [
        *('[{"id": 1, "role": "admin"}]', '{"type": "bug"} Why?', "[1, 2]"),
        '[{"type": "text", "label": "Name"}]',
    ],
)
def test_other_json_in_a_cell_is_text(text):
    assert (cells(text, text)["messages"], cells("Hi", text)["output"]["content"]) == (
        [user(text)],
        text,
    )


@pytest.mark.parametrize("spelled", [json.dumps, repr])
def test_messages_that_are_cut_short_in_a_cell_are_no_prompt(spelled):
    assert cells(spelled(TURNS)[:50])["reasons"] == ["truncated"]


def counted_as(tokens, characters):
    return call("x" * characters, response=completion("4 m", prompt_tokens=tokens))


def test_far_more_tokens_than_text_are_counted_as_probably_incomplete(cli):
    entries = [counted_as(*one) for one in [(1100, 40), (900, 40), (3100, 4000), (2900, 4000)]]
    found = readiness_of(cli, "check", write("log.jsonl", entries))
    assert (found["replayable"], found["probably_incomplete"]) == (4, 2)
    assert found["warnings"][0]["message"].startswith("2 records probably incomplete")


def test_check_shows_what_would_be_sent(cli):
    log = write("log.jsonl", [call([]), call([SYSTEM, user("\x1b[2J[red]Tide?")]), call("Other")])
    shown = " ".join(cli("check", log, "--show", "1").out.split())
    assert "log.jsonl:2 big-1, replayable system Answer in metres. user" in shown
    assert "[red]Tide? logged answer 4.1 m" in shown
    assert "\x1b" not in shown and "Other" not in shown


def codes(cli, *command):
    return [warning["code"] for warning in cli(*command, "monitor.toml", "--json").json["warnings"]]


def test_an_older_readers_corpus_is_used_and_a_reingest_is_offered(cli, monkeypatch):
    write("logs/a.jsonl", [span(f"s{n}", chat()) for n in range(40)])
    write_monitor().write_text(write_monitor().read_text().replace("[contract]", CANDIDATE))
    with monkeypatch.context() as older:
        older.setattr(sources, "READER_REVISION", READER_REVISION - 1)
        cli("ingest", "monitor.toml")

    assert "older_reader" in codes(cli, "readiness")
    assert "older_reader" in codes(cli, "plan")
    assert "reingest_required" not in str(cli("plan", "monitor.toml", "--json").json)
    assert "older_reader" not in codes(cli, "ingest", "--reingest")


CANDIDATE = 'candidates = ["openai:gpt-4o-mini"]\n[contract]'


def test_a_call_that_now_reads_otherwise_is_not_stored_twice(cli, monkeypatch):
    write("logs/a.csv", f'prompt,response\n"{TURNS}",4 m\nPlain,5 m\n')
    write_monitor()
    with monkeypatch.context() as older:
        older.setattr(sources, "READER_REVISION", READER_REVISION - 1)
        older.setattr(table, "messages_in", lambda _cell: None)
        assert readiness_of(cli, "ingest", "monitor.toml")["distinct_system_prompts"] == 1

    write("logs/a.csv", "New,6 m\n", "a")
    found = readiness_of(cli, "ingest", "monitor.toml")
    assert (found["records"], found["distinct_system_prompts"]) == (3, 2)


@pytest.mark.parametrize(
    ("time", "records"), [("2026-05-31T09:30:00Z", 4), ("2026-05-31", 6)], ids=["time", "date"]
)
def test_nor_when_an_overlapping_export_brings_it_with_its_id_and_time(
    cli, monkeypatch, time, records
):
    def export(name, numbers):
        rows = (f'c{number},{time},"{TURNS}",4 m\n' for number in numbers)
        write(f"logs/{name}.csv", "id,timestamp,prompt,response\n" + "".join(rows))

    export("a", range(3))
    write_monitor()
    with monkeypatch.context() as older:
        older.setattr(sources, "READER_REVISION", READER_REVISION - 1)
        older.setattr(table, "messages_in", lambda _cell: None)
        cli("ingest", "monitor.toml")
    export("b", range(1, 4))

    found = readiness_of(cli, "ingest", "monitor.toml")

    assert (found["records"], found["duplicates"]) == (records, 6 - records)
    assert readiness_of(cli, "ingest", "monitor.toml", "--reingest")["records"] == 4


@pytest.mark.parametrize(
    ("file", "mode", "answers"),
    [("a", "a", ["4 m"]), ("b", "w", ["Much more"]), ("b", "w", [None, "Much more"])],
    ids=["appended", "in another file", "beside the first"],
)
def test_another_call_with_the_same_id_and_time_takes_no_older_ones_place(
    cli, monkeypatch, file, mode, answers
):
    occasion = {"id": "req-7", "timestamp": "2026-05-31T09:30:00Z"}
    first = call("Tide?", "4 m", **occasion)
    write("logs/a.jsonl", [call("Earlier"), first])
    write_monitor()
    with monkeypatch.context() as older:
        older.setattr(sources, "READER_REVISION", READER_REVISION - 1)
        cli("ingest", "monitor.toml")
    later = [call("Wind?", answer, **occasion) if answer else first for answer in answers]
    write(f"logs/{file}.jsonl", later, mode)

    assert readiness_of(cli, "ingest", "monitor.toml")["records"] == 3


def test_a_span_that_only_names_a_model_is_no_call():
    named = {"gen_ai.request.model": "big"}
    spans = span("tool", named), span("call", named | {"gen_ai.usage.input_tokens": 5})
    assert [record["span_id"] for record in read(*spans)] == ["call"]


def test_spans_and_their_log_events_in_one_document():
    def pairs(**values):
        return [{"key": key, "value": {"stringValue": value}} for key, value in values.items()]

    ids = {"traceId": "t1", "spanId": "s1"}
    own = ids | {"attributes": pairs(**{"gen_ai.operation.name": "chat"})}
    event = ids | {"eventName": "gen_ai.user.message", "attributes": pairs(content="Tide?")}
    [record] = read(
        {"resourceSpans": [{"scopeSpans": [{"spans": [own]}]}]}
        | {"resourceLogs": [{"scopeLogs": [{"logRecords": [event]}]}]}
    )
    assert (record["messages"], record["reasons"]) == ([user("Tide?")], [])


def test_a_cache_point_is_no_unknown_part():
    turn = user([{"text": "Tide?"}, {"cachePoint": {"type": "default"}}])
    [record] = read({"request": {"modelId": "big", "messages": [turn]}})
    assert (record["messages"], record["reasons"]) == ([user("Tide?")], [])
