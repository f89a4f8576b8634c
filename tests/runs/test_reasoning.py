"""Models that spend their output cap on thinking."""

from dataclasses import replace

import pytest

from tests.runs.trouble import paused, replayed
from tests.team import CANDIDATE, CONTROL, JUDGES, error, logged, number_in

pytestmark = pytest.mark.usefixtures("no_report")


@pytest.fixture
def capped(team):
    return team.log([logged(number, max_tokens=300) for number in range(30)])


def thinks(team, model, tokens):
    """Before each answer it uses `tokens(body)` of its cap, and is billed for them."""
    usual = team.host.intercept

    def intercept(request, answer):
        response = usual(request, answer)
        if request.body["model"] != model or response.status != 200:
            return response
        cap, usage = request.body["max_tokens"], response.body["usage"]
        usage["completion_tokens"] += tokens(request.body)
        if usage["completion_tokens"] <= cap:
            return response
        cut = {"message": {"content": None}, "finish_reason": "length"}
        usage["completion_tokens"] = cap
        return replace(response, body=response.body | {"choices": [cut]})

    team.host.intercept = intercept


def caps(team, model):
    return [body["max_tokens"] for body in team.host.bodies(model)]


def test_models_that_need_1500_tokens_get_them_and_pay_for_them(capped):
    for model in (CANDIDATE, JUDGES[0]):
        thinks(capped, model, lambda _: 1500)

    small = capped.set("models.small", input_price=0, output_price=0.01).decide()

    assert (small["verdict"], small["pairs"]["level"]) == ("switch", 30)
    assert (caps(capped, CANDIDATE), set(caps(capped, CONTROL))) == ([300] + [4396] * 30, {300})
    assert small["cost"]["candidate_usd"] == pytest.approx(1507 * 0.01 / 1e6, rel=0.002)
    assert [one["code"] for one in small["notices"]] == ["thinking_room"]
    assert "cap of up to 4,396 tokens" in small["notices"][0]["message"]


def test_a_candidate_whose_thinking_never_fits_stops_the_run_early(capped):
    thinks(capped, CANDIDATE, lambda _: 1500)

    reason = paused(
        capped.set("contract", compare="exact").set("models.small", max_output_tokens=1000)
    )

    assert "cut at 1,000 tokens" in reason
    assert "Raise its max_output_tokens" in reason
    assert caps(capped, CANDIDATE) == [300, 1000] * 3


@pytest.mark.parametrize("is_refused", [False, True], ids=["too little room", "room refused"])
def test_thinking_that_does_not_fit_now_and_then_is_no_failure(capped, is_refused):
    too_high = error(400, "max_tokens is too large")
    capped.host.fail(CANDIDATE, too_high, lambda body: is_refused and body["max_tokens"] > 300)
    thinks(capped, CANDIDATE, lambda body: 9000 * (number_in(body) < 2))

    endings = [one.ending for one in replayed(capped)]

    assert (endings.count("capped"), endings.count("complete")) == (2, 28)


def test_a_judge_that_is_cut_in_its_trial_is_found_before_anything_is_judged(team):
    reason = paused(team.set("models.j2", max_output_tokens=5))

    assert reason.startswith("j2 cannot finish a reply within its output cap")
    assert (len(team.host.bodies(JUDGES[1])), team.host.bodies(CANDIDATE)) == (1, [])


def test_a_judge_that_is_cut_only_on_real_pairs_is_found_before_any_candidate_is_asked(team):
    thinks(team, JUDGES[2], lambda body: 9000 * (number_in(body) is not None))

    assert paused(team).startswith("j3 cannot finish a reply within its output cap")
    assert team.host.bodies(CANDIDATE) == []
