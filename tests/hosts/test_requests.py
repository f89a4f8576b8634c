"""How a logged request is written for each host."""

import json

import pytest

from switchgate.providers.draft import Unsendable
from switchgate.providers.hosts import headers_for
from switchgate.providers.makers import maker_of
from switchgate.providers.replies import Fault
from switchgate.providers.requests import blamed_settings, write_request
from switchgate.schemas.prompt import Prompt
from tests.hosts.models import HELLO, model_of, written

LOCAL = {"base_url": "http://127.0.0.1:8080/v1", "model": "any"}
FIND = {"name": "find", "description": "Finds.", "parameters": {"type": "object"}}
TOOLS = [{"type": "function", "function": FIND}]


def tool_turns(arguments='{"q": 1}'):
    calls = [
        {"id": id_, "type": "function", "function": {"name": "find", "arguments": arguments}}
        for id_ in ("a", "b")
    ]
    return [
        {"role": "system", "content": "Be brief."},
        *HELLO,
        {"role": "assistant", "content": "Looking.", "tool_calls": calls},
        {"role": "tool", "tool_call_id": "a", "content": "1"},
        {"role": "tool", "tool_call_id": "b", "content": "2"},
        {"role": "user", "content": "And?"},
    ]


@pytest.mark.parametrize(
    ("name", "url", "key"),
    [
        ("openai:gpt-4.1", "https://api.openai.com/v1/chat/completions", "OPENAI_API_KEY"),
        ("openai:o3-pro", "https://api.openai.com/v1/responses", "OPENAI_API_KEY"),
        (
            "anthropic:claude-haiku-4-5",
            "https://api.anthropic.com/v1/messages",
            "ANTHROPIC_API_KEY",
        ),
        (
            "gemini:gemini-2.5-flash",
            "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions",
            "GEMINI_API_KEY",
        ),
        (
            "openrouter:openai/gpt-4o",
            "https://openrouter.ai/api/v1/chat/completions",
            "OPENROUTER_API_KEY",
        ),
        ("ollama:llama3.1:8b", "http://127.0.0.1:11434/v1/chat/completions", None),
    ],
)
def test_host_and_model_need_no_catalog_entry(name, url, key):
    model = model_of(name)

    assert (write_request(model, Prompt(HELLO)).url, model.key_env) == (url, key)
    assert written(model)[0]["model"] == name.partition(":")[2]
    assert model.vendor
    assert (model.price is None) == name.startswith("ollama")


def test_a_hosts_usual_key_goes_to_no_other_address(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-only")

    assert headers_for(model_of("openai:gpt-4o"))["Authorization"] == "Bearer sk-for-openai-only"
    assert "Authorization" not in headers_for(model_of(host="openai", **LOCAL))
    assert "Authorization" not in headers_for(model_of(**LOCAL))


@pytest.mark.parametrize(
    ("model_id", "maker"),
    [
        ("ft:gpt-4o-mini-2024-07-18:acme::x1", "openai"),
        ("o4-mini", "openai"),
        ("openai/gpt-oss-120b", "openai"),
        ("us.anthropic.claude-3-7-sonnet-20250219-v1:0", "anthropic"),
        ("publishers/google/models/gemini-2.5-flash", "google"),
        ("deepseek-r1-distill-llama-70b", "deepseek"),
        ("mixtral-8x7b", "mistral"),
        ("ministral-8b", "mistral"),
        ("codestral-latest", "mistral"),
        ("Qwen/Qwen3-32B", "alibaba"),
        ("prod-eu-2", None),
        ("dolphin-2", None),
    ],
)
def test_makers(model_id, maker):
    assert maker_of(model_id) == maker


def test_tool_calls_and_results_on_anthropic():
    body, changes = written(
        model_of("anthropic:claude-haiku-4-5"),
        tool_turns(),
        TOOLS,
        tool_choice={"type": "function", "function": {"name": "find"}},
        parallel_tool_calls=False,
        stop="END",
        temperature=0.5,
        max_completion_tokens=99,
    )

    uses = [{"type": "tool_use", "id": id_, "name": "find", "input": {"q": 1}} for id_ in "ab"]
    results = [
        {"type": "tool_result", "tool_use_id": id_, "content": text} for id_, text in ("a1", "b2")
    ]
    assert body == {
        "model": "claude-haiku-4-5",
        "system": [{"type": "text", "text": "Be brief."}],
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "Hello"}]},
            {"role": "assistant", "content": [{"type": "text", "text": "Looking."}, *uses]},
            {"role": "user", "content": [*results, {"type": "text", "text": "And?"}]},
        ],
        "tools": [{"name": "find", "description": "Finds.", "input_schema": {"type": "object"}}],
        "tool_choice": {"type": "tool", "name": "find", "disable_parallel_tool_use": True},
        "stop_sequences": ["END"],
        "max_tokens": 99,
    }
    assert changes == ["dropped temperature"]


