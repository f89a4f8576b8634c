"""What is said beside a verdict."""

from dataclasses import replace

import pytest

from switchgate.sandbox.judges import shown_in
from switchgate.schemas.rows import Judgment
from switchgate.tasks.decide.notices import notices_for
from tests.decisions.helpers import found, lost_on, notices, said_of, script_judges
from tests.runs.trouble import approved
from tests.team import CANDIDATE, JUDGES, always, answering, logged, traffic


def on_real_pairs(team, verdict_of):
    """A judge that passes the panel check, and gives `verdict_of(shown)` on the candidate."""
    honest = team.host.models[JUDGES[3]].answer
    return lambda body: (always(verdict_of(shown_in(body))) if "Sure" in str(body) else honest)(
        body
    )


def test_a_clean_run_has_no_notice(team):
    small = team.decide()

    assert small["notices"] == []
    assert small["preference"] == {"control": 0, "candidate": 0, "neither": pytest.approx(1)}


@pytest.mark.parametrize(("lost", "named"), [({56, 57, 58, 59}, True), ({1, 2, 3, 59}, False)])
def test_losses_that_cluster_in_a_small_category(team, lost, named):
    team.log(traffic(general=55, legal=5)).set("run", sample_size=60)

    small = found(approved(team.set("contract", allowed_loss=0.2)), lost_on(lost.__contains__))

    assert small.verdict == "switch"
    assert ('"legal": 4 of its 5' in said_of(small).get("clustered_losses", "")) == named
    assert len(notices_for(small, earlier=[])) == named


def test_a_lean_to_the_control_that_goes_with_length(team):
    team.host.script(CANDIDATE, answering("Sure"))
    longer = on_real_pairs(team, lambda one: "A>B" if "Sure" in one.answer_b else "B>A")
    script_judges(team, longer)

    small = team.decide()

    assert (small["verdict"], small["preference"]["control"]) == ("switch", pytest.approx(1))
    assert notices(small).keys() == {"leans_to_control", "length_bias"}
    assert "the longer answer in 30 of the 30" in notices(small)["length_bias"]


def test_a_judge_that_picks_by_position_is_named(team):
    team.host.script(JUDGES[0], on_real_pairs(team, lambda _: "B>>A"))

    small = team.decide()

    assert small["verdict"] == "switch"
    assert notices(small).keys() == {"position_bias"}
    assert notices(small)["position_bias"].startswith(
        "j1 picked whichever answer came second in 30"
    )


@pytest.mark.parametrize(("allowed", "code"), [(0.2, "minority_losses"), (0.1, "switch_in_doubt")])
def test_a_loss_that_one_judge_saw_under_vote_rule_1(team, allowed, code):
    run = approved(team.set("contract", allowed_loss=allowed))
    strict = {"call": "", "draw": 3, "candidate": "small", "judge": "j2", "fault": None}
    both_orders = [Judgment(control_first=first, score=-2, **strict) for first in (True, False)]

    findings = found(run, judgments=both_orders)

    said = said_of(
        replace(findings, snapshot=findings.snapshot.model_copy(update={"vote_rule": 1}))
    )

    assert said.keys() == {code}
    assert said[code].startswith("In 1 pair that the panel passed")


def test_traffic_that_could_not_be_drawn_is_counted_by_cause(team):
    silent = [logged(100 + number, answered=False) for number in range(4)]
    team.log(traffic(general=40, internal=6) + silent).set(
        "traffic", exclude_categories=["internal"]
    )

    said = said_of(found(approved(team, control_mode="observed")))["not_covered"]

    assert said.startswith("20% of the logged records")
    assert "(6 out of scope, 4 without a usable logged answer)" in said
