from pathlib import Path

import pytest

from switchgate.providers.catalog import resolve
from switchgate.schemas.governance.calibration import JudgeStanding
from switchgate.schemas.governance.state import Governance
from switchgate.schemas.monitor_file import load_monitor
from switchgate.schemas.route import NamedRoute
from switchgate.schemas.snapshot import Snapshot
from switchgate.tasks.budget.proposal import panels_of
from tests.shortcuts import unjudged
from tests.team import answering


def seated(team):
    monitor = load_monitor(team.write())
    pool = [resolve(monitor, name) for name in monitor.run.judges]
    panels = panels_of(monitor, pool, rules=[])
    return {name: [judge.name for judge in panel] for name, panel in panels.items()}


@pytest.mark.parametrize(
    ("vendors", "panel"),
    [
        ("a b c d", "j1 j2 j3"),
        ("a a b c", "j1 j3 j4"),
        ("a a a b", "j1 j2 j4"),
        ("a a a a", "j1 j2 j3"),
        ("maker-small a b c", "j2 j3 j4"),
        ("a MAKER_BIG b c", "j1 j3 j4"),
    ],
)
def test_seats_go_in_pool_order_preferring_different_vendors(team, vendors, panel):
    for place, vendor in enumerate(vendors.split(), 1):
        team.set(f"models.j{place}", vendor=vendor)

    assert seated(team) == {"small": panel.split()}


def test_a_vendor_is_the_maker_and_not_the_host(team):
    team.set("models.small", model="meta-llama/Llama-3.3-70B", vendor=None)
    team.set("models.j1", model="llama3.1:8b", vendor=None)

    assert seated(team) == {"small": ["j2", "j3", "j4"]}


def test_allow_control_vendor_seats_the_controls_maker_and_says_so(team):
    team.set("models.j1", vendor="maker-big").set("models.j2", vendor="maker-small")

    result = unjudged(team).set("run", allow_control_vendor=True).run().json

    assert result["candidates"][0]["panel"] == ["j1", "j3", "j4"]
    assert [one["code"] for one in result["warnings"]] == ["control_vendor"]


def test_a_candidate_sits_on_no_panel_of_its_run(team):
    team.add_candidate("other", answering("Well:"))
    team.set("run", judges=["other", "j1", "j2", "j3"])

    assert team.plan().json["panels"] == {"small": ["j1", "j2", "j3"], "other": ["j1", "j2", "j3"]}


def test_the_plan_lists_only_the_hosts_that_will_receive_text(team):
    for name in ("big", "j3", "j4"):
        team.set(f"models.{name}", base_url=f"http://127.0.0.1:9/{name}")

    assert team.plan("--control-mode", "observed").json["recipients"] == [
        {"url": team.host.url, "models": ["small", "j1", "j2"]},
        {"url": "http://127.0.0.1:9/j3", "models": ["j3"]},
    ]


REASON = "Only one cloud is approved."


def of_one_maker(team):
    for entry in team.settings["models"].values():
        entry["vendor"] = "acme"
    return team


def test_one_maker_seats_no_panel_until_the_file_says_why(team):
    (refusal,) = of_one_maker(team).plan().json["refusals"]
    plan = team.set("run", same_vendor_reason=REASON).plan().json

    assert (refusal["code"], "same_vendor_reason" in refusal["message"]) == (
        "panel_unseatable",
        True,
    )
    assert (plan["panels"], plan["same_vendor_reason"]) == ({"small": ["j1", "j2", "j3"]}, REASON)
    assert REASON in " ".join(team.command("plan").out.split())
    assert "must say why" in team.set("run", same_vendor_reason=" ").command("plan").err


@pytest.mark.parametrize(
    "entry",
    [{"model": "big-2026"}, {"model": "small"}, {"model": "j1-2026"}, {"aliases": ["big-2026"]}],
    ids=["the control", "the candidate without its date", "another judge", "by an alias"],
)
def test_one_makers_panel_is_three_other_models(team, entry):
    of_one_maker(team).set("run", same_vendor_reason=REASON).set("models.j2", **entry)

    assert seated(team) == {"small": ["j1", "j3", "j4"]}


def test_the_reason_stands_beside_the_verdict_and_holds_its_evidence_to_moderate(team, cli):
    unjudged(of_one_maker(team)).set("run", same_vendor_reason=REASON)

    result = team.run().json

    assert result["same_vendor_reason"] == REASON
    assert [one["code"] for one in result["warnings"]] == ["same_vendor"]
    assert result["candidates"][0]["evidence"]["agreement"] == "moderate"
    shown = cli("show", "latest").out, cli("report", "latest", "--markdown").out
    for text in (*shown, Path(result["report"]).read_text()):
        assert REASON in " ".join(text.split())
        assert "may miss losses" in " ".join(text.split())


@pytest.mark.parametrize(("last", "is_unproven"), [("passed", False), ("lapsed", True)])
def test_only_a_pass_of_every_judge_lifts_that_limit(last, is_unproven):
    statuses = {"j1": "passed", "j2": "passed", "j3": last}
    judges = [JudgeStanding(name=name, status=status) for name, status in statuses.items()]
    snapshot = Snapshot.model_construct(
        same_vendor_reason=REASON,
        panels={"small": list(statuses)},
        governance=Governance.model_construct(judges=judges),
    )

    assert snapshot.has_unproven_kin(NamedRoute.lone("small")) == is_unproven
