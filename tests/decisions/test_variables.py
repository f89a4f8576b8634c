"""Prompts and parameters under test, retired models, and traffic that is not prose."""

import pytest

from switchgate.tasks.engine.rules import same_json
from tests.decisions.helpers import bases
from tests.team import CANDIDATE, CONTROL, JUDGES, answering, error, logged, number_in, traffic


def under(system_prompt):
    def line(number):
        system = {"role": "system", "content": system_prompt.format(number)}
        return logged(number, messages=[system, {"role": "user", "content": f"Question {number}?"}])

    return [line(number) for number in range(30)]


def codes(team):
    return [one["code"] for one in team.plan().json["refusals"]]


@pytest.mark.parametrize(("against", "seen"), [("control", "Be long."), ("candidate", "Be brief.")])
def test_a_combination_changes_only_what_it_names(team, against, seen):
    (team.folder / "rubric.txt").write_text("A wrong {date} is material.")
    edits = [{"find": "long", "replace": "brief"}]
    team.log(under("User {}. Be long.")).set("contract", judge_against=against)
    team.set(
        "contract", variable=["model", "system_prompt", "parameters"], rubric_file="rubric.txt"
    )

    team.set("models.small", system_prompt_edits=edits, parameters={"temperature": 0}).decide()

    for model, ending, temperature in ((CONTROL, "long", None), (CANDIDATE, "brief", 0)):
        for body in team.host.bodies(model):
            assert body["messages"][0]["content"] == f"User {number_in(body)}. Be {ending}."
            assert body.get("temperature") == temperature
    judged = [body["messages"] for body in team.host.bodies(*JUDGES) if "Sure" in str(body)]
    assert all("A wrong {date} is material." in told["content"] for told, _ in judged)
    assert {seen in material["content"] for _, material in judged} == {True}


def test_a_prompt_that_would_not_apply_to_every_record_is_refused(team):
    (team.folder / "prompt.txt").write_text("Be brief.")
    team.log(under("User {}.")).set("contract", variable=["model", "system_prompt"])

    assert codes(team.set("models.small", system_prompt_file="prompt.txt")) == ["variable_mismatch"]
    edits = [{"find": "User 1", "replace": "Guest"}]
    team.set("models.small", system_prompt_file=None, system_prompt_edits=edits)
    assert codes(team) == ["variable_mismatch"]


def test_a_model_that_is_gone_can_be_replaced_by_a_dearer_one(team):
    team.host.fail(CONTROL, error(404, "This model was retired."))
    team.set("models.big", input_price=None, output_price=None, api_key_env="LONG_GONE")
    team.set("models.small", input_price=99.0).set("contract", min_savings="none")

    small = team.decide("--control-mode", "observed")

    assert (small["verdict"], small["gates"]["savings"]) == ("switch", None)
    assert team.host.bodies(CONTROL) == []


def test_exact_comparison_seats_no_panel(team):
    labelling = answering("Certainly:", lambda question: number_in(question) < 9)
    team.log(traffic(general=30)).host.script(CANDIDATE, lambda body: f" {labelling(body)}\n")

    small = team.set("contract", compare="exact").decide()

    assert bases(team) == {("loss", "differs"): 9, ("level", "identical"): 21}
    assert (small["panel"], small["preference"], team.host.bodies(*JUDGES)) == ([], None, [])


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ('{"a": 1, "b": [2]}', '{"b":[2.0],"a":1}', True),
        ('{"a": 1}', '{"a": "1"}', False),
        ('{"a": 1}', '{"a": true}', False),
        ("[1, 2]", "[2, 1]", False),
        ("9007199254740993", "9007199254740992", False),
        ('{"a": 1}', '```json\n{"a": 1}\n```', False),
    ],
)
def test_json_goes_by_value_in_text_and_in_tool_calls(first, second, same):
    def calling(arguments):
        return {"tool_calls": [{"function": {"name": "file", "arguments": arguments}}]}

    assert same_json({"content": first}, {"content": second}) == same
    assert same_json(calling(first), calling(second)) == same
