"""Requests and replies that hosts treat in ways of their own."""

import json

import pytest

from switchgate.providers.catalog import resolve
from switchgate.providers.draft import Unsendable
from switchgate.schemas.monitor_file import load_monitor
from switchgate.schemas.prompt import pieces_of
from switchgate.tasks.engine.prompt import read_verdict
from switchgate.tasks.ingest.records.requests import read_request
from tests.hosts.models import HELLO, model_of, written
from tests.hosts.test_clouds import GEMINI, TOOLS, calling
from tests.hosts.test_replies import RESPONSES, chat, read
from tests.team import JUDGES

VERDICT = '{"reason": "B is right.", "verdict": "B>>A"}'


def test_anthropic_gets_a_nullable_enum_without_its_types_and_strict_tools_as_strict():
    size = {"type": ["string", "null"], "enum": ["S", None]}
    schema = {"type": "object", "properties": {"size": size}}
    function = {"name": "order", "strict": True, "parameters": schema}
    tools = [{"type": "function", "function": one} for one in (function, function | {"strict": 0})]
    wanted = {"type": "json_schema", "json_schema": {"name": "r", "schema": schema}}

    body, _ = written(model_of("anthropic:claude-haiku-4-5"), HELLO, tools, response_format=wanted)

    closed = schema | {"properties": {"size": {"enum": ["S", None]}}, "additionalProperties": False}
    assert body["output_config"]["format"]["schema"] == closed
    assert body["tools"] == [
        {"name": "order", "strict": True, "input_schema": closed},
        {"name": "order", "input_schema": schema},
    ]


def test_openrouter_keeps_text_private_unless_the_entry_says_otherwise():
    own = {"provider": {"data_collection": "allow"}}
    logged = {"order": ["groq"], "data_collection": "allow"}
    by_address = model_of(base_url="https://openrouter.ai/api/v1", model="a/b")

    assert written(by_address, provider=logged)[0]["provider"] == {
        "order": ["groq"],
        "data_collection": "deny",
        "require_parameters": True,
    }
    assert written(model_of(host="openrouter", model="a/b", extra_body=own))[0]["provider"] == {
        "data_collection": "allow",
        "require_parameters": True,
    }


def test_end_users_ids_go_to_the_controls_address_and_no_other(team):
    monitor = load_monitor(team.set("models.j1", base_url="http://127.0.0.1:1/v1").write())
    ids = {"user": "ann", "safety_identifier": "ann", "metadata": {"user_id": "ann"}}
    ids |= {"prompt_cache_key": "ann", "session_id": "ann"}

    same, (new, changes) = (written(resolve(monitor, one), **ids) for one in ("small", "j1"))

    assert ids.items() <= same[0].items()
    assert "ann" not in json.dumps(new)
    assert changes == [f"dropped {name}" for name in sorted(ids)]


@pytest.mark.parametrize(
    "name", ["gemini-flash-latest", "gemini-2.5-flash-latest", "gemini-2.5-flash", "gemini-2.5-pro"]
)
def test_an_id_that_a_newer_gemini_answers_is_sent_what_that_one_needs(name):
    model = model_of(f"gemini:{name}")

    _, changes = written(model, calling("find"), TOOLS, temperature=0)

    assert changes == ["added a stand-in thought signature", "dropped temperature"]
    with pytest.raises(Unsendable, match="prefill"):
        written(model, [*HELLO, {"role": "assistant", "content": "Well"}])


def test_vertex_reroutes_nothing():
    model = model_of(**GEMINI | {"model": "gemini-2.5-pro"})

    assert written(model, calling("find"), TOOLS, temperature=0)[1] == []
    assert model.price.tiers[0].output == 10


def test_a_logged_phase_goes_back_to_the_responses_api_and_to_no_other():
    said = {"type": "message", "role": "assistant", "content": "Looking.", "phase": "commentary"}
    call = {"type": "function_call", "call_id": "c", "name": "find", "arguments": "{}"}
    result = {"type": "function_call_output", "call_id": "c", "output": "Found."}
    messages = read_request({"input": [*HELLO, said, call, result]}).messages

    assert written(model_of(RESPONSES), messages, TOOLS)[0]["input"][1:] == [said, call, result]
    for other in ("openrouter:a/b", "anthropic:claude-haiku-4-5"):
        body, changes = written(model_of(other), messages, TOOLS)
        assert ("phase" in json.dumps(body), changes) == (False, ["dropped phase from messages"])


def test_an_answer_that_thinking_cuts_in_two_is_joined_with_nothing():
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    parts = [
        thought,
        {"type": "text", "text": '["left '},
        thought,
        {"type": "text", "text": 'ear"]'},
    ]

    assert read(chat(content=parts)).message["content"] == '["left ear"]'


@pytest.mark.parametrize("arguments", ["", " ", None, "null", {}, "{}"])
def test_a_call_without_arguments_is_the_same_however_it_is_written(arguments):
    call = {"name": "find", "arguments": arguments}
    item = {"type": "function_call", "call_id": "c", **call}

    replies = read(chat(tool_calls=[{"function": call}])), read({"output": [item]}, model=RESPONSES)

    assert [pieces_of(one.message)[1] for one in replies] == [[("find", "{}")]] * 2


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        ('<thought>{"verdict": "A>B"} No.</thought>' + VERDICT, -2),
        ('\n<thinking>{"verdict": "A>B"}</thinking>\n' + VERDICT, -2),
        ('[THINK]{"verdict": "A>B"}[/THINK]' + VERDICT, -2),
        ('{"reason": "A leaks </thought>.", "verdict": "B>A"}', -1),
        ('```json\n{\n"reason": "A says "later".\n",\n"verdict": "B>>A"\n}\n``` ', -2),
        ('{"verdict": "A>B", "reason": "B says "no"."}', 1),
        ('{"reason": "B says "verdict": "A>>B" here", "verdict": "B>>A"}', None),
        ('B wrote {"reason": "A says "no".", "verdict": "B>>A"}', None),
    ],
)
def test_a_verdict_is_read_past_thinking_and_bare_quotes_but_never_from_a_quotation(reply, score):
    assert getattr(read_verdict(reply), "score", None) == score


def test_a_verdict_counts_from_the_field_for_reasoning_and_an_answer_does_not(team):
    for judge in JUDGES:
        usual = team.host.models[judge].answer
        team.host.script(
            judge, lambda body, usual=usual: {"content": "", "reasoning_content": usual(body)}
        )

    assert team.decide()["pairs"] == {"loss": 0, "level": 30, "win": 0, "unresolved": 0}
    fault = read(chat(content="", reasoning_content="{}"))
    assert (fault.kind, "reasoning_content" in fault.what) == ("empty", True)
