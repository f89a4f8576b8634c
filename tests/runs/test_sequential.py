"""Runs that stop when they know, and extensions of those that did not."""

import random
import shlex
import time
from pathlib import Path

import pytest

from switchgate import api
from switchgate.schemas.rows import Draw, Pair
from switchgate.tasks.decide.decision import decide_run
from switchgate.tasks.judge.pairs import judge_pairs
from switchgate.tasks.replay.replays import replay_sample
from tests.decisions.helpers import script_judges
from tests.report.browser import report_of
from tests.runs.trouble import after, approved, bought_again, paused, resumed
from tests.team import CANDIDATE, CONTROL, always, answering, error, logged, number_in, traffic


@pytest.fixture
def sequential(team):
    team.log(traffic(general=300)).set("contract", design="sequential")
    return team.set("run", sample_size=300)


@pytest.fixture
def labeller(sequential):
    """No judges, so that long Runs are cheap. One answer in 22 differs from the control's."""
    wrong = answering("Certainly:", lambda asked: number_in(asked) % 22 == 0)
    sequential.set("contract", compare="exact").host.script(CANDIDATE, wrong)
    return sequential.set("run", sample_size=60)


def prompts_sent(team, model=CANDIDATE):
    return [number_in(body) for body in team.host.bodies(model)]


def refusal(result):
    assert result.code == 3, result.out + result.err
    (only,) = result.json["refusals"]
    assert only["code"] == "cannot_extend"
    return only["message"]


def test_each_candidate_stops_when_its_verdict_is_known(sequential, cli):
    sequential.add_candidate("half", answering("Well:", lambda asked: number_in(asked) % 2))
    sequential.set("budget", monthly_prompts=400).set("contract", alpha=0.1)

    result = sequential.run().json

    small, half = result["candidates"]
    assert (small["verdict"], small["pairs"]["level"], half["verdict"]) == ("switch", 50, "hold")
    assert len(prompts_sent(sequential, "half-2026")) <= 70
    assert len(prompts_sent(sequential, CONTROL)) <= 80
    assert bought_again(sequential) <= 2
    assert (result["sample"]["size"], result["sample"]["cap"]) == (50, 300)
    assert result["spend"]["usd"] == pytest.approx(sequential.host.bill)
    assert 0.9 < small["break_even_recall"] < 1
    assert sequential.plan().json["status"] == "ready"
    assert sequential.set("budget", monthly_prompts=378).plan().json["status"] == "refused"
    assert "50 of at most 300 prompts" in cli("report", "latest", "--markdown").out
    with report_of(sequential) as page:
        assert page.locator(".tiles b").first.inner_text() == "0% to 9.7%"
        assert page.locator(".closing figure").count() == 4
        assert "Passed after 50 pairs" in page.locator(".closing figure").first.inner_text()


def test_a_broken_critical_category_of_two_percent_holds(labeller):
    labeller.log(traffic(refunds=40, general=1960)).set("categories.refunds")
    labeller.set("contract", critical=["refunds"]).set("run", sample_size=600)
    labeller.host.script(CANDIDATE, answering("Certainly:", lambda asked: "refunds" in asked))

    small = labeller.decide()

    assert (small["verdict"], small["gates"]["critical"]["refunds"]["status"]) == ("hold", "fail")
    assert small["gates"]["overall"]["pairs"]["loss"] <= 3 < 30 <= small["pairs"]["loss"]
    assert api.pairs()["weight"].sum() == pytest.approx(1)
    assert len(prompts_sent(labeller)) <= 90


def test_the_decision_is_the_same_after_a_pause_and_with_replies_in_another_order(labeller):
    def decided(result):
        told = {"earlier_runs", "repeat", "next_step", "follow_up", "notices"}
        return {key: one for key, one in result["candidates"][0].items() if key not in told}

    labeller.set("run", sample_size=300).host.fail(CONTROL, error(400), lambda b: number_in(b) < 9)
    usual, first = labeller.host.intercept, labeller.run().json
    labeller.host.intercept = lambda *call: time.sleep(random.random() / 50) or usual(*call)
    labeller.host.fail(CANDIDATE, error(401), after(45))
    paused(labeller)
    labeller.host.intercept = usual

    again = labeller.cli("resume", "latest", "--json").json

    assert decided(again) == decided(first)
    assert first["candidates"][0]["pairs"]["unresolved"] == 0


def test_an_extension_buys_no_pair_twice_and_leaves_the_first_run_as_it_was(labeller, cli):
    labeller.set("budget", monthly_prompts=300)
    first, folder = labeller.run().json, labeller.stored().path()
    files = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    labeller.log([logged(1000 + number) for number in range(200)], "later.jsonl")

    planned = cli("extend", "latest", "--sample-size", 105, "--plan-only", "--json").json
    second = cli("extend", "latest", "--sample-size", 105, "--json").json
    third = cli("extend", "latest", "--sample-size", 300, "--gate", "--json")

    small = third.json["candidates"][0]
    assert [one["candidates"][0]["verdict"] for one in (first, second)] == ["inconclusive"] * 2
    assert (third.code, small["verdict"], small["repeat"]) == (0, "switch", False)
    assert [one["extended"] for one in small["earlier_runs"]] == [True, True]
    assert (planned["estimate"]["calls"], second["spend"]["calls"]) == (90, 90)
    assert (bought_again(labeller), max(prompts_sent(labeller)) < 300) == (0, True)
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == files
    assert cli("show", first["run_id"], "--json").json == first
    assert api.pairs()["candidate_answer"].null_count() == 0
    assert "already carried it on" in refusal(
        cli("extend", first["run_id"], "--sample-size", 200, "--json")
    )
    assert "change none" in refusal(cli("extend", "latest", "--sample-size", 400, "--json"))


