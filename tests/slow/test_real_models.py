"""Whole Runs on real models, served by llama.cpp and Ollama.

So few makers publish models this small that the vendors here are stand-ins, and so are the prices.
llama.cpp answers under its file's name whatever id it is asked for, so that name is an alias.
"""

import json
from contextlib import ExitStack

import pytest

from switchgate.schemas.rows import AnswerText, Judgment, Replay
from tests.public_data import public_data
from tests.slow.servers import chat_models, free_port, llama_cpp, ollama
from tests.team import logged

pytestmark = pytest.mark.slow


def stand_in(name, base_url, price, cap, **more):
    prices = {"input_price": price, "output_price": 4 * price}
    vendor = f"stand-in for {name}"
    return (
        {"base_url": base_url, "model": name, "vendor": vendor, "max_output_tokens": cap}
        | prices
        | more
    )


def test_real_prompts_on_real_models_that_cannot_judge_give_no_switch(team):
    smallest, larger = chat_models()[:2]
    logs = [public_data("traffic/openai_chat"), public_data("traffic/openai_finetune")]
    team.set("", traffic={"paths": list(map(str, logs))}).set(
        "run", judges=["j1", "j2", "j3"], concurrency=2
    )
    with llama_cpp(larger) as big, llama_cpp(smallest) as small:
        team.settings["models"] = {
            "big": stand_in("big", big, 1.0, 160, aliases=[larger.name]),
            "small": stand_in("small", small, 0.2, 160, aliases=[smallest.name]),
            "j1": stand_in("j1", big, 1.0, 120, aliases=[larger.name]),
            "j2": stand_in("j2", small, 0.2, 120, aliases=[smallest.name]),
            "j3": stand_in("j3", small, 0.2, 120, aliases=[smallest.name]),
        }
        result = team.run().json

    decision = result["candidates"][0]
    print(json.dumps({key: decision[key] for key in ("verdict", "reasons", "pairs", "evidence")}))
    assert (result["status"], result["sample"]["size"]) == ("completed", 30)
    assert decision["verdict"] != "switch"
    assert decision["evidence"]["panel_check_caught"] < 9
    replays = team.stored().rows(Replay)
    assert sum(one.ending != "failed" for one in replays) >= 23
    assert {one.candidate for one in replays} == {None}
    assert any(one.score is not None for one in team.stored().rows(Judgment))
    assert result["spend"]["usd"] > result["spend"]["kept_usd"]


def test_each_route_of_llama_cpp_and_ollama_replays_tool_traffic(team, tmp_path):
    weather = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    tools = [{"type": "function", "function": {"name": "weather", "parameters": weather}}]
    call = {
        "id": "c1",
        "type": "function",
        "function": {"name": "weather", "arguments": '{"city": "Oslo"}'},
    }

    def turns(degrees):
        return [
            {"role": "user", "content": "How warm is it in Oslo?"},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c1", "content": f"{degrees} degrees Celsius"},
        ]

    lines = [
        logged(n, messages=turns(40 + n), tools=tools, max_completion_tokens=24) for n in range(30)
    ]
    team.log(lines).set("contract", compare="exact")
    model = next((path for path in chat_models() if "granite" in path.name), chat_models()[-1])
    with ExitStack() as servers:
        url = servers.enter_context(llama_cpp(model))
        ollama_url = servers.enter_context(ollama(model, "on-ollama", tmp_path))
        routes = {
            "chat": stand_in("chat", url, 1.0, 24, aliases=[model.name]),
            "responses": stand_in("responses", url, 1.0, 24, api="responses", aliases=[model.name]),
            "messages": stand_in("messages", url, 1.0, 24, host="anthropic", aliases=[model.name]),
            "ollama": stand_in("on-ollama", ollama_url, 1.0, 24, host="ollama"),
        }
        team.set("", models=routes).set("run", control="chat", judges=[], concurrency=2)
        result = team.set("run", candidates=["responses", "messages", "ollama"]).run().json

    assert result["status"] == "completed", result["pause_reason"]
    assert (result["spend"]["calls"], result["spend"]["kept_usd"]) == (120, 0)
    replays = team.stored().rows(Replay)
    assert all(one.ending in ("complete", "cut") and 0 < one.output_tokens <= 24 for one in replays)
    # An answer that gives the temperature shows that the tool's result reached the model.
    for route in (None, "responses", "messages", "ollama"):
        answers = [one.message for one in team.stored().rows(AnswerText) if one.candidate == route]
        assert sum("degrees" in answer or "°" in answer for answer in answers) >= 15, answers[:3]


def test_the_doctor_tells_what_each_route_of_llama_cpp_can_do(team):
    smallest, larger = chat_models()[:2]
    with llama_cpp(larger) as big, llama_cpp(smallest) as small:
        team.settings["models"] = {
            "big": stand_in("big", big, 1.0, 100, aliases=[larger.name]),
            "small": stand_in("small", small, 0.2, 100, aliases=[smallest.name]),
            "responses": stand_in(
                "responses", big, 1.0, 100, api="responses", aliases=[larger.name]
            ),
            "messages": stand_in(
                "messages", big, 1.0, 100, host="anthropic", aliases=[larger.name]
            ),
            "misnamed": stand_in("misnamed", big, 1.0, 100),
            "lost": stand_in("lost", f"{big}/wrong", 1.0, 100),
            "down": stand_in("down", f"http://127.0.0.1:{free_port()}/v1", 1.0, 100),
        }
        for entry in team.settings["models"].values():
            entry["parameters"] = {"temperature": 0}
        team.set("run", candidates=list(team.settings["models"])[1:], judges=[])
        found = team.command("doctor", "--json").json

    print(json.dumps(found))
    failed = [
        (model["name"], subject)
        for model in found["models"]
        for subject, check in model["checks"].items()
        if check["status"] == "failed"
    ]
    assert failed == [("misnamed", "model"), ("lost", "model"), ("down", "network")]
    assert {check["status"] for check in found["models"][0]["checks"].values()} == {"ok"}
    assert found["models"][1]["checks"]["tools"]["status"] == "warning"
    assert 0 < found["usd"] < 0.01
