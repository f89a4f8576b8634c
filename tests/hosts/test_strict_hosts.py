"""Every host, against a fake that is as strict as the real one."""

import json
from collections import Counter
from functools import partial
from urllib.parse import urlsplit

import pytest

from switchgate.providers.draft import Unsendable
from switchgate.providers.requests import write_request
from switchgate.sandbox.provider import SimulatedProvider
from switchgate.schemas.prompt import read_prompt
from switchgate.store.corpus import open_corpus
from tests.hosts import strict
from tests.hosts.models import model_of
from tests.public_data import public_data
from tests.team import CANDIDATE, fact, logged

TOOLS = [{"type": "function", "function": {"name": "find"}}]


def call(id_):
    return {"id": id_, "type": "function", "function": {"name": "find", "arguments": "{}"}}


def awkward(number):
    """A request with most of what some host refuses."""
    long_id = "functions.find:" + "0" * 40
    messages = [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "Hi", "cache_control": {"a": 1}}]},
        {"role": "assistant", "tool_calls": [call(long_id), call("b")], "reasoning": "Hm."},
        {"role": "tool", "tool_call_id": "b", "content": "2"},
        {"role": "user", "content": "Hurry"},
        {"role": "tool", "tool_call_id": long_id, "content": "1"},
        {"role": "assistant", "content": "Found.", "tool_calls": [], "annotations": []},
        {"role": "user", "content": f"Question {number}?"},
    ]
    settings = {"temperature": 0.2, "seed": 1, "stop": "END", "n": 2, "max_tokens": 50, "top_k": 5}
    stored = {"store": True, "metadata": {"a": "b"}, "stream": True, "parallel_tool_calls": False}
    return logged(
        number, messages=messages, tools=TOOLS, tool_choice="required", **settings, **stored
    )


@pytest.fixture
def rejections(host, monkeypatch):
    monkeypatch.setenv("HOST_KEY", strict.KEY)
    return strict.serve_strictly(host, partial(SimulatedProvider.respond, host))


def move(team, name, kind):
    """Serve one of the team's models from another kind of host."""
    entry, usual = (
        strict.entry_at(team.host.url.removesuffix("/v1"), kind),
        team.settings["models"][name],
    )
    team.host.models[entry["model"]] = team.host.models[usual["model"]]
    team.set(f"models.{name}", **entry)
    return entry["model"]


@pytest.mark.parametrize("kind", strict.ENTRIES)
@pytest.mark.usefixtures("same_answers")
def test_awkward_traffic_replays_on_each_host_and_what_changed_is_reported(team, rejections, kind):
    team.log([awkward(number) for number in range(30)])
    move(team, "small", kind)

    result = team.run().json

    small = result["candidates"][0]
    assert (rejections, small["verdict"], small["pairs"]["level"]) == ([], "switch", 30)
    changes = [one["message"] for one in small["notices"] if one["code"] == "request_changed"]
    assert "dropped n (30)" in changes[-1]
    assert result["spend"]["usd"] == pytest.approx(team.host.bill)


def test_judges_sit_on_other_hosts(team, rejections):
    move(team, "j1", "anthropic recent")
    move(team, "j2", "openai responses only")
    move(team, "j3", "gemini")
    team.host.script(CANDIDATE, lambda body: f"Outstanding {fact(body['messages'][0]['content'])}")

    assert (team.decide()["pairs"]["win"], rejections) == (30, [])


@pytest.mark.usefixtures("same_answers")
def test_a_record_that_a_host_cannot_take_is_set_aside_before_any_call(team, rejections):
    prefill = [
        {"role": "user", "content": "Question 0?"},
        {"role": "assistant", "content": "It is"},
    ]
    team.log([logged(n, messages=prefill if n % 2 else None) for n in range(60)])
    move(team, "small", "anthropic recent")

    result = team.run().json

    (warning,) = result["warnings"]
    assert (rejections, result["candidates"][0]["pairs"]["level"]) == ([], 30)
    assert (warning["code"], "takes no prefill (small)" in warning["message"]) == (
        "set_aside",
        True,
    )
    assert team.plan("--sample-size", 31).json["refusals"][0]["figures"]["usable"] == 30


@pytest.mark.usefixtures("expectations")
def test_every_public_record_is_accepted_by_every_host_or_set_aside(team, home):
    folders = [path for path in public_data("traffic").iterdir() if path.name.islower()]
    team.set("traffic", paths=[str(path) for path in folders]).ingest()
    stored = open_corpus(home, "support").scan().select("prompt").drop_nulls().collect()
    prompts = [read_prompt(text) for text in stored["prompt"]]
    fates = Counter()

    for kind in strict.ENTRIES:
        model = model_of(**strict.entry_at("http://127.0.0.1", kind))
        for prompt in prompts:
            try:
                request = write_request(model, prompt)
                _, check, _ = strict.route(
                    urlsplit(request.url)._replace(scheme="", netloc="").geturl()
                )
                check(json.loads(request.body))
                fates["accepted"] += 1
            except Unsendable:
                fates["set aside"] += 1
            except strict.Rejected as reason:
                fates[f"{kind}: {reason}"] += 1

    assert fates.keys() <= {"accepted", "set aside"}, fates
    assert len(prompts) > 500
    assert fates["set aside"] < 0.01 * fates["accepted"]