def test_the_older_anthropic_version_keeps_sampling_on_models_that_take_it():
    older = {"host": "anthropic", "api_version": "2023-06-01"}

    assert written(model_of(**older, model="claude-haiku-4-5-20251001"), temperature=0)[1] == []
    assert written(model_of(**older, model="claude-opus-4-7"), temperature=0)[1] == [
        "dropped temperature"
    ]


def test_arguments_that_are_no_object_have_no_anthropic_form():
    with pytest.raises(Unsendable, match="not a JSON object"):
        written(model_of("anthropic:claude-haiku-4-5"), tool_turns('{"q": '), TOOLS)


def test_tool_calls_and_results_on_the_responses_api():
    wanted = {"type": "json_schema", "json_schema": {"name": "r", "schema": {}, "strict": True}}

    body, changes = written(
        model_of("openai:gpt-5.6-terra"),
        tool_turns(),
        TOOLS,
        reasoning_effort="low",
        response_format=wanted,
    )

    call = {"type": "function_call", "name": "find", "arguments": '{"q": 1}'}
    assert body["input"][2:] == [
        {"type": "message", "role": "assistant", "content": "Looking."},
        call | {"call_id": "a"},
        call | {"call_id": "b"},
        {"type": "function_call_output", "call_id": "a", "output": "1"},
        {"type": "function_call_output", "call_id": "b", "output": "2"},
        {"type": "message", "role": "user", "content": "And?"},
    ]
    assert body["tools"] == [{"type": "function", "strict": False, **FIND}]
    assert body["text"] == {
        "format": {"type": "json_schema", "name": "r", "schema": {}, "strict": True}
    }
    assert (body["reasoning"], body["store"]) == ({"effort": "low"}, False)
    assert changes == ["sent through the Responses API"]


def test_the_older_function_calling_becomes_tools_on_a_strict_host():
    turns = [
        *HELLO,
        {
            "role": "assistant",
            "content": None,
            "function_call": {"name": "find", "arguments": "{}"},
        },
        {"role": "function", "name": "find", "content": "1"},
    ]

    body, changes = written(
        model_of("gemini:gemini-2.5-flash"), turns, functions=[FIND], function_call="auto"
    )

    assert body["messages"][1]["tool_calls"][0]["id"] == body["messages"][2]["tool_call_id"]
    assert (body["tools"], body["tool_choice"]) == (TOOLS, "auto")
    assert changes == ["renamed functions to tools", "added a stand-in thought signature"]


