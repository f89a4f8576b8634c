"""Gates exactly at their limits, and advice that is given only where it would pass."""

import pytest

from switchgate.tasks.budget.approval import pass_gate
from tests.gates.test_refusals import critical, with_photo
from tests.runs.trouble import sampled
from tests.team import logged, traffic


def said(team, *options):
    """Each refusal's message, by its code."""
    return {one["code"]: one["message"] for one in team.plan(*options).json["refusals"]}


def test_a_plan_that_is_at_every_limit_is_ready(team):
    team.log(traffic(general=30)).set("budget", monthly_prompts=30)
    cautious = team.plan().json["estimate"]["cautious_usd"]

    assert said(team.set("budget", run_ceiling_usd=cautious)) == {}
    assert [*said(team.set("budget", run_ceiling_usd=cautious * 0.999))] == ["generation_ceiling"]


@pytest.mark.parametrize(("have", "advised"), [(30, True), (29, False)])
def test_a_smaller_sample_is_advised_only_if_it_is_large_enough(team, have, advised):
    team.log(traffic(general=have)).set("budget", monthly_prompts=have)

    refusals = said(team, "--sample-size", 31)

    assert {code: f"--sample-size {have}" in text for code, text in refusals.items()} == {
        "corpus_too_small": advised,
        "plan_allowance": advised,
    }
    assert "widen the filters" not in refusals["corpus_too_small"]


def test_a_scope_that_is_too_narrow_is_named(team):
    team.log(traffic(general=20, other=20)).set("traffic", exclude_categories=["other"])

    assert "widen the filters" in said(team)["corpus_too_small"]


def test_a_reserve_that_fits_exactly_and_one_that_is_short(team):
    critical(team, "refunds").log(traffic(refunds=30, general=3))
    assert said(team, "--sample-size", 31) == {}

    critical(team, "general")
    assert "has 3. Ingest" in said(team)["critical_evidence"]


def test_a_blind_spot_is_mended_by_a_larger_sample_unless_it_cannot_be_replayed(team):
    lines = [*traffic(refunds=30, general=70), *(with_photo(n, "photos") for n in range(100, 130))]
    critical(team, "refunds").log([*lines, with_photo(130, "general")])

    fixes = {
        one["figures"]["category"]: "Ask for --sample-size" in one["message"]
        for one in team.plan("--sample-size", 31).json["refusals"]
    }

    assert fixes == {"general": True, "photos": False}


def test_what_is_left_of_the_allowance_is_told(team, home):
    pass_gate(*sampled(team.set("budget", monthly_prompts=50), home))

    assert "20 of this month's 50 are left" in said(team)["plan_allowance"]


def test_missing_answers_are_no_shortage_of_records(team):
    team.log([logged(number, answered=number < 29) for number in range(31)])

    assert [*said(team, "--control-mode", "observed")] == ["observed_control"]


def test_records_that_a_host_cannot_take_are_no_usable_ones(team):
    prefill = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "It is"}]
    team.log([logged(n, messages=prefill if n >= 29 else None) for n in range(32)])
    team.set("models.small", host="anthropic", model="claude-opus-4-6")

    assert "29 can be replayed" in said(team, "--control-mode", "observed")["corpus_too_small"]


def test_an_empty_sample_is_no_blind_spot(team):
    team.log([with_photo(number, "photos") for number in range(40)])

    assert [*said(team)] == ["corpus_too_small"]


@pytest.mark.parametrize(("replayable", "larger"), [(5, True), (4, False)])
def test_a_larger_sample_is_advised_from_the_share_that_it_would_show(team, replayable, larger):
    photos = [with_photo(number, "photos") for number in range(100, 120)]
    lines = traffic(refunds=100 - replayable, photos=replayable)
    critical(team, "refunds").log([*lines, *photos])

    assert ("Ask for --sample-size" in said(team, "--sample-size", 31)["blind_spot"]) == larger
