"""The makers' own SDKs and ours against one recorder, with each cloud's real credential library."""

import asyncio
import base64
import json
import logging
import os
import re
import socket
import time
from importlib import import_module
from pathlib import Path
from urllib.parse import unquote

import pytest

from switchgate.providers.credentials import Keyring
from switchgate.providers.network_path import network_path_of
from switchgate.providers.requests import write_request
from switchgate.providers.sending import new_client, send
from switchgate.schemas.prompt import Prompt
from tests.hosts.models import HELLO, model_of, written
from tests.team import CANDIDATE, CONTROL, JUDGES

pytestmark = pytest.mark.slow

KEY = "a-key-of-some-length"
HAIKU = "eu.anthropic.claude-haiku-4-5-20251001-v1:0"
SYSTEM, QUESTION, RESULT = "Be brief.", "Where is order 7?", "In Oslo."
ORDER = {
    "type": "object",
    "properties": {"id": {"type": "integer"}},
    "required": ["id"],
    "additionalProperties": False,
}
SCHEMA = {
    "type": "object",
    "properties": {
        "state": {"type": ["string", "null"], "enum": ["sent", "lost", None]},
        "days": {"type": "integer", "minimum": 0, "description": "Until it comes."},
    },
    "required": ["state", "days"],
    "additionalProperties": False,
}
FIND = {"name": "find", "description": "Finds an order."}
TOOLS = [{"type": "function", "function": FIND | {"parameters": ORDER, "strict": True}}]
CALL = {"id": "c1", "type": "function", "function": {"name": "find", "arguments": '{"id": 7}'}}
MESSAGES = [
    {"role": "system", "content": SYSTEM},
    {"role": "user", "content": QUESTION},
    {"role": "assistant", "tool_calls": [CALL], "content": None},
    {"role": "tool", "tool_call_id": "c1", "content": RESULT},
]
FORMAT = {"type": "json_schema", "json_schema": {"name": "state", "schema": SCHEMA}}
PROMPT = Prompt(MESSAGES, TOOLS, {"max_tokens": 200, "response_format": FORMAT})


@pytest.fixture
def recorder(monkeypatch, tmp_path_factory):
    """Should a library look for any other machine, it finds none, and the test fails."""
    for library in ("anthropic", "azure.identity", "boto3", "google.genai", "openai"):
        pytest.importorskip(library)
    sought, resolve = [], socket.getaddrinfo

    def only_loopback(host, *more, **named):
        if host not in ("127.0.0.1", "localhost"):
            sought.append(host)
            raise socket.gaierror(f"{host} is not on loopback")
        return resolve(host, *more, **named)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    for name in list(os.environ):
        if re.match("AWS_|AZURE_|GOOGLE_|ANTHROPIC_|OPENAI_", name):
            monkeypatch.delenv(name)
    with import_module("tests.slow.recorder").Recorder() as serving:
        for name, value in serving.environment(tmp_path_factory.mktemp("cloud")).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("KEY", KEY)
        yield serving
        serving.shutdown()
    assert sought == []


def ours(**entry):
    model = model_of(**entry)

    async def call():
        request, keyring = write_request(model, PROMPT), Keyring([model])
        headers = await keyring.headers(model, request)
        async with new_client(network_path_of(model)) as client:
            return await send(client, request, headers, 30, keyring.secrets)

    reply = asyncio.run(call())
    assert reply.message["content"] == "Fine.", reply
    assert (reply.usage.input, reply.usage.output) == (20, 5)


def authorization(call):
    """Its kind and scope. The recorder has checked the signature or the token itself."""
    given = call.headers.get("authorization") or call.headers.get("api-key")
    given = given or f"Bearer {call.headers['x-api-key']}"
    return re.sub(r"(?<=-token-)\w+|(?<=Credential=)\w+/\d+|, SignedHeaders.*", "", given)


def assert_alike(recorder, body_of=lambda call: call.body):
    theirs, mine = recorder.calls
    assert unquote(mine.path) == unquote(theirs.path)
    assert authorization(mine) == authorization(theirs)
    assert mine.body == body_of(theirs)


def entra(scope):
    from azure.identity import DefaultAzureCredential, get_bearer_token_provider

    return get_bearer_token_provider(DefaultAzureCredential(), scope)


def google_credentials():
    """They are fetched here, as an SDK's own refresh may also ask Google about the account."""
    import google.auth
    from google.auth.transport.requests import Request
    from google.oauth2.credentials import Credentials

    found, _ = google.auth.default(scopes=["https://www.googleapis.com/auth/cloud-platform"])
    found.refresh(Request())
    return Credentials(found.token)


