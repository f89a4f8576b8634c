"""The worked examples, by the commands that their READMEs give."""

import re
import shlex
from pathlib import Path

import pytest

from examples.sandbox import sandbox


@pytest.fixture
def follow(tmp_path, monkeypatch, cli):
    """Types an example's commands, and gives the result of each."""

    def commands_of(name):
        monkeypatch.chdir(tmp_path / name)
        commands = re.findall(r"^switchgate (.+)", Path("README.md").read_text(), re.MULTILINE)
        return [cli(*shlex.split(command), "--json") for command in commands]

    with sandbox(tmp_path):
        yield commands_of


def verdicts(result):
    return {one["name"]: one["verdict"] for one in result.json["candidates"]}


def test_a_cheaper_model(follow):
    _, listed, pilot, plan, run = follow("cheaper-model")

    assert [one["id"] for one in listed.json["categories"] if one["critical"]] == ["refunds"]
    assert "Keep the contract" in pilot.json["candidates"][0]["next_step"]
    assert (plan.json["status"], plan.json["warnings"]) == ("ready", [])
    assert (verdicts(run), run.json["sample"]["strata"]["refunds"]) == ({"medium": "switch"}, 30)


def test_a_prompt_change_in_ci(follow):
    (broken,) = follow("prompt-change")
    (rule,) = re.findall(r"```text\n(.+\n)", Path("README.md").read_text())
    Path("prompt.txt").write_text(Path("prompt.txt").read_text() + rule)
    (mended,) = follow("prompt-change")

    assert (broken.code, verdicts(broken)) == (10, {"proposed": "hold"})
    assert broken.json["candidates"][0]["gates"]["critical"]["refunds"]["status"] == "fail"
    assert (mended.code, verdicts(mended)) == (0, {"proposed": "switch"})


def test_an_extractor_with_field_rules(follow):
    (run,) = follow("invoice-extractor")

    assert verdicts(run) == {"small": "switch", "tiny": "hold"}
    assert (
        "The fields that differ, with their pairs: amount"
        in run.json["candidates"][1]["reasons"][-1]
    )


def test_a_labeller_with_known_answers(follow):
    (run,) = follow("labeller")

    assert verdicts(run) == {"small": "switch", "tiny": "hold"}
    worst = run.json["candidates"][1]["known_answers"]["confusion"][0]
    assert (worst["label"], next(iter(worst["candidate"]["instead"]))) == ("shipping", "refunds")


def test_a_json_extractor(follow):
    (run,) = follow("json-extractor")

    assert verdicts(run) == {"small": "switch", "tiny": "hold"}
    assert run.json["spend"]["calls"] == 300


def test_an_agent(follow):
    (run,) = follow("agent")

    assert verdicts(run) == {"small": "switch", "hasty": "hold"}
    assert [one["tool"] for one in run.json["candidates"][1]["tools"] if one["lost"]] == [
        "cancel_order"
    ]
