import pytest

from switchgate.providers.catalog import resolve
from switchgate.schemas.monitor_file import load_monitor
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