def claude_client(host, url):
    """The SDK's client, and our entry for the same place."""
    import anthropic

    if host == "anthropic":
        entry = {"host": host, "api_key_env": "KEY"}
        return anthropic.Anthropic(base_url=url, api_key=KEY), entry
    if host == "foundry":
        tokens = entra("https://ai.azure.com/.default")
        client = anthropic.AnthropicFoundry(base_url=url, azure_ad_token_provider=tokens)
        return client, {"host": "anthropic", "auth": "entra"}
    if host == "vertex":
        client = anthropic.AnthropicVertex(
            base_url=f"{url}/v1", region="eu", project_id="shop", credentials=google_credentials()
        )
        return client, {"host": host, "region": "eu", "project": "shop"}
    client = anthropic.AnthropicBedrock(base_url=url, aws_region="eu-west-1")
    return client, {"host": "bedrock", "region": "eu-west-1"}


@pytest.mark.parametrize(
    ("host", "model"),
    [
        ("anthropic", "claude-haiku-4-5"),
        ("foundry", "claude-haiku-4-5"),
        ("vertex", "claude-haiku-4-5@20251001"),
        ("bedrock", HAIKU),
        ("bedrock", f"arn:aws:bedrock:eu-west-1:111122223333:inference-profile/{HAIKU}"),
        ("bedrock with a key", HAIKU),
    ],
)
def test_claude_is_asked_as_anthropics_sdk_asks(recorder, monkeypatch, host, model):
    from anthropic import transform_schema

    if host == "bedrock with a key":
        monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", KEY)
    # The SDK keeps one AWS session for all its clients, and the last test's keys with it.
    import_module("anthropic._cloud_clients.aws._auth")._get_session.cache_clear()
    client, entry = claude_client(host, recorder.url)
    use = {"type": "tool_use", "id": "c1", "name": "find", "input": {"id": 7}}
    result = {"type": "tool_result", "tool_use_id": "c1", "content": RESULT}

    client.messages.create(
        model=model,
        max_tokens=200,
        system=[{"type": "text", "text": SYSTEM}],
        messages=[
            {"role": "user", "content": [{"type": "text", "text": QUESTION}]},
            {"role": "assistant", "content": [use]},
            {"role": "user", "content": [result]},
        ],
        tools=[FIND | {"input_schema": transform_schema(ORDER), "strict": True}],
        output_config={"format": {"type": "json_schema", "schema": transform_schema(SCHEMA)}},
    )
    ours(**entry, model=model, base_url=recorder.url)

    assert_alike(recorder)
    assert len({call.path for call in recorder.token_requests}) <= 1


@pytest.mark.parametrize(
    "schema",
    [
        {"type": ["string", "null"], "format": "date", "maxLength": 10, "title": "Day"},
        {"type": "array", "items": {"type": "string", "format": "colour"}, "minItems": 2},
        {"type": ["object", "null"], "additionalProperties": {"type": "string"}},
        {"oneOf": [{"const": 1, "type": "integer"}, {"type": "null"}], "default": None},
        {"$ref": "#/$defs/A", "title": "A", "$defs": {"A": {"type": "string", "enum": ["a"]}}},
        {"type": "object", "enum": [{"a": 1}]},
    ],
)
def test_schemas_are_closed_as_anthropics_sdk_closes_them(schema):
    wanted = {"type": "json_schema", "json_schema": {"schema": schema}}

    body, _ = written(model_of("anthropic:claude-haiku-4-5"), HELLO, response_format=wanted)

    theirs = pytest.importorskip("anthropic").transform_schema(schema)
    assert body["output_config"]["format"]["schema"] == theirs


