"""The six checks of observed control, each on both sides of its threshold."""

import pytest

from tests.shortcuts import unjudged
from tests.team import CONTROL, logged, traffic


@pytest.fixture(autouse=True)
def observed(team):
    team.set("run", control_mode="observed")


def failed(team):
    """The failed checks. `run` must refuse just as `plan` does, and call nothing."""
    planned = team.plan().json["refusals"]
    if planned:
        assert team.run().json == {"status": "refused", "refusals": planned}
    assert team.host.received == []
    checks = {one["check"]: one for one in planned if one["code"] == "observed_control"}
    for refusal in checks.values():
        assert "`switchgate run monitor.toml --control-mode replayed`" in refusal["message"]
    return checks


def under(system, count, start=0):
    return [
        logged(
            n, messages=[{"role": "system", "content": system(n)}, {"role": "user", "content": "?"}]
        )
        for n in range(start, start + count)
    ]


def test_zero_retention(team):
    assert failed(team) == {}

    team.set("", name="private", zero_retention=True)

    assert list(failed(team)) == ["zero_retention"]


def test_classifier_version(team):
    assert failed(team) == {}

    team.age_first_part()

    assert failed(team)["classifier_version"]["figures"] == {"version": 1, "required": 2}


def test_sample(team):
    team.log(traffic(general=29) + [logged(100 + n, answered=False) for n in range(3)])

    checks = failed(team)

    assert {name: one["figures"] for name, one in checks.items()} == {
        "sample": {"usable": 29, "sample_size": 30}
    }
    assert failed(team.log([logged(200)], "more.jsonl")) == {}


def test_model_match_is_exact(team):
    team.log([logged(n, model="gpt-4o") for n in range(30)]).set("models.big", model="gpt-4o")
    assert failed(team) == {}

    team.log([logged(100, model="gpt-4o-mini")], "more.jsonl")

    refusal = failed(team)["model_match"]
    assert refusal["figures"] == {"records": 31, "others": {"gpt-4o-mini": 1}}
    assert 'The filter model = "gpt-4o" under [traffic] would pass.' in refusal["message"]
    assert failed(team.set("traffic", model="gpt-4o")) == {}


def test_an_alias_counts_unless_the_catalog_knows_it_as_another_model(team):
    team.log([logged(n, model="gpt-4o-2024-08-06") for n in range(40)])
    team.set("models.big", model="gpt-4o")

    assert "add it to the control's aliases" in failed(team)["model_match"]["message"]
    assert failed(team.set("models.big", aliases=["gpt-4o-2024-08-06"])) == {}
    team.set("models.big", aliases=["gpt-4o-2024-08-06", "gpt-4o-mini"])
    assert "gpt-4o-mini as gpt-4o-mini" in failed(team)["model_match"]["message"]


def test_the_served_model_counts_before_the_requested_one(team):
    line = logged(100)
    line["response"]["model"] = "fallback-1"

    refusal = failed(team.log([line], "more.jsonl"))["model_match"]

    assert refusal["figures"]["others"] == {"fallback-1": 1}


def test_records_that_name_no_model_need_the_users_word(team):
    team.log([logged(n, model=None) for n in range(40)])

    assert f'assume_model = "{CONTROL}"' in failed(team)["model_match"]["message"]
    assert failed(team.set("traffic", assume_model=CONTROL)) == {}
    assert "assumed_model" in [warning["code"] for warning in team.plan().json["warnings"]]


def test_system_prompt_must_be_one(team):
    assert failed(team.log(under(lambda n: "Be kind.", 40))) == {}

    refusal = failed(team.log(under(lambda n: "Be kind!", 1, 100), "more.jsonl"))["system_prompt"]

    assert refusal["figures"] == {"system_prompts": 2}
    offered = refusal["message"].partition('system_prompt = "')[2].partition('"')[0]
    assert failed(team.set("traffic", system_prompt=offered)) == {}


def test_versions_of_a_template_count_as_one_when_all_match(team):
    team.log(under(lambda n: f"Today is day {n}.\nBe kind.", 40))
    assert failed(team)["system_prompt"]["figures"] == {"system_prompts": 40}

    assert failed(team.set("traffic", system_prompt_pattern=r"Today is day \d+\.\sBe kind\.")) == {}

    team.log(under(lambda n: "You translate.", 1, 100), "more.jsonl")
    assert failed(team)["system_prompt"]["figures"] == {"system_prompts": 2}


def test_a_system_message_among_the_turns_fails(team):
    roles = ("user", "assistant", "system", "user")
    line = logged(100, messages=[{"role": role, "content": "Hello"} for role in roles])

    assert failed(team.log([line], "more.jsonl"))["system_prompt"]["figures"] == {"not_separate": 1}


@pytest.mark.parametrize(("answered", "expected"), [(90, {}), (89, {"output_coverage": 0.89})])
def test_output_coverage(team, answered, expected):
    team.log([logged(n, answered=n < answered) for n in range(100)])

    assert {name: one["figures"]["coverage"] for name, one in failed(team).items()} == expected


def test_every_failed_check_is_listed_and_replayed_mode_only_warns(team):
    team.log([logged(n, model="older", answered=n < 10) for n in range(40)])

    assert list(failed(team)) == ["sample", "model_match", "output_coverage"]

    result = unjudged(team).run("--control-mode", "replayed").json
    assert [warning["code"] for warning in result["warnings"]] == ["other_model"]
    assert 'The logs name "older" (40)' in result["warnings"][0]["message"]
