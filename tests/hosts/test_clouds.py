"""Bedrock, Vertex and Entra, as far as they can be tested without the clouds' libraries."""

import sys

import pytest

from switchgate.providers.catalog import catalog_name, resolve
from switchgate.providers.credentials import source_of
from switchgate.providers.draft import Unsendable
from switchgate.providers.replies import Fault
from switchgate.providers.requests import blamed_settings, write_request
from switchgate.schemas.errors import InputError
from switchgate.schemas.model import Usage
from switchgate.schemas.monitor_file import load_monitor
from switchgate.schemas.prompt import Prompt, pieces_of
from tests.hosts.models import HELLO, model_of, written
from tests.hosts.test_replies import read

HAIKU = "anthropic.claude-haiku-4-5-20251001-v1:0"
PROFILE = f"arn:aws:bedrock:eu-west-1:111122223333:inference-profile/eu.{HAIKU}"
NOVA = {"host": "bedrock", "region": "us-east-1", "model": "us.amazon.nova-pro-v1:0"}
GEMINI = {"host": "vertex", "region": "global", "project": "shop", "model": "gemini-3.5-flash"}
TOOLS = [{"type": "function", "function": {"name": "find", "parameters": {"type": "object"}}}]


def calling(*names):
    calls = [{"id": one, "type": "function", "function": {"name": one}} for one in names]
    results = [{"role": "tool", "tool_call_id": one, "content": one} for one in names[::-1]]
    return [*HELLO, {"role": "assistant", "content": None, "tool_calls": calls}, *results, *HELLO]


@pytest.mark.parametrize(
    ("entry", "url"),
    [
        (NOVA, "bedrock-runtime.us-east-1.amazonaws.com/model/us.amazon.nova-pro-v1%3A0/converse"),
        (
            NOVA | {"api": "chat"},
            "bedrock-runtime.us-east-1.amazonaws.com/openai/v1/chat/completions",
        ),
        (
            GEMINI,
            "aiplatform.googleapis.com/v1/projects/shop/locations/global/publishers/google/models/"
            "gemini-3.5-flash:generateContent",
        ),
        (
            GEMINI | {"region": "eu", "model": "claude-haiku-4-5@20251001"},
            "aiplatform.eu.rep.googleapis.com/v1/projects/shop/locations/eu/publishers/anthropic/"
            "models/claude-haiku-4-5@20251001:rawPredict",
        ),
        (
            GEMINI | {"region": "us-east5", "api": "chat"},
            "us-east5-aiplatform.googleapis.com/v1/projects/shop/locations/us-east5/endpoints/"
            "openapi/chat/completions",
        ),
    ],
)
def test_the_address_follows_from_the_region_and_the_model(entry, url):
    assert write_request(model_of(**entry), Prompt(HELLO)).url == f"https://{url}"


@pytest.mark.parametrize(
    ("model", "maker", "rate"),
    [
        (f"global.{HAIKU}", "anthropic", 1.0),
        (f"eu.{HAIKU}", "anthropic", 1.1),
        (PROFILE, "anthropic", 1.1),
        ("us.amazon.nova-pro-v1:0", "amazon", 0.8),
        ("global.amazon.unheard-of-v1:0", "amazon", None),
        ("us.meta.llama3-3-70b-instruct-v1:0", "meta", 0.72),
        ("us.writer.palmyra-x5-v1:0", "writer", 0.6),
        ("arn:aws:bedrock:us-east-1:111122223333:application-inference-profile/a1b2", None, None),
    ],
)
def test_a_bedrock_id_tells_its_maker_and_price(model, maker, rate):
    found = model_of(**NOVA | {"model": model})

    assert found.vendor == maker
    assert (found.price and found.price.tiers[0].input) == pytest.approx(rate)


def test_every_clouds_id_of_a_model_is_the_same_model():
    ids = (PROFILE, f"global.{HAIKU}", "claude-haiku-4-5@20251001", "claude-haiku-4-5-20251001")

    assert {catalog_name(one) for one in ids} == {"claude-haiku-4-5"}


def test_gemini_gets_results_in_the_order_of_their_calls_and_in_a_turn_of_their_own():
    contents = written(model_of(**GEMINI), calling("a", "b"), TOOLS)[0]["contents"]

    assert [one["role"] for one in contents] == ["user", "model", "user", "user"]
    assert [part["functionResponse"]["name"] for part in contents[2]["parts"]] == ["a", "b"]
    assert ["thoughtSignature" in part for part in contents[1]["parts"]] == [True, False]


def test_converse_has_no_way_to_forbid_tools():
    body, changes = written(model_of(**NOVA), HELLO, TOOLS, tool_choice="none", temperature=1.5)

    assert "toolConfig" not in body
    assert changes == ["lowered temperature to 1", "dropped tools, since tool_choice is none"]
    with pytest.raises(Unsendable, match="earlier tool calls"):
        written(model_of(**NOVA), calling("find"), TOOLS, tool_choice="none")


def test_an_entrys_own_fields_leave_the_output_cap_in_place():
    gemini = model_of(**GEMINI, extra_body={"generationConfig": {"topK": 5}})
    nova = model_of(**NOVA, extra_body={"inferenceConfig": {"topP": 1}}, parameters={"top_k": 5})

    assert written(gemini, max_tokens=9)[0]["generationConfig"] == {"maxOutputTokens": 9, "topK": 5}
    body = written(nova, max_tokens=9, top_k=5)[0]
    assert body["inferenceConfig"] == {"maxTokens": 9, "topP": 1}
    assert body["additionalModelRequestFields"] == {"top_k": 5}