def test_converse_is_asked_as_boto3_asks(recorder):
    import boto3
    from anthropic import transform_schema

    model = "eu.amazon.nova-pro-v1:0"
    client = boto3.Session().client("bedrock-runtime", "eu-west-1", endpoint_url=recorder.url)
    use = {"toolUse": {"toolUseId": "c1", "name": "find", "input": {"id": 7}}}
    result = {"toolResult": {"toolUseId": "c1", "content": [{"text": RESULT}]}}
    wanted = {"name": "state", "schema": json.dumps(transform_schema(SCHEMA))}

    client.converse(
        modelId=model,
        system=[{"text": SYSTEM}],
        messages=[
            {"role": "user", "content": [{"text": QUESTION}]},
            {"role": "assistant", "content": [use]},
            {"role": "user", "content": [result]},
        ],
        toolConfig={
            "tools": [{"toolSpec": FIND | {"inputSchema": {"json": ORDER}, "strict": True}}]
        },
        inferenceConfig={"maxTokens": 200},
        outputConfig={"textFormat": {"type": "json_schema", "structure": {"jsonSchema": wanted}}},
    )
    ours(host="bedrock", region="eu-west-1", model=model, base_url=recorder.url)

    theirs, mine = (call.body for call in recorder.calls)
    for body in (theirs, mine):
        described = body["outputConfig"]["textFormat"]["structure"]["jsonSchema"]
        described["schema"] = json.loads(described["schema"])
    assert mine == theirs
    assert len({(call.path, authorization(call)) for call in recorder.calls}) == 1
    recorder.calls[-1].raw += b" "
    assert recorder.respond(recorder.calls[-1])[0] == 403


def test_gemini_on_vertex_is_asked_as_googles_sdk_asks(recorder):
    from google import genai

    client = genai.Client(
        vertexai=True,
        project="shop",
        location="eu",
        credentials=google_credentials(),
        http_options={"base_url": recorder.url, "api_version": "v1"},
    )
    # The SDK takes bytes and sends them in base64, and the host must see these very letters.
    signature = base64.urlsafe_b64decode("skip_thought_signature_validator")
    use = {"function_call": {"name": "find", "args": {"id": 7}}, "thought_signature": signature}
    result = {"function_response": {"name": "find", "response": {"output": RESULT}}}

    client.models.generate_content(
        model="gemini-3.5-flash",
        contents=[
            {"role": "user", "parts": [{"text": QUESTION}]},
            {"role": "model", "parts": [use]},
            {"role": "user", "parts": [result]},
        ],
        config={
            "system_instruction": SYSTEM,
            "tools": [{"function_declarations": [FIND | {"parameters_json_schema": ORDER}]}],
            "max_output_tokens": 200,
            "response_mime_type": "application/json",
            "response_json_schema": SCHEMA,
        },
    )
    ours(
        host="vertex", region="eu", project="shop", model="gemini-3.5-flash", base_url=recorder.url
    )

    # Google's APIs take either spelling of a field, and its SDK mixes them.
    assert_alike(
        recorder,
        lambda call: json.loads(
            call.raw.replace(b"parameters_json_schema", b"parametersJsonSchema")
        ),
    )


@pytest.mark.parametrize("auth", [{"auth": "entra"}, {"api_key_env": "KEY"}], ids=["entra", "key"])
def test_azure_is_asked_as_openais_sdk_asks(recorder, auth):
    import openai

    tokens = entra("https://cognitiveservices.azure.com/.default")
    given = {"azure_ad_token_provider": tokens} if "auth" in auth else {"api_key": KEY}
    client = openai.AzureOpenAI(azure_endpoint=recorder.url, api_version="2024-10-21", **given)

    client.chat.completions.create(
        model="prod",
        messages=MESSAGES,
        tools=TOOLS,
        response_format=FORMAT,
        max_completion_tokens=200,
    )
    ours(host="azure", base_url=recorder.url, api_version="2024-10-21", model="prod", **auth)

    assert_alike(recorder)
    assert len({call.path for call in recorder.token_requests}) == ("auth" in auth)


def test_openai_is_asked_as_its_sdk_asks(recorder):
    import openai

    openai.OpenAI(base_url=recorder.url, api_key=KEY).chat.completions.create(
        model="gpt-5.4",
        messages=MESSAGES,
        tools=TOOLS,
        response_format=FORMAT,
        max_completion_tokens=200,
        store=False,
        service_tier="default",
    )
    ours(host="openai", base_url=recorder.url, api_key_env="KEY", model="gpt-5.4")

    assert_alike(recorder)


SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
SIGNED = [
    *MESSAGES[:2],
    MESSAGES[2] | {"tool_calls": [CALL | {"extra_content": SIGNATURE}]},
    MESSAGES[3] | {"name": "find"},
]
PRIVATE = {"provider": {"data_collection": "deny", "require_parameters": True}}