def test_the_next_step_extends_a_judged_run_at_about_the_price_given(sequential, cli):
    sequential.set("run", sample_size=40)
    offer = sequential.set("", zero_retention=True).decide()["follow_up"]
    checks = len([one for one in sequential.host.bodies() if "Sure" not in str(one)])
    sequential.host.fail(CANDIDATE, error(401), after(5))

    assert cli(*shlex.split(offer["command"])[1:]).code == 4
    result = resumed(sequential)

    assert (result["candidates"][0]["verdict"], offer["sample_size"]) == ("switch", 100)
    assert result["spend"]["usd"] == pytest.approx(offer["expected_usd"], rel=0.6)
    assert result["candidates"][0]["evidence"]["panel_check_caught"] == 10
    unjudged = len([one for one in sequential.host.bodies() if "Sure" not in str(one)])
    assert unjudged - checks < 100 + 2 * 3


def test_an_extension_is_refused_once_anything_that_it_rests_on_has_changed(labeller, cli):
    labeller.run()
    labeller.host.received.clear()

    def refused(table, **keys):
        before = {key: labeller.settings[table].get(key) for key in keys}
        labeller.set(table, **keys).write()
        result = cli("extend", "latest", "--sample-size", 200, "--json")
        labeller.set(table, **before).write()
        return refusal(result)

    small = labeller.settings["models"]["small"]
    assert "allowed_loss changed from 0.1 to 0.2" in refused("contract", allowed_loss=0.2)
    assert "the candidate small differs" in refused(
        "models", small=small | {"extra_body": {"a": 1}}
    )
    assert "cannot be found in scope" in refused("traffic", exclude_categories=["general"])
    assert cli("extend", "latest", "--sample-size", 60).code == 2
    assert cli("extend", "latest", "--sample-size", 301, "--json").json["refusals"][0][
        "figures"
    ] == {
        "usable": 300,
        "sample_size": 301,
    }
    Path("monitor.toml").rename("moved.toml")
    assert "--monitor" in cli("extend", "latest", "--sample-size", 200).err
    cli("purge", "latest")
    assert "purged" in refusal(cli("extend", "latest", "--sample-size", 200, "--json"))
    assert labeller.host.received == []


def test_a_fixed_run_is_never_extended_and_asks_the_same_question(labeller, cli):
    fixed = labeller.decide("--design", "fixed", "--sample-size", 30)

    assert "size was fixed" in refusal(cli("extend", "latest", "--sample-size", 200, "--json"))
    again = labeller.decide("--sample-size", 59)
    assert (again["question"], again["repeat"]) == (fixed["question"], True)


def test_replay_and_then_judge_still_make_a_whole_run(labeller):
    run = approved(labeller)
    for stage in (replay_sample, judge_pairs, decide_run):
        stage(run)

    places = {draw.draw: draw.place for draw in run.rows(Draw)}
    assert sorted(places[pair.draw] for pair in run.rows(Pair)) == list(range(60))
    assert (run.decision().stop.undecided, bought_again(labeller)) == (["small"], 0)


def test_a_panel_that_fails_its_check_ends_it_at_once(sequential):
    script_judges(sequential, always("A=B"))

    small = sequential.decide()

    assert (small["verdict"], small["pairs"]["unresolved"]) == ("inconclusive", 30)
    assert (len(prompts_sent(sequential, CONTROL)) <= 25, prompts_sent(sequential)) == (True, [])


def test_the_plan_holds_the_ceiling_against_the_cap_and_expects_less(sequential):
    fixed = sequential.plan("--design", "fixed").json["estimate"]

    plan = sequential.plan().json

    estimate, good = plan["estimate"], plan["chances"][1]
    assert estimate["cautious_usd"] == pytest.approx(fixed["cautious_usd"])
    assert estimate["expected_usd"] == good["usd"] < 0.45 * estimate["highest_usd"]
    assert (good["loss"], good["prompts"]) == (0.02, pytest.approx(81, abs=4))
    assert sequential.plan("--pilot").json["sample"] == {"size": 150, "strata": {"general": 150}}


def test_a_cap_or_a_category_too_small_to_pass_is_told(sequential):
    def said(*options):
        plan = sequential.plan(*options).json
        return {one["code"]: one["message"] for one in (*plan["refusals"], *plan["warnings"])}

    assert "bound its overall loss to 11.9%" in said("--sample-size", 40)["cannot_pass"]
    sequential.log(traffic(refunds=30, general=300)).set("categories.refunds")
    sequential.set("contract", critical=["refunds"])
    assert 'its loss in "refunds"' in said()["cannot_pass"]
    assert "each candidate's traffic need" in said("--sample-size", 40)["critical_evidence"]
