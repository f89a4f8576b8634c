"""The ceiling and the allowance hold, whatever happens."""

import getpass
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from switchgate.sandbox.provider import Response
from switchgate.schemas.errors import RunPaused, RunRefused
from switchgate.store.runs import Run
from switchgate.store.spend import spend_of
from switchgate.tasks.budget.approval import change_ceiling, pass_gate
from switchgate.tasks.judge.pairs import judge_pairs
from switchgate.tasks.replay.replays import replay_sample
from tests.runs.trouble import paused, resumed, sampled, stormy
from tests.team import CANDIDATE, CONTROL, answering


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    concurrency=st.sampled_from([1, 3, 16, 64]),
    padding=st.integers(0, 3000),
    fault_rate=st.sampled_from([0, 0.1, 0.3]),
    ceiling=st.floats(0.001, 0.25),
)
def test_the_hosts_own_bill_never_passes_the_ceiling(
    team, home, concurrency, padding, fault_rate, ceiling
):
    team.set("run", concurrency=concurrency)
    for name, model in (("big", CONTROL), ("small", CANDIDATE)):
        team.set(f"models.{name}", max_output_tokens=500)
        team.host.script(model, answering(name[0] * padding))
    team.host.charges.clear()
    team.host.intercept = stormy(fault_rate, seed=padding, slow=0.02)
    run, monitor, sample = sampled(team, home)
    pass_gate(run, monitor, sample)
    change_ceiling(run, ceiling, "a test")

    with suppress(RunPaused):
        replay_sample(run)
        judge_pairs(run)

    assert team.host.bill <= spend_of(run).usd + 1e-12 <= ceiling + 2e-12
    assert team.host.bill > 0 or ceiling < 0.05


def test_answers_twenty_times_as_long_pause_the_run_until_the_ceiling_is_raised(team, cli):
    for name in ("j1", "j2", "j3"):
        team.set(f"models.{name}", max_output_tokens=40)
    team.set("models.big", max_output_tokens=130).set("models.small", max_output_tokens=130)
    team.set("contract", compare="exact")
    team.host.script(CONTROL, answering("x" * (20 * 6 * 4 - 15)))
    team.host.script(CANDIDATE, answering("x" * (20 * 6 * 4 - 15)))
    ceiling = 2 * team.plan().json["estimate"]["cautious_usd"]
    team.set("budget", run_ceiling_usd=ceiling)

    assert "Raise it with --ceiling" in paused(team)
    assert 0.7 * ceiling < team.host.bill <= ceiling
    assert cli("resume", "latest").code == 4
    assert cli("resume", "latest", "--ceiling", ceiling / 2).code == 2

    result = resumed(team, "--ceiling", 1)

    assert result["candidates"][0]["verdict"] == "switch"
    assert result["spend"]["usd"] == pytest.approx(team.host.bill)
    assert (team.host.bill > ceiling, len(team.host.received)) == (True, 60)
    assert [(one["usd"], one["set_by"]) for one in result["spend"]["ceilings"]] == [
        (ceiling, "the Monitor file"),
        (1, getpass.getuser()),
    ]


def test_calls_wait_for_room_when_reservations_fill_the_ceiling(team):
    worst_call = 4096 * 30.0 / 1e6
    team.set("contract", compare="exact").set("budget", run_ceiling_usd=2.9 * worst_call)
    team.set("models.small", output_price=30.0).host.delay = 0.05

    assert team.run().json["status"] == "completed"
    assert team.host.most_in_flight == 2


def test_the_lowest_ceiling_that_a_plan_takes_has_room_for_a_calls_reservation(team):
    """Thirty short answers cost a cent, and one call of the control reserves twelve."""
    team.set("contract", compare="exact").set("budget", run_ceiling_usd=0.1)

    (refusal,) = team.plan().json["refusals"]

    assert "lower max_output_tokens (big alone" in refusal["message"]
    team.set("budget", run_ceiling_usd=refusal["figures"]["estimate_usd"])
    assert team.run().json["status"] == "completed"


def test_a_reply_without_usage_keeps_its_reservation(team):
    def without_usage(request, answer):
        body = answer().body
        return Response(200, body | {"usage": None} if request.body["model"] == CANDIDATE else body)

    team.host.intercept = without_usage

    result = team.set("contract", compare="exact").run().json

    assert result["spend"]["kept_usd"] > 30 * 4096 * 3.0 / 1e6
    assert result["candidates"][0]["cost"]["estimated"]


def test_a_host_that_ignores_the_cap_stops_the_run_at_its_first_call(team):
    def overlong(request, answer):
        body = answer().body
        if request.body["model"] == CANDIDATE:
            body["usage"]["completion_tokens"] = 50_000
        return Response(200, body)

    team.host.intercept = overlong

    assert "ignores the output cap" in paused(team)
    assert len(team.host.bodies(CANDIDATE)) == 1


def test_runs_that_start_together_cannot_share_the_last_of_the_allowance(team, home, monkeypatch):
    team.set("budget", monthly_prompts=70)
    drafts = [sampled(team, home) for _ in range(5)]
    # All five get past the gates' own look at the allowance before any takes from it.
    together, stage_json = threading.Barrier(len(drafts), timeout=60), Run.stage_json
    monkeypatch.setattr(Run, "stage_json", lambda *given: (together.wait(), stage_json(*given))[1])

    with ThreadPoolExecutor(len(drafts)) as pool:
        errors = [one.exception() for one in [pool.submit(pass_gate, *draft) for draft in drafts]]

    assert errors.count(None) == 2
    refused = [error for error in errors if isinstance(error, RunRefused)]
    assert [error.refusals[0].code for error in refused] == ["plan_allowance"] * 3