@pytest.mark.parametrize(
    ("entry", "logged", "sent", "changes"),
    [
        (LOCAL, {}, {"max_tokens": 4096}, []),
        (LOCAL, {"max_completion_tokens": 9000}, {"max_completion_tokens": 9000}, []),
        (LOCAL, {"max_tokens": -1}, {"max_tokens": 4096}, []),
        (
            LOCAL | {"max_output_tokens": 50},
            {"max_tokens": 80},
            {"max_tokens": 50},
            ["lowered the output cap to 50"],
        ),
        (
            {"host": "ollama", "model": "llama3"},
            {"max_completion_tokens": 80},
            {"max_tokens": 80},
            ["renamed max_completion_tokens to max_tokens"],
        ),
        (
            {"host": "openai", "model": "o3"},
            {"max_tokens": 80, "service_tier": "priority", "store": True, "top_p": 0.5},
            {"max_completion_tokens": 80, "service_tier": "default", "store": False},
            [
                "dropped service_tier",
                "dropped store",
                "dropped top_p",
                "renamed max_tokens to max_completion_tokens",
            ],
        ),
        (
            {"host": "openrouter", "model": "a/b", "extra_body": {"provider": {"zdr": True}}},
            {"stream": True, "n": 1},
            {
                "max_tokens": 4096,
                "provider": {"zdr": True, "data_collection": "deny", "require_parameters": True},
            },
            [],
        ),
    ],
)
def test_caps_and_what_could_raise_the_bill(entry, logged, sent, changes):
    assert written(model_of(**entry), **logged) == (
        {"model": entry["model"], "messages": HELLO} | sent,
        changes,
    )


def test_a_parameter_under_test_is_never_dropped():
    model = model_of(host="openai", model="o3", parameters={"temperature": 0})

    assert written(model, temperature=0)[0]["temperature"] == 0


@pytest.mark.parametrize(
    ("model_id", "effort", "keeps_sampling"),
    [
        ("gpt-5.1", None, True),
        ("gpt-5.2-2025-12-11", None, True),
        ("gpt-5.4-mini", None, True),
        ("gpt-5.4-mini", "low", False),
        ("gpt-5.4-pro", None, False),
        ("gpt-5.5", None, False),
        ("gpt-6-luna", "none", True),
    ],
)
def test_sampling_stays_while_a_model_does_not_reason(model_id, effort, keeps_sampling):
    model = model_of(f"openai:{model_id}")

    body, _ = written(model, temperature=0, stop="END", reasoning_effort=effort)

    assert ("temperature" in body, "stop" in body) == (keeps_sampling, False)


@pytest.mark.parametrize(
    ("model_id", "effort", "path"),
    [
        ("gpt-5.2", "low", "completions"),
        ("gpt-5.4-mini", "low", "responses"),
        ("gpt-5.4-mini", "none", "completions"),
        ("gpt-5.5", "low", "responses"),
        ("gpt-5.5", None, "completions"),
        ("gpt-daybreak-blue-latest", None, "responses"),
        ("gpt-rosalind-research", None, "responses"),
        ("gpt-6-luna-healthcare", "none", "responses"),
    ],
)
def test_the_api_that_takes_a_models_tools(model_id, effort, path):
    prompt = Prompt(HELLO, TOOLS, {"reasoning_effort": effort})

    assert write_request(model_of(f"openai:{model_id}"), prompt).url.endswith(path)


@pytest.mark.parametrize(("family", "choice"), [("haiku", "any"), ("sonnet", "auto")])
def test_which_claude_can_be_forced_to_call_a_tool(family, choice):
    model = model_of(f"anthropic:claude-{family}-5-5")

    assert written(model, tools=TOOLS, tool_choice="required")[0]["tool_choice"] == {"type": choice}


@pytest.mark.parametrize(
    ("schema", "is_kept"),
    [
        ({"type": "string", "format": "date"}, True),
        ({"type": "string", "format": "regex"}, False),
        ({"type": "array", "minItems": 1}, True),
        ({"type": "array", "minItems": 2}, False),
    ],
)
def test_constraints_that_anthropic_enforces_stay_in_the_schema(schema, is_kept):
    wanted = {"type": "json_schema", "json_schema": {"schema": schema}}

    body, _ = written(model_of("anthropic:claude-haiku-4-5"), response_format=wanted)

    assert (body["output_config"]["format"]["schema"] == schema) == is_kept