@pytest.mark.parametrize(
    ("host", "model", "messages", "more"),
    [
        ("gemini", "gemini-3.8-flash", SIGNED, {}),
        ("openrouter", "qwen/qwen3.7-plus", MESSAGES, PRIVATE),
    ],
    ids=["gemini", "openrouter"],
)
def test_hosts_that_point_to_openais_sdk_are_asked_as_it_asks(
    recorder, host, model, messages, more
):
    import openai

    openai.OpenAI(base_url=recorder.url, api_key=KEY).chat.completions.create(
        model=model,
        messages=messages,
        tools=TOOLS,
        response_format=FORMAT,
        max_tokens=200,
        extra_body=more,
    )
    ours(host=host, base_url=recorder.url, api_key_env="KEY", model=model)

    assert_alike(recorder)


def on_the_clouds(team, recorder):
    """Each model of the team gets a cloud of its own, and answers as it did before."""
    bedrock = {"host": "bedrock", "region": "eu-west-1"}
    vertex = {"host": "vertex", "region": "eu", "project": "shop"}
    places = {
        "big": (CONTROL, bedrock | {"model": HAIKU}),
        "small": (CANDIDATE, bedrock | {"model": "eu.amazon.nova-lite-v1:0"}),
        "j1": (JUDGES[0], vertex | {"model": "gemini-3.5-flash"}),
        "j2": (JUDGES[1], {"host": "azure", "auth": "entra", "model": "gpt-5.4"}),
        "j3": (JUDGES[2], team.entry(JUDGES[2]) | {"api_key_block": "judge-key"}),
    }

    def answer(call, messages):
        named = unquote(call.path) + call.body.get("model", "")
        (simulated,) = [name for name, entry in places.values() if entry["model"] in named]
        time.sleep(0.03)
        return team.host.models[simulated].answer({"messages": messages})

    recorder.answer = answer
    models = {name: entry | {"base_url": recorder.url} for name, (_, entry) in places.items()}
    team.set("", models=models).set("run", judges=["j1", "j2", "j3"], concurrency=1)


def test_tokens_are_renewed_in_mid_run_and_no_credential_is_kept(team, recorder, caplog):
    from prefect.blocks.system import Secret
    from prefect.logging.handlers import APILogHandler

    caplog.set_level(logging.DEBUG)
    on_the_clouds(team, recorder)
    recorder.fresh_seconds = 2
    (refusal,) = team.plan().json["refusals"]
    assert (refusal["code"], '"judge-key"' in refusal["message"]) == ("missing_key", True)
    Secret(value=KEY).save("judge-key")
    usual = recorder.answer
    # Part of the way through, a host turns down the credentials and quotes them.
    recorder.answer = lambda call, messages: (
        (403, {"message": str(call.headers)})
        if len(recorder.calls) == 30
        else usual(call, messages)
    )

    paused = team.run()
    resumed = team.cli("resume", "latest", "--json")

    assert (paused.code, "[key]" in paused.out + paused.err) == (4, True), paused.out
    assert resumed.json["candidates"][0]["verdict"] == "switch", resumed.out
    sent = " ".join(str(call.headers) for call in recorder.calls[30:])
    used = {cloud: sum(one in sent for one in tokens) for cloud, tokens in recorder.issued.items()}
    print(used, len(recorder.calls))
    assert min(used.values()) >= 2
    assert f"Bearer {KEY}" in [call.headers["authorization"] for call in recorder.calls]
    APILogHandler().flush()
    folders = (team.folder, Path(os.environ["PREFECT_HOME"]))
    kept = [path.read_bytes() for one in folders for path in one.rglob("*") if path.is_file()]
    kept.append("".join([caplog.text, paused.out, paused.err, resumed.out, resumed.err]).encode())
    assert [found for one in kept for found in re.findall(rb".{0,80}\w+-token-\w{32}", one)] == []
    assert not any(KEY.encode() in one for one in kept)


def test_credentials_that_are_gone_refuse_a_run_or_pause_it(team, recorder, monkeypatch):
    on_the_clouds(team, recorder)
    team.set("models.j3", api_key_block=None)
    recorder.fresh_seconds = 1
    with monkeypatch.context() as patch:
        patch.delenv("AWS_CONTAINER_CREDENTIALS_FULL_URI")
        refused = team.run()
    usual = recorder.respond
    recorder.respond = lambda call: (
        (400, {"error": "invalid_grant"})
        if call.path == "/token/google" and len(recorder.calls) > 10
        else usual(call)
    )

    paused = team.run().json

    assert (refused.code, "aws sso login" in refused.out) == (3, True)
    assert "gcloud auth application-default login" in paused["pause_reason"]
    assert paused["spend"]["kept_usd"] == 0