def test_converse_replies_leave_out_reasoning_and_count_the_cache():
    use = {"toolUse": {"toolUseId": "t", "name": "find", "input": {}}}
    blocks = [{"reasoningContent": {"reasoningText": {"text": "Hm."}}}, {"text": "Yes."}, use]
    usage = {"inputTokens": 5, "outputTokens": 7, "cacheReadInputTokens": 20}
    body = {"output": {"message": {"content": blocks}}, "stopReason": "max_tokens", "usage": usage}

    reply = read(body, model=NOVA)

    assert pieces_of(reply.message) == ("Yes.", [("find", "{}")])
    assert (reply.usage, reply.was_cut) == (Usage(25, 7, 20), True)


def test_gemini_replies_leave_out_thoughts_and_bill_them():
    parts = [{"text": "Hm.", "thought": True}, {"text": "Yes."}, {"functionCall": {"name": "find"}}]
    usage = {"promptTokenCount": 5, "candidatesTokenCount": 2, "thoughtsTokenCount": 30}
    body = {"candidates": [{"content": {"parts": parts}}], "usageMetadata": usage}

    reply = read(body | {"modelVersion": "gemini-3.5-flash"}, model=GEMINI)

    assert pieces_of(reply.message) == ("Yes.", [("find", "{}")])
    assert (reply.usage, reply.model) == (Usage(5, 32), "gemini-3.5-flash")


@pytest.mark.parametrize(
    ("entry", "status", "body", "kind"),
    [
        (NOVA, 400, {"message": "The provided model identifier is invalid."}, "no_model"),
        (
            NOVA,
            400,
            {"message": "Invocation with on-demand throughput isn't supported"},
            "no_model",
        ),
        (NOVA, 403, {"Message": "The security token is expired"}, "bad_key"),
        (NOVA, 424, {"message": "The model failed."}, "server_error"),
        (NOVA, 429, {"message": "Too many tokens, please wait."}, "rate_limited"),
        (NOVA, 429, {"message": "Too many tokens per day, please wait."}, "no_quota"),
        (GEMINI, 200, {"promptFeedback": {"blockReason": "SAFETY"}}, "filtered"),
        (GEMINI, 200, {"candidates": [{"finishReason": "RECITATION"}]}, "filtered"),
        (GEMINI, 200, {"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}, "empty"),
    ],
)
def test_the_clouds_faults(entry, status, body, kind):
    assert read(body, status, model=entry).kind == kind


def test_a_setting_that_bedrock_refuses_is_known_by_its_name_there():
    request = write_request(model_of(**NOVA), Prompt(HELLO, settings={"stop": "x", "top_p": 1}))
    fault = Fault("rejected", "HTTP 400", "This model doesn't support the stopSequences field.")

    assert [name for name, _ in blamed_settings(fault, request, ())] == ["stop"]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"host": "bedrock"}, "needs a region"),
        ({"host": "vertex", "region": "eu"}, "needs a project"),
        ({"host": "bedrock", "region": "elsewhere.example/"}, "the cloud's own id"),
        ({"region": "eu"}, "only for the host bedrock or vertex or azure"),
        ({"api": "converse"}, "only for the host bedrock"),
        ({"host": "azure", "auth": "entra", "api_key_env": "KEY"}, "only one of"),
        ({"api_key_block": "sk-hush"}, "not hold the key"),
        ({"proxy": "http://me:hush@proxy:3128"}, "proxy_auth_env"),
        ({"proxy": "proxy:3128"}, "must be a URL"),
        ({"client_key": "key.pem"}, "needs client_cert"),
        (GEMINI | {"extra_body": {"generationConfig": {"candidateCount": 8}}}, "cannot set"),
        (NOVA | {"extra_body": {"inferenceConfig": {"maxTokens": 9999}}}, "cannot set"),
    ],
)
def test_an_entry_that_cannot_work_says_why(team, keys, said):
    with pytest.raises(InputError, match=said) as refusal:
        load_monitor(team.set("models.small", **keys).write())

    assert "hush" not in str(refusal.value)


def test_a_missing_library_is_refused_with_its_extra_and_a_bedrock_key_needs_none(
    team, monkeypatch
):
    for library in ("botocore.auth", "google.auth", "azure.identity"):
        monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK", raising=False)
    team.set("models.j1", **NOVA).set("models.j2", **GEMINI)
    team.set("models.j3", host="azure", auth="entra")

    refusals = [one for one in team.plan().json["refusals"] if one["code"] == "missing_key"]

    extras = [one["message"].partition("'.[")[2].partition("]")[0] for one in refusals]
    assert extras == ["bedrock", "vertex", "azure"]
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "a-bedrock-key")
    assert model_of(**NOVA).key_env == "AWS_BEARER_TOKEN_BEDROCK"


def test_an_extension_that_calls_its_host_bedrock_keeps_that_name(team, monkeypatch):
    (team.folder / "own_bedrock.py").write_text(
        "from switchgate.extend import Extension, ModelHost\n"
        "host = ModelHost(path='own', write=dict, read=dict)\n"
        "extension = Extension(hosts={'bedrock': host})\n"
    )
    monkeypatch.syspath_prepend(team.folder)
    team.set("", extensions=["own_bedrock:extension"]).set("models.small", host="bedrock")

    model = resolve(load_monitor(team.write()), "small")

    assert write_request(model, Prompt(HELLO)).url == f"{team.host.url}/own"
    assert source_of(model) is None
