"""The printed configuration. The slow suite gives it to a real LiteLLM proxy."""

import pytest
import yaml

from tests.shortcuts import unjudged
from tests.team import CANDIDATE, CONTROL, answering, error, logged, traffic

KEY = "sk-secret-0123456789abcdef"


def litellm(team, *options):
    printed = team.cli("rollout", "latest", "--format", "litellm", *options)
    assert printed.code == 0, printed.err
    return printed.out, yaml.safe_load(printed.out)


def deployments(config, *keys):
    return [tuple(map(one["litellm_params"].get, keys)) for one in config["model_list"]]


def test_a_share_does_what_was_tested_and_names_only_the_keys_variable(team, host, monkeypatch):
    monkeypatch.setenv("SMALL_KEY", KEY)
    team.log([logged(number, top_p=0.5) for number in range(40)])
    host.fail(CANDIDATE, error(400, "Unsupported parameter: top_p"), lambda body: "top_p" in body)
    team.set("models.small", api_key_env="SMALL_KEY", parameters={"temperature": 0})
    unjudged(team).set("contract", variable=["model", "parameters"]).decide()

    text, config = litellm(team, "--share", "0.1")
    plain = team.cli("rollout", "latest", "--format", "json", "--share", "0.1")

    sent = host.bodies(CANDIDATE)[-1]
    assert config["model_list"][0] == {
        "model_name": CONTROL,
        "litellm_params": {
            "model": f"hosted_vllm/{CANDIDATE}",
            "api_base": host.url,
            "api_key": "os.environ/SMALL_KEY",
            "max_tokens": sent.get("max_tokens") or sent["max_completion_tokens"],
            "additional_drop_params": ["top_p"],
            "temperature": 0,
            "weight": 1000,
        },
    }
    assert deployments(config, "model", "weight")[1] == (f"hosted_vllm/{CONTROL}", 9000)
    assert plain.json["default"] == {"small": 0.1, "big": 0.9}
    assert plain.json["way_back"]["default"] == {"big": 1}
    assert KEY not in text + plain.out and "Nobody has approved" in text
    way_back = text.partition("prints too:\n")[2].replace("#   ", "")
    assert yaml.safe_load(way_back) == litellm(team, "--share", "0")[1]
    assert deployments(yaml.safe_load(way_back), "model") == [(f"hosted_vllm/{CONTROL}",)]


def test_a_route_becomes_tags_and_an_excluded_category_stays(team):
    odd = 'légal: "x" #1\x1b'
    team.log(traffic(billing=40, refunds=10, **{odd: 5})).set("traffic", exclude_categories=[odd])
    team.set("routes.mixed", default="small", categories={"refunds": "big"})
    unjudged(team).set("run", candidates=["mixed"]).decide()

    assert deployments(litellm(team)[1], "model", "tags") == [
        (f"hosted_vllm/{CANDIDATE}", ["default"]),
        (f"hosted_vllm/{CONTROL}", ["refunds", odd]),
    ]


def test_a_prompt_is_given_in_json_and_refused_for_litellm(team):
    (team.folder / "prompt.txt").write_text("Be brief.")
    team.settings["models"]["small"] = team.entry(CONTROL) | {"system_prompt_file": "prompt.txt"}
    team.set("contract", variable="system_prompt", min_savings="none").decide()

    assert team.cli("rollout", "latest").json["models"]["small"]["system_prompt"] == "Be brief."
    assert "--format json" in team.cli("rollout", "latest", "--format", "litellm").err


@pytest.mark.parametrize(("share", "cause"), [("10", "0.1 for 10%"), ("nan", "0.1"), ("1", "hold")])
def test_no_configuration_for_a_hold_or_a_wrong_share(team, host, share, cause):
    host.script(CANDIDATE, answering("Sure", wrong=lambda question: True))
    team.set("contract", compare="exact").decide()

    refused = team.cli("rollout", "latest", "--share", share)

    assert (refused.code, cause in refused.err, refused.out) == (2, True, "")
