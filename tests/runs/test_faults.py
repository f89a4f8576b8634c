"""A provider's bad day never turns into a verdict."""

import random
import socket
import threading
import time
from dataclasses import replace
from itertools import pairwise

import pytest

from switchgate.schemas.rows import Pair
from switchgate.tasks.decide.findings import findings_of
from tests.runs.trouble import after, paused, replayed, resumed, stormy
from tests.shortcuts import unjudged
from tests.team import CANDIDATE, CONTROL, JUDGES, answering, error, logged, number_in, traffic

pytestmark = pytest.mark.usefixtures("no_report")

# A candidate is first called after the panel check: 24 answers of the control, and 60 judgments.
PANEL_CHECK = 24 + 60
# Three trials, the check's judgments, and two answers and three judgments for each of 30 prompts.
WHOLE_RUN = 3 + 60 + 30 * 5


@pytest.mark.slow
def test_with_15_percent_of_calls_failing_the_result_is_that_of_the_clean_run(team):
    team.log(traffic(general=200)).set("run", sample_size=80)
    team.host.script(CANDIDATE, answering("Sure:", wrong=lambda question: "77" in question))
    clean, clean_pairs = team.decide(), team.stored().rows(Pair)
    for name in team.settings["models"]:
        team.set(f"models.{name}", timeout_s=1)
    team.host.charges.clear()
    team.host.intercept = stormy(0.15, slow=1.2)

    result = team.run().json

    small = result["candidates"][0]
    assert (small["verdict"], small["gates"]) == (clean["verdict"], clean["gates"])
    assert team.stored().rows(Pair) == clean_pairs
    assert (
        result["spend"]["usd"]
        > team.host.bill
        > result["spend"]["usd"] - result["spend"]["kept_usd"]
    )


@pytest.mark.parametrize("model", [CONTROL, CANDIDATE, JUDGES[2]])
@pytest.mark.parametrize(
    ("response", "cause"),
    [(error(401), "wants a key"), (error(404), "was not found"), (error(400), "rejects every")],
    ids=["key", "id", "request"],
)
def test_a_wrong_key_or_id_costs_next_to_nothing(team, model, response, cause):
    team.host.fail(model, response)

    assert cause in paused(team)
    assert len(team.host.charges) <= 4 + PANEL_CHECK * (model == CANDIDATE)
    assert resumed(team)["candidates"][0]["verdict"] == "switch"
    assert len(team.host.charges) == WHOLE_RUN


def test_an_unreachable_host_gives_a_short_message_with_the_fix(team):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        result = team.set("models.small", base_url=url).command("run")

    assert result.code == 4
    assert f"small at {url} cannot be reached" in result.out
    assert "Start that server, or check base_url" in result.out
    assert "switchgate resume" in result.out
    assert "Traceback" not in result.out + result.err
    assert len(team.host.charges) <= 4 + PANEL_CHECK


def test_a_slow_answer_from_before_an_outage_is_no_sign_that_the_host_is_up(team, monkeypatch):
    monkeypatch.setenv("SWITCHGATE_FIRST_RETRY_SECONDS", "0.5")
    asked = []

    def retiring(request, answer):
        if request.body["model"] != CANDIDATE:
            return answer()
        asked.append(request)
        if len(asked) > 3:
            return error(400, "This model has been retired.")
        time.sleep(0.6 * (len(asked) > 1))
        return answer()

    team.host.intercept = retiring

    assert "rejects every request" in paused(team)
    assert resumed(team)["candidates"][0]["pairs"]["level"] == 30


@pytest.mark.parametrize("model", [CONTROL, CANDIDATE, JUDGES[0]])
@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (error(429, type="insufficient_quota"), "out of money"),
        (error(503), "failing every call"),
        (error(400, "This model has been retired."), "rejects every request"),
    ],
    ids=["quota", "down", "retired"],
)
def test_a_host_that_gives_out_midway_pauses_the_run_and_loses_no_pair(
    team, model, response, cause
):
    team.host.fail(model, response, when=after(20))

    assert cause in paused(team)

    small = resumed(team)["candidates"][0]
    assert (small["pairs"]["level"], small["evidence"]["calls_succeeded"]) == (30, 1)


