"""Ways in which a candidate could look cheaper or better than it is."""

from collections import Counter

import pytest

from tests.runs.trouble import paused, resumed
from tests.team import CANDIDATE, CONTROL, answering, error, logged, number_in, traffic

pytestmark = pytest.mark.usefixtures("no_report")


@pytest.fixture
def labeller(team):
    """Needs no judges, so that these Runs are short."""
    team.host.script(CONTROL, answering("Logged:"))
    team.host.script(CANDIDATE, answering("Logged:"))
    return team.set("contract", compare="exact")


def edit_replies(team, model, edit):
    def intercept(request, answer):
        response = answer()
        if request.body["model"] == model:
            edit(number_in(request.body), response.body)
        return response

    team.host.intercept = intercept


def notices(candidate):
    return {notice["code"]: notice["message"] for notice in candidate["notices"]}


@pytest.mark.parametrize(
    ("settings", "usage"), [({}, {"prompt_tokens": 3000}), ({"n": 8}, {"completion_tokens": 48})]
)
def test_an_observed_control_is_priced_only_for_what_is_replayed(labeller, settings, usage):
    lines = [logged(number, **settings) for number in range(60)]
    for line in lines:
        line["response"]["usage"] |= usage
    labeller.log(lines).set("models.small", input_price=15.0, output_price=45.0)

    small = labeller.decide("--control-mode", "observed")

    assert small["verdict"] == "hold"
    assert small["gates"]["savings"]["estimate"] == pytest.approx(-0.5, abs=0.1)


def test_savings_count_what_the_host_says_that_it_charged(labeller):
    edit_replies(labeller, CANDIDATE, lambda _, reply: reply["usage"].update(cost=0.002))

    small = labeller.decide()

    assert (small["verdict"], "surcharged" in notices(small)) == ("hold", True)
    assert small["cost"]["candidate_usd"] == pytest.approx(0.002)


def test_wins_do_not_offset_answers_that_ran_into_the_cap(team):
    def runaway(number, reply):
        if number % 5 == 0:
            reply["choices"][0] = {"message": {"content": ""}, "finish_reason": "length"}

    team.log(traffic(general=30)).set("contract", measure="net")
    team.host.script(CANDIDATE, answering("Outstanding:"))
    edit_replies(team, CANDIDATE, runaway)

    small = team.decide()

    assert (small["verdict"], small["gates"]["overall"]["status"]) == ("inconclusive", "pass")
    assert "Raise max_output_tokens" in small["next_step"]


def test_answers_that_came_only_after_empty_ones_are_told(labeller):
    seen = Counter()

    def empty_at_first(number, reply):
        seen[number] += 1
        if number < 4 and seen[number] == 1:
            reply["choices"][0]["message"]["content"] = ""

    edit_replies(labeller.log(traffic(general=30)), CANDIDATE, empty_at_first)

    said = notices(labeller.decide())["empty_at_first"]

    assert ("answered 4 prompts only after" in said, "would undo the switch" in said) == (
        True,
        True,
    )


def test_no_side_may_answer_for_another(labeller):
    labeller.log([logged(number, models=[CONTROL], n_predict=9999) for number in range(30)])
    edit_replies(labeller, CANDIDATE, lambda _, reply: reply.update(model=CONTROL))

    assert f'was answered by "{CONTROL}"' in paused(labeller)
    assert not {"models", "n_predict"} & labeller.host.bodies(CANDIDATE)[0].keys()


@pytest.mark.parametrize(
    ("served", "code"), [("gpt-4o-2024-08-06", 4), ("gpt-4o-mini-2024-07-18", 0)]
)
def test_a_dated_id_hides_no_stand_in(labeller, served, code):
    for name, model in (("big", "gpt-4o"), ("small", "gpt-4o-mini")):
        labeller.set(f"models.{name}", model=model).host.script(model, answering("Logged:"))
    edit_replies(labeller, "gpt-4o-mini", lambda _, reply: reply.update(model=served))

    result = labeller.command("run")

    assert (result.code, "was answered by" in " ".join(result.out.split())) == (code, bool(code))


@pytest.mark.parametrize(
    "response",
    [error(400, "Cannot read 'What is my credit balance?'"), error(404, "No endpoint has tools")],
)
def test_one_prompt_that_draws_a_fault_of_the_account_loses_only_its_pair(labeller, response):
    bodies = labeller.log(traffic(general=30)).host.bodies
    # The first call tries the model, and may be of any prompt.
    labeller.host.fail(CANDIDATE, response, lambda body: bodies(CANDIDATE)[1:2] == [body])

    assert labeller.decide()["pairs"] == {"loss": 1, "level": 29, "win": 0, "unresolved": 0}


def test_a_plain_word_in_a_header_is_left_in_the_answers(labeller, monkeypatch):
    monkeypatch.setenv("STAGE", "production")
    for model in (CONTROL, CANDIDATE):
        labeller.host.script(model, lambda request: "production")
    lines = traffic(general=30)
    for line in lines:
        line["response"]["choices"][0]["message"]["content"] = "production"
    labeller.log(lines).set("models.small", headers_env={"X-Stage": "STAGE"})

    assert labeller.decide("--control-mode", "observed")["pairs"]["level"] == 30


def test_after_an_overrun_a_resumed_run_reserves_as_much_and_keeps_to_its_ceiling(labeller, cli):
    def overlong(_number, reply):
        if len(labeller.host.bodies(CONTROL)) > 1:
            reply["usage"]["completion_tokens"] = 5000

    labeller.set("models.big", max_output_tokens=100).set("budget", run_ceiling_usd=1.0)
    edit_replies(labeller.set("run", concurrency=2), CONTROL, overlong)
    assert "ignores the output cap" in paused(labeller)

    again = cli("resume", "latest", "--json", "--ceiling", 1.0).json

    assert 0.8 < again["spend"]["usd"] <= 1.0
    assert "Raise it with --ceiling" in again["pause_reason"]


def test_a_new_run_tells_of_a_paused_one_before_it_spends(labeller):
    labeller.host.fail(CANDIDATE, error(401))
    paused(labeller)
    first = labeller.stored().id

    assert f"`switchgate resume {first}`" in labeller.run().err
    assert resumed(labeller)["status"] == "completed"
