"""What a verdict and a plan must tell, so that no money is wasted on them."""

import random
import shlex
import time

import pytest

from switchgate.tasks.decide.follow_up import Rerun
from switchgate.tasks.decide.next_step import next_step
from tests.decisions.helpers import bases, found, notices
from tests.runs.trouble import approved
from tests.shortcuts import unjudged
from tests.team import CANDIDATE, CONTROL, answering, error, logged, number_in, traffic


def advice(team, loss, win, **overrides):
    """On a Run in which so many of each 50 prompts are lost and won."""
    outcomes = ["loss"] * loss + ["win"] * win + ["level"] * 50
    findings = found(approved(team, **overrides), lambda number: {"outcome": outcomes[number % 50]})
    return findings.verdict, *next_step(findings, Rerun(findings.run, settled=[]), [])


@pytest.mark.parametrize(
    ("loss", "win", "verdict", "advises_net"),
    [
        (6, 6, "inconclusive", True),
        (10, 9, "hold", True),
        (3, 0, "inconclusive", False),
        (25, 10, "hold", False),
    ],
)
def test_net_is_advised_where_wins_about_equal_losses(team, loss, win, verdict, advises_net):
    said, step, offer = advice(team.log(traffic(general=150)), loss, win, sample_size=150)

    assert (said, 'measure = "net"' in step) == (verdict, advises_net)
    assert bool(offer and offer.contract == {"measure": "net"}) == advises_net


def test_net_is_not_advised_where_savings_hold_the_candidate_anyway(team):
    team.log(traffic(general=150)).set("contract", min_savings=0.95)

    assert advice(team, 10, 10, sample_size=150) == ("hold", "Keep big.", None)


def test_following_the_advice_on_a_noisy_control_gives_an_equal_model_its_switch(team, cli):
    team.log(traffic(general=400, refunds=200)).set("categories.refunds")
    team.set("contract", critical=["refunds"], allowed_loss=0.2, allowed_critical_loss=0.25)

    def answer(wording):
        """One in five is materially worse than the rest."""
        good, poor = answering(f"{wording} Outstanding:"), answering(wording)
        return lambda body: (poor if random.Random(str(body)).random() < 0.2 else good)(body)

    team.host.script(CONTROL, answer("Certainly."))
    team.host.script(CANDIDATE, answer("Sure."))
    offer = team.decide("--sample-size", 60)["follow_up"]

    team.set("contract", **offer["contract"]).write()
    result = cli(*shlex.split(offer["command"])[1:], "--gate", "--json")

    assert offer["contract"] == {"measure": "net", "critical_measure": "net"}
    assert result.code == 0
    assert "Net loss in refunds (critical)" in cli("report", "latest", "--markdown").out


def test_without_judges_a_hold_names_the_pilot_until_there_is_one(team):
    team.set("contract", compare="exact")

    assert "`switchgate pilot monitor.toml`" in team.decide()["next_step"]
    team.command("pilot")
    assert team.decide()["next_step"] == "Keep big."


def test_a_failure_counts_though_our_cap_cut_the_controls_answer(team):
    schema = {"type": "json_object"}
    team.log([logged(number, response_format=schema) for number in range(30)])
    team.set("contract", measure="net", compare="json").set("models.big", max_output_tokens=10)
    team.host.script(CONTROL, lambda body: '{"a": 1}' + " " * 99 * (number_in(body) < 15))
    team.host.script(CANDIDATE, lambda body: "No JSON." if number_in(body) < 10 else '{"a": 1}')
    team.host.fail(CANDIDATE, error(400), lambda body: number_in(body) < 5)

    small = team.decide()

    assert (small["verdict"], small["gates"]["failures"]["status"]) == ("hold", "fail")
    assert bases(team) == {
        ("loss", "failed_call"): 5,
        ("loss", "broke_schema"): 5,
        ("unresolved", "output_cap"): 5,
        ("level", "identical"): 15,
    }


@pytest.mark.usefixtures("sockets")
def test_calls_that_time_out_and_then_succeed_are_told_and_are_slow(team, cli):
    unjudged(team).set("models.small", timeout_s=1).log(traffic(general=30))
    team.set("contract", compare="exact", max_p95_latency_ms=990)
    stalled = set()

    def stall_once(request, answer):
        number = number_in(request.body)
        if request.body["model"] == CANDIDATE and number < 12 and number not in stalled:
            stalled.add(number)
            time.sleep(2)
        return answer()

    team.host.intercept = stall_once

    result = team.run().json

    small = result["candidates"][0]
    assert (small["verdict"], small["gates"]["latency"]["estimate"] >= 0.4) == ("hold", True)
    assert "prompts only when asked again (timeout " in notices(small)["retried"]
    assert result["latency"]["small"]["p95_ms"] > 1000
    assert "Answers slower than 990 ms" in cli("report", "latest", "--markdown").out


def test_a_plan_says_first_that_no_call_names_the_control(team):
    lines = [logged(number, model="other-2025") for number in range(40)]

    first = team.log(lines).plan().json["warnings"][0]

    assert (
        'names the control\'s model, "big-2026". The logs name "other-2025" (40)'
        in first["message"]
    )
    assert team.command("plan").out.splitlines()[1].startswith("Warning: No logged call")
    team.log([logged(99)], "later.jsonl")
    assert team.plan().json["warnings"][0]["message"].startswith("40 of 41 records")


def test_the_saving_leaves_out_excluded_and_unreplayable_traffic_and_names_it(team, cli):
    picture = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "a.png"}}]}]
    photos = [logged(200 + n, "photos", messages=picture, answered=False) for n in range(4)]
    other_use = [logged(300 + number, model="other-2025") for number in range(50)]
    unjudged(team).log(traffic(general=36, legal=10) + photos + other_use)
    team.set("traffic", exclude_categories=["legal"], model=CONTROL)

    cost = team.set("contract", compare="exact").decide()["cost"]

    saved = cost["control_usd"] - cost["candidate_usd"]
    assert cost["monthly_savings_usd"] == pytest.approx(saved * 1_000_000 * 36 / 50)
    page = team.stored().report_path().read_text()
    for shown in (page, cli("report", "latest", "--markdown").out):
        assert all(said in shown for said in ("10 in legal", "4 in photos", "720,000"))
