"""Judges that disagree, and the losses that all of them miss."""

import pytest
from scipy.stats import beta

from benchmarks.real_judges import LLMBAR_PANELS, llmbar_recall
from switchgate.sandbox.judges import shown_in
from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor_file import load_monitor
from tests.decisions.helpers import bases, wrong_on
from tests.governance.steward import Steward, gold_pairs
from tests.public_data import public_data
from tests.report.browser import report_of
from tests.team import JUDGES, always, number_in, traffic


def test_a_loss_that_one_judge_sees_is_disputed_and_shown_apart(team, cli):
    wrong_on(team.log(traffic(general=30)), lambda number: number < 6)
    honest = team.host.models[JUDGES[0]].answer
    for blind in JUDGES[1:]:
        team.host.script(
            blind, lambda body: (always("A=B") if "Sure" in str(body) else honest)(body)
        )

    small = team.decide()

    assert (small["verdict"], small["disputed"]) == ("inconclusive", 6)
    assert bases(team) == {("level", "judges"): 24, ("unresolved", "disputed"): 6}
    assert "The judges disagree on 6 pairs" in small["next_step"]
    assert "6 disputed, 0 unresolved" in cli("report", "latest", "--markdown").out
    with report_of(team) as page:
        page.get_by_text("Disputed 6").click()
        assert page.locator("details.pair:visible").count() == 6


def test_a_switch_states_its_break_even_recall_and_falls_below_it(team, cli):
    small = team.set("run", sample_size=60).decide()

    least = small["break_even_recall"]
    assert least == pytest.approx(small["gates"]["overall"]["upper"] / 0.1, abs=0.001)
    for shown in (cli("show", "latest"), cli("report", "latest", "--markdown")):
        assert "break-even recall is 48.8%" in " ".join(shown.out.split())
    assert "break-even recall is 48.8%" in team.stored().report_path().read_text()
    assert "cannot_pass" not in str(team.set("contract", judge_recall=least).plan().json)
    assert team.set("contract", judge_recall=least - 0.001).decide()["verdict"] == "inconclusive"


def test_recall_raises_reserves_only_where_judges_sit_and_is_advised_for_large_runs(team):
    team.log(traffic(general=200, refunds=40)).set("categories.refunds")
    team.set("contract", critical=["refunds"], allowed_critical_loss=0.2).set("run", sample_size=60)

    def warned(size):
        return "judge_recall" in [
            one["code"] for one in team.plan("--sample-size", size).json["warnings"]
        ]

    assert (warned(150), warned(151)) == (False, True)
    assert team.set("contract", judge_recall=0.75).plan().json["sample"]["strata"]["refunds"] == 30
    assert not warned(151)
    assert team.set("contract", compare="exact").plan().json["sample"]["strata"]["refunds"] == 22


@pytest.mark.parametrize("given", [80, 0, True, "high"])
def test_a_bad_recall_is_told(team, given):
    with pytest.raises(InputError, match=r"monitor.toml:\d+: contract.judge_recall must lie"):
        load_monitor(team.set("contract", judge_recall=given).write())


def test_calibrated_recall_is_the_lower_bound_of_what_the_seated_panel_flags(team):
    team.set("contract", judge_recall="calibrated").set("run", judges=["j1", "j2", "j3"])
    (refusal,) = team.plan().json["refusals"]

    def judge(body):
        """It takes the first four losses for slight ones."""
        shown = shown_in(body)
        number = int(shown.question.split()[-1].strip("?")) if number_in(body) is None else 99
        margin = ">" if number < 4 else ">>"
        return always(f"A{margin}B" if shown.answer_a == "Sound." else f"B{margin}A")(body)

    for name in JUDGES:
        team.host.script(name, judge)
    tie = gold_pairs(41)[-1] | {"better": "tie"}
    Steward(team).calibrates([*gold_pairs(34, flattery=6), tie])

    assert (refusal["code"], "calibrate" in refusal["message"]) == ("calibration_required", True)
    assert team.plan().json["judge_recall"] == {
        "small": pytest.approx(beta.ppf(0.05, 36, 5), abs=1e-3)
    }
    (lapsed,) = team.set("models.j2", parameters={"seed": 1}).plan().json["refusals"]
    assert "j2 has lapsed" in lapsed["message"]


@pytest.mark.slow
def test_the_strong_panel_misses_few_of_llmbars_losses_under_rule_2():
    recall = llmbar_recall(public_data("llmbar"), LLMBAR_PANELS[0])

    assert [round(100 * (1 - recall[kind][1])) for kind in ("ordinary", "adversarial")] == [1, 13]
