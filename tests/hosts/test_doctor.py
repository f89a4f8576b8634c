"""`switchgate doctor`: each fault is named, with its fix, and hides no other model's."""

import json
from dataclasses import replace

import pytest

from switchgate.sandbox.demo import demo_monitor
from switchgate.sandbox.provider import Response
from tests.team import CANDIDATE, CONTROL, JUDGES, always, error

CALL = {"name": "get_weather", "arguments": '{"city_name": "Oslo"}'}
SUBJECTS = ["network", "key", "model", "tools", "json", "price"]


def capable(request):
    if request.get("tools"):
        return {"content": None, "tool_calls": [{"id": "c1", "type": "function", "function": CALL}]}
    return '{"city_name": "Oslo"}' if "response_format" in request else "OK"


def sound_judge(request):
    text = request["messages"][-1]["content"]
    is_first = text.find("It is four") < text.find("It is seven")
    return json.dumps({"reason": "Four is right.", "verdict": "A>>B" if is_first else "B>>A"})


@pytest.fixture
def team(team):
    for model in (CONTROL, CANDIDATE):
        team.host.script(model, capable)
    team.host.script(JUDGES[0], sound_judge)
    return team.set("run", judges=["j1"])


def examined(team):
    result = team.command("doctor", "--json")
    assert result.code == {"ok": 0, "failed": 10}[result.json["status"]]
    return {model["name"]: model for model in result.json["models"]}


def statuses(model):
    """A letter for each subject: ok, warning, failed or skipped."""
    return "".join(model["checks"][subject]["status"][0] for subject in SUBJECTS)


def said(model):
    return " ".join(check["message"] for check in model["checks"].values())


def test_working_models_cost_under_a_cent_and_nothing_is_read_or_stored(team, home):
    found = team.command("doctor", "--json").json

    assert found["status"] == "ok"
    assert [statuses(model) for model in found["models"]] == ["oooooo", "oooooo", "ooosoo"]
    assert found["usd"] == pytest.approx(team.host.bill)
    assert (len(team.host.received), found["usd"] < 0.01) == (8, True)
    assert "Question" not in json.dumps(team.host.bodies())
    assert not home.home.exists()


def uses(field):
    return lambda body: field in body


@pytest.mark.parametrize(
    ("response", "when", "expected", "advice"),
    [
        (error(401), uses("model"), "ofssso", "api_key_env"),
        (error(429, "insufficient_quota"), uses("model"), "ofssso", "Top it up"),
        (error(404, "No such model."), uses("model"), "osfsso", "No such model."),
        (Response(200, b"<html>Sign in</html>"), uses("model"), "fsssso", "no JSON object"),
        (error(400, "No tools here."), uses("tools"), "ooowoo", "No tools here."),
        (error(400, "response_format is unsupported"), uses("response_format"), "oooowo", "JSON"),
        (error(401), uses("tools"), "ooofso", "api_key_env"),
    ],
    ids=["key", "quota", "id", "portal", "tools", "schema", "midway"],
)
def test_a_hosts_fault_is_put_under_its_subject(team, response, when, expected, advice):
    team.host.fail(CONTROL, response, when)

    found = examined(team)

    assert (statuses(found["big"]), statuses(found["small"])) == (expected, "oooooo")
    assert advice in said(found["big"])
    assert "new Run" not in said(found["big"])


@pytest.mark.parametrize(
    ("entry", "expected", "advice"),
    [
        ({"api_key_env": "UNSET_KEY"}, "sfssso", "UNSET_KEY"),
        ({"ca_bundle": "missing.pem"}, "fsssso", "missing.pem"),
        ({"input_price": None}, "ooooof", "input_price"),
        ({"input_price": None, "model": "smal"}, "osfssf", 'Check the id "smal"'),
        ({"aliases": ["gpt-4o-mini"]}, "oowooo", "2027-01-14"),
        ({"max_output_tokens": 2}, "ooowwo", "cut at 2 tokens"),
        ({"output_price": 100_000}, "sssssf", "Raise run_ceiling_usd"),
    ],
    ids=["key", "authority", "price", "typo", "shutdown", "cap", "ceiling"],
)
def test_an_entrys_fault_is_put_under_its_subject(team, entry, expected, advice):
    found = examined(team.set("models.small", **entry))

    assert (statuses(found["small"]), statuses(found["j1"])) == (expected, "ooosoo")
    assert advice in said(found["small"])
    assert (found["small"]["usd"] is None) == (expected == "ooooof")


def test_a_parameter_that_the_host_refuses_is_found(team):
    team.host.fail(CANDIDATE, error(400, "Unsupported: top_k"), uses("top_k"))

    small = examined(team.set("models.small", parameters={"top_k": 3}))["small"]

    assert (statuses(small), "top_k" in said(small)) == ("osfsso", True)


def test_a_reply_of_the_other_side_fails_the_id(team):
    team.host.intercept = lambda request, answer: replace(
        reply := answer(), body=reply.body | {"model": CONTROL}
    )

    found = examined(team)

    assert (statuses(found["big"]), statuses(found["small"])) == ("oooooo", "oofsso")
    assert CONTROL in said(found["small"])


@pytest.mark.parametrize(
    ("judge", "expected"), [(always("A>>B"), "oooswo"), (lambda _: "The first.", "ooosfo")]
)
def test_what_answers_but_does_not_do_as_asked_is_found(team, judge, expected):
    team.host.script(CANDIDATE, lambda _: "It is sunny in Oslo.")
    team.host.script(JUDGES[0], judge)

    found = examined(team)

    assert (statuses(found["small"]), statuses(found["j1"])) == ("ooowwo", expected)


def test_the_demos_models_answer_questions_that_are_not_about_the_shop(cli, tmp_path):
    with demo_monitor(tmp_path / "demo") as monitor:
        assert cli("doctor", monitor, "--json").json["status"] == "ok"


def test_each_model_of_a_route_is_tried_once(team):
    team.set("routes.mixed", default="small", categories={"refunds": "big"})

    found = examined(team.set("run", candidates=["mixed"]))

    assert [model["roles"] for model in found.values()] == [["control"], ["candidate"], ["judge"]]


def test_an_observed_control_is_not_called_and_needs_no_key(team):
    team.set("run", control_mode="observed").set("models.big", api_key_env="UNSET_KEY")

    assert (statuses(examined(team)["big"]), team.host.bodies(CONTROL)) == ("ssssso", [])


def test_the_summary_names_the_fix_and_never_the_key(team, monkeypatch):
    monkeypatch.setenv("SMALL_KEY", "sk-0123456789abcdef")
    team.host.fail(CANDIDATE, error(401, "sk-0123456789abcdef is [bold]wrong\x1b[2J."))

    shown = team.set("models.small", api_key_env="SMALL_KEY").command("doctor")

    assert "Put a working one in SMALL_KEY. The host said: [key] is [bold]wrong" in shown.out
    assert "A Run cannot use small yet." in shown.out
    assert "\x1b" not in shown.out