def test_a_host_that_fails_most_attempts_gives_no_verdict(team):
    dice = random.Random(3)
    team.log(traffic(general=150)).set("run", sample_size=150)
    unjudged(team).set("contract", compare="exact")
    is_past_trial = after(1)
    team.host.fail(CANDIDATE, error(500), lambda body: is_past_trial(body) and dice.random() < 0.7)

    paused(team)

    assert resumed(team)["candidates"][0]["pairs"]["loss"] == 0


def test_a_long_retry_after_pauses_at_once(team):
    team.host.fail(CANDIDATE, error(429, headers={"Retry-After": "3600"}))

    assert "limiting our rate" in paused(team)
    assert len(team.host.bodies(CANDIDATE)) == 1


@pytest.mark.parametrize("failure", ["rejects", "errors", "says nothing"])
def test_a_candidate_that_fails_one_prompt_in_five_is_held_however_many_it_wins(team, failure):
    def unlucky(body):
        return number_in(body) % 5 == 0

    winning = answering("Outstanding:")
    team.log(traffic(general=100)).set("run", sample_size=100).set("contract", measure="net")
    team.host.script(CANDIDATE, lambda body: " " if unlucky(body) else winning(body))
    if failure != "says nothing":
        team.host.fail(CANDIDATE, error(400 if failure == "rejects" else 500), unlucky)

    small = team.decide()

    assert (small["verdict"], small["pairs"]["loss"], small["pairs"]["win"]) == ("hold", 20, 80)
    assert len(team.host.bodies(CANDIDATE)) < 80 + 20 * 7 + 40
    (net,) = findings_of(team.stored())
    gross = net.snapshot.contract.model_copy(update={"measure": "gross"})
    assert (
        replace(net, snapshot=net.snapshot.model_copy(update={"contract": gross})).verdict == "hold"
    )


def test_a_setting_that_the_host_names_as_unsupported_is_dropped_and_reported(team):
    team.log([logged(number, temperature=0.7, top_p=0.9) for number in range(30)])
    refusal = error(400, "Unsupported value: 'temperature' does not support 0.7 with this model.")
    team.host.fail(CANDIDATE, refusal, when=lambda body: "temperature" in body)

    small = team.decide()

    assert small["pairs"]["level"] == 30
    assert "dropped temperature (30)" in small["notices"][0]["message"]
    assert [body["top_p"] for body in team.host.bodies(CANDIDATE)] == [0.9] * 31


def test_a_judge_does_without_a_response_format_that_its_host_refuses(team):
    refusal = error(400, "This response_format type is unavailable now")
    team.host.fail(JUDGES[0], refusal, when=lambda body: "response_format" in body)

    assert team.decide()["evidence"]["calls_succeeded"] == 1


def arrivals(host, model):
    """The moments at which the model's requests come in."""
    moments, usual, lock = [], host.intercept, threading.Lock()

    def intercept(request, answer):
        with lock:
            if request.body["model"] == model:
                moments.append(time.monotonic())
        return usual(request, answer)

    host.intercept = intercept
    return moments


def test_retry_after_is_waited_for(team):
    is_later = after(1)
    team.host.fail(
        CANDIDATE, error(429, headers={"Retry-After": "0.4"}), lambda body: not is_later(body)
    )
    moments = arrivals(team.host, CANDIDATE)

    replayed(team)

    assert moments[1] - moments[0] >= 0.4


def test_requests_per_minute_spaces_a_models_calls(team):
    moments = arrivals(team.host, CANDIDATE)

    replayed(team.set("models.small", requests_per_minute=1500))

    assert sum(later - earlier for earlier, later in pairwise(moments)) >= 0.8 * 29 * 0.04


def test_the_pace_backs_off_by_itself_to_what_a_host_allows(team):
    served, lock = [0.0], threading.Lock()

    def limited(request, answer):
        with lock:
            if time.monotonic() - served[0] < 0.015:
                return error(429)
            served[0] = time.monotonic()
        return answer()

    team.host.intercept = limited

    assert unjudged(team).set("contract", compare="exact").decide()["pairs"]["level"] == 30
    assert len(team.host.received) < 2 * len(team.host.charges)