def test_ollama_gets_a_tools_result_as_one_text():
    turns = tool_turns()
    turns[3]["content"] = [{"type": "text", "text": text} for text in "12"]

    body, changes = written(model_of("ollama:llama3.2"), turns, TOOLS)

    assert body["messages"][3] == {"role": "tool", "tool_call_id": "a", "content": "1\n2"}
    assert changes == ["joined the parts of messages"]


@pytest.mark.parametrize(
    "said",
    [
        '"llama3.2" does not support thinking',
        'think value "medium" is not supported for this model',
        "invalid reasoning value: 'minimal'",
        "Thinking level MINIMAL is not supported for this model.",
        "Budget 0 is invalid. This model only works in thinking mode.",
    ],
)
def test_ollama_and_gemini_refuse_an_effort_in_their_own_words(said):
    prompt = Prompt(HELLO, [], {"reasoning_effort": "minimal", "seed": 1})
    request = write_request(model_of("ollama:llama3.2"), prompt)

    blamed = blamed_settings(Fault("rejected", "HTTP 400", said), request, ())

    assert blamed == {("reasoning_effort", b'"minimal"')}


def test_gemini_gets_one_system_message_and_results_that_name_their_function():
    turns = [*tool_turns(), {"role": "developer", "content": "Use metres."}]

    body, changes = written(model_of("gemini:gemini-2.5-flash"), turns, TOOLS)

    system, *others = body["messages"]
    assert system == {"role": "system", "content": "Be brief.\n\nUse metres."}
    assert [(turn["role"], turn.get("name")) for turn in others[2:]] == [
        *[("tool", "find")] * 2,
        ("user", None),
    ]
    assert "joined the system messages" in changes


@pytest.mark.parametrize("model_id", ["gemini-3.5-flash-lite", "gemini-3.6-flash"])
def test_recent_gemini_models_take_no_prefill_or_sampling(model_id):
    turns = [*HELLO, {"role": "assistant", "content": "Well,"}]

    assert written(model_of("gemini:gemini-3.5-flash"), turns, top_p=1)[1] == []
    assert written(model_of(f"gemini:{model_id}"), top_p=1)[1] == ["dropped top_p"]
    with pytest.raises(Unsendable, match="no prefill"):
        written(model_of(f"gemini:{model_id}"), turns)


AZURE = "https://mine.openai.azure.com"


@pytest.mark.parametrize(
    ("route", "entry", "sent_to"),
    [
        ("", {}, "v1/chat/completions"),
        ("/openai/v1/", {"api_version": "preview"}, "v1/chat/completions"),
        (
            "/openai",
            {"api_version": "2025-04-01-preview"},
            "deployments/gpt-4o/chat/completions?api-version=2025-04-01-preview",
        ),
        (
            "/openai/deployments/eu/chat/completions",
            {},
            "deployments/eu/chat/completions?api-version=2024-10-21",
        ),
        ("/openai/responses", {"api": "responses"}, "v1/responses"),
    ],
)
def test_azure_takes_each_address_that_its_portal_shows(route, entry, sent_to):
    model = model_of(host="azure", model="gpt-4o", base_url=AZURE + route, **entry)

    assert write_request(model, Prompt(HELLO)).url == f"{AZURE}/openai/{sent_to}"


def test_azures_responses_api_is_asked_for_the_deployment_in_the_address():
    url = f"{AZURE}/openai/deployments/eu"
    model = model_of(host="azure", model="gpt-4o", base_url=url, api="responses")

    assert json.loads(write_request(model, Prompt(HELLO)).body)["model"] == "eu"


@pytest.mark.parametrize(
    ("version", "cap_field"),
    [
        ("2024-08-01-preview", "max_tokens"),
        ("2024-09-01-preview", "max_completion_tokens"),
        ("v1", "max_completion_tokens"),
    ],
)
def test_older_azure_versions_know_only_the_older_cap(version, cap_field):
    model = model_of(host="azure", model="gpt-41-mini", base_url=AZURE, api_version=version)

    body, _ = written(model, temperature=0, max_completion_tokens=9)

    assert body == {"model": "gpt-41-mini", "messages": HELLO, "temperature": 0, cap_field: 9}
