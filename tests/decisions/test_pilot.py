"""The control against itself."""

from collections import Counter

import pytest

from switchgate.tasks.decide.pilot import pilot_advice
from tests.decisions.helpers import found, lost_on
from tests.runs.trouble import approved
from tests.team import CANDIDATE, CONTROL, answering, error, number_in, traffic


def pilot(team, *options):
    return team.command("pilot", "--json", *options)


def warned(team):
    return [one["code"] for one in team.plan().json["warnings"]]


def noisy(team, every):
    """Of each so many questions, the control excels on one the first time and one the second."""
    asked = Counter()

    def answer(body):
        number = number_in(body)
        asked[number] += 1
        return answering("Outstanding:" if number % every == asked[number] - 1 else "Well:")(body)

    team.host.script(CONTROL, answer)


def test_a_faultless_pilot_gives_no_switch_and_is_no_earlier_run(team, cli):
    assert warned(team) == ["no_pilot"]

    result = pilot(team).json

    (twin,) = result["candidates"]
    assert (twin["verdict"], twin["pilot"]["noise_floor"]) == ("inconclusive", 0)
    assert cli("resume", "latest", "--gate").code == 11
    assert (len(team.host.bodies(CONTROL)), team.host.bodies(CANDIDATE)) == (60, [])
    assert result["spend"]["usd"] == pytest.approx(team.host.bill)
    assert warned(team) == []
    assert (
        team.set("run", candidates=["big"])
        .set("contract", min_savings="none")
        .decide()["earlier_runs"]
        == []
    )
    assert "no_pilot" in warned(team.set("models.big", parameters={"temperature": 0}))


def test_a_noisy_control_is_advised_to_use_net(team):
    noisy(team.log(traffic(general=100)), every=10)

    (twin,) = pilot(team, "--sample-size", 100).json["candidates"]

    advice = twin["pilot"]
    assert (advice["noise_floor"], advice["measure"]) == (pytest.approx(0.1), "net")
    assert advice["chance_as_written"] < 0.05 < 0.8 <= advice["chance_as_advised"]
    assert 'measure = "net" and allowed_loss = 0.125' in twin["next_step"]
    assert warned(team) == ["noise_floor"]


@pytest.mark.parametrize(
    ("differing", "said"), [(2, "allowed_loss = 0.25"), (30, "varies too much")]
)
def test_without_judges_only_margins_can_help(team, differing, said):
    run = approved(team.log(traffic(general=30)).set("contract", compare="exact"), pilot=True)

    step, advice = pilot_advice(found(run, lost_on(lambda number: number < differing)))

    assert (advice.measure, said in step) == ("gross", True)


def test_a_pilot_that_resolved_little_gives_no_advice(team):
    (twin,) = pilot(team.set("models.big", max_output_tokens=2)).json["candidates"]

    assert (twin["pilot"], "max_output_tokens" in twin["next_step"]) == (None, True)


def test_a_pilot_meets_the_gates_and_the_candidates_own_panel(team):
    team.set("models.j1", vendor="maker-small")

    assert team.plan("--pilot").json["panels"] == {"big (again)": ["j2", "j3", "j4"]}
    refused = pilot(team.set("budget", run_ceiling_usd=0.01))
    assert (refused.code, refused.json["refusals"][0]["code"]) == (3, "generation_ceiling")
    assert team.host.received == []


def test_a_paused_pilot_resumes_as_a_pilot(team, cli):
    team.set("run", candidates=[]).host.fail(CONTROL, error(401))
    assert pilot(team).code == 4
    team.host.mend()

    (twin,) = cli("resume", "latest", "--json").json["candidates"]

    assert (twin["verdict"], twin["pilot"]["measure"]) == ("inconclusive", "gross")


def test_a_noisy_pilot_widens_the_critical_margin_too(team):
    team.log(traffic(general=60, refunds=30)).set("categories.refunds")
    team.set("contract", critical=["refunds"], allowed_loss=0.3)
    run, noise = approved(team, pilot=True, sample_size=90), {0: "loss", 1: "win"}

    _, advice = pilot_advice(
        found(run, lambda number: {"outcome": noise.get(number % 10, "level")})
    )

    assert (advice.allowed_loss, advice.chance_as_advised >= 0.8) == (0.3, True)
    assert advice.allowed_critical_loss > 0.15
