"""Ways in which a candidate could look cheaper or better than it is."""

from collections import Counter

import pytest

from switchgate.gateway.calls import Answer, CallKey
from switchgate.gateway.spool import Spool
from switchgate.sandbox.provider import Response
from switchgate.schemas.rows import Replay
from switchgate.tasks.replay.replays import replay_sample
from tests.runs.trouble import after, approved, paused, resumed
from tests.team import CANDIDATE, CONTROL, JUDGES, answering, error, logged, number_in, traffic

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


@pytest.mark.parametrize("model", [CANDIDATE, CONTROL, JUDGES[0]])
def test_another_models_reply_pauses_the_run_and_is_never_used(team, model):
    late = after(3)

    def fall_back(_, reply):
        if late(reply):
            reply.update(model="other-9", choices=[{"message": {"content": "Nonsense."}}])

    edit_replies(team, model, fall_back)

    assert 'was answered by "other-9"' in paused(team)
    result = resumed(team)
    assert result["candidates"][0]["pairs"] == {"loss": 0, "level": 30, "win": 0, "unresolved": 0}
    assert result["served"]["small"] == {CANDIDATE: 30}
    assert {id_ for ids in result["served"].values() for id_ in ids} == {
        CONTROL,
        CANDIDATE,
        *JUDGES[:3],
    }


def test_another_models_empty_reply_is_no_loss(labeller):
    blank = {"model": "other-9", "choices": [{"message": {"content": ""}}]}
    labeller.host.fail(CANDIDATE, Response(200, blank), after(3))

    assert 'was answered by "other-9"' in paused(labeller)


def test_a_stored_reply_of_the_other_side_is_bought_again(labeller):
    run = approved(labeller.log(traffic(general=30)))
    wrong = {"role": "assistant", "content": "Nonsense."}
    Spool(run).add([Answer(str(CallKey("replay", "small", 4)), "complete", wrong, served=CONTROL)])

    replay_sample(run)

    assert [one.served for one in run.rows(Replay) if one.candidate] == [CANDIDATE] * 30


@pytest.mark.parametrize(
    "response",
    [
        error(400, "Cannot read 'What is my credit balance?'"),
        error(404, "No endpoint has tools"),
        error(
            429,
            "Request too large for it on tokens per min (TPM): Limit 30000, Requested 36055.",
            {"retry-after": "600"},
            code="rate_limit_exceeded",
        ),
    ],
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
