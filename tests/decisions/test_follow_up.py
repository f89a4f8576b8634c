"""Chances before a Run, and what settles an inconclusive one."""

import re
import shlex

import pytest

from switchgate.schemas.decision import EarlierRun
from switchgate.tasks.decide.follow_up import Rerun
from switchgate.tasks.decide.next_step import next_step
from switchgate.tasks.decide.notices import notices_for
from tests.decisions.helpers import found, lost_on
from tests.runs.trouble import approved
from tests.team import CANDIDATE, answering, fact, number_in, question_in, traffic


@pytest.fixture
def labeller(team):
    """No judges, so that large Runs are cheap. The logged answers are the control's."""
    team.set("contract", compare="exact").set("run", control_mode="observed", judges=[])
    return team


def differs_on(team, differs):
    team.host.script(CANDIDATE, answering("Logged:", lambda asked: differs(number_in(asked))))


def advice_on(findings):
    return next_step(findings, Rerun(findings.run, settled=[]), [])


def test_the_plan_gives_the_chance_of_each_verdict(team):
    team.log(traffic(general=200))

    chances = {one["loss"]: one for one in team.plan("--sample-size", 150).json["chances"]}

    assert chances[0.03]["switch"] == pytest.approx(0.96, abs=0.01)
    assert chances[0.1]["switch"] < 0.05 > chances[0.1]["hold"]
    assert chances[0.2]["hold"] == pytest.approx(0.91, abs=0.01)
    assert "the loss gates pass" in team.command("plan").out


def test_the_follow_up_command_settles_the_question_at_the_price_given(labeller, cli):
    labeller.log(traffic(general=400)).add_candidate("held", answering("Otherwise:"))
    missed = {}
    differs_on(labeller, lambda number: missed.setdefault("first asked", number) == number)
    first = labeller.decide("--sample-size", 40, "--seed", 2)
    offer = first["follow_up"]

    second = cli(*shlex.split(offer["command"])[1:], "--gate", "--json")

    assert (first["verdict"], second.code) == ("inconclusive", 0)
    assert offer["command"] in first["next_step"]
    assert offer["command"].startswith("switchgate run monitor.toml --candidate small --sample")
    assert (second.json["sample"]["cap"], second.json["seed"]) == (offer["sample_size"], 3)
    assert second.json["spend"]["usd"] <= offer["highest_usd"] < offer["cautious_usd"]
    assert second.json["spend"]["usd"] == pytest.approx(offer["expected_usd"], rel=0.35)


def test_an_undecided_critical_category_that_has_run_out_needs_more_records(labeller):
    labeller.log(traffic(**{"late refunds": 30, "general": 900})).set("run", sample_size=90)
    labeller.set("categories.late refunds").set("contract", critical=["late refunds"])
    differs_on(labeller, lambda number: number < 2)

    step = labeller.decide()["next_step"]

    assert 100 < int(re.search(r'it needs (\d+) more records of "late refunds"', step)[1]) < 250


def test_a_loss_at_the_margin_is_too_close_to_settle(labeller):
    run = approved(labeller.log(traffic(general=30)))

    step, offer = advice_on(found(run, lost_on(lambda number: number < 3)))

    assert (offer, "too close to the margin" in step) == (None, True)


def test_an_unresolved_pair_is_not_blamed_when_savings_are_what_is_open(team):
    def wordy(body):
        return fact(question_in(body)) + " and so on" * (999 if number_in(body) == 0 else 0)

    team.log(traffic(general=30)).host.script(CANDIDATE, wordy)
    team.set("models.small", max_output_tokens=60)

    small = team.set("contract", allowed_loss=0.3, min_savings=0.88).decide()

    assert (small["pairs"]["unresolved"], small["gates"]["savings"]["status"]) == (1, "uncertain")
    assert small["follow_up"]["chance"] >= 0.8
    assert "First ingest more traffic" in small["next_step"]


@pytest.mark.parametrize("given", ["refunds", "=3", "refunds=many", "general=40"])
def test_a_bad_critical_sample_is_told(team, given):
    result = team.command("plan", "--critical-sample", given)

    assert (result.code, "critical" in result.err) == (2, True)


def test_a_switch_after_a_hold_says_that_it_is_a_repeat(team):
    (notice,) = notices_for(
        found(approved(team)), [EarlierRun(run_id="a", verdict="hold", sample_size=30)]
    )

    assert (notice.code, "--accept-repeat" in notice.message) == ("repeat", True)
