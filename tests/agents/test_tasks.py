"""Verdicts on an agent's whole tasks, and categories by tool."""

from collections import defaultdict

import pytest

from switchgate import api
from switchgate.schemas.contract import Contract
from switchgate.schemas.rows import PairFigures
from switchgate.stats.units import whole_task
from switchgate.terms.loss import critical_mark, failure_mark, outcome_mark
from tests.agents.agent import agent, as_agent, calling, place_of, step_in, task, tasks
from tests.report.browser import report_of
from tests.team import CANDIDATE, CONTROL, error, number_in, traffic


@pytest.fixture
def orders(team):
    return as_agent(team, tasks(60))


def steps_sent(team, model):
    by_task = defaultdict(list)
    for number, step in map(place_of, team.host.bodies(model)):
        by_task[number].append(step)
    return by_task


def told(document, code):
    found = (
        *document.get("warnings", ()),
        *document.get("notices", ()),
        *document.get("refusals", ()),
    )
    return " ".join(one["message"] for one in found if one["code"] == code)


def test_easy_steps_hide_a_spoilt_one_call_by_call_but_not_by_task(team, cli):
    as_agent(team, tasks(50, steps=10)).host.script(CANDIDATE, agent(lambda task: task % 3 == 0))

    by_task = team.decide()

    assert (by_task["verdict"], by_task["steps"]["loss"]) == ("hold", by_task["pairs"]["loss"])
    assert (sum(by_task["pairs"].values()), sum(by_task["steps"].values())) == (30, 300)
    cancel, look_up = by_task["tools"]
    assert (cancel["tool"], cancel["other_arguments"]) == ("cancel", by_task["pairs"]["loss"])
    assert (look_up["alike"], look_up["lost"]) == (270, 0)
    assert "| cancel |" in cli("report", "latest", "--markdown").out
    with report_of(team) as page:
        timeline = page.locator(".task[open] .timeline > li > .pair")
        assert [one.get_attribute("open") is not None for one in timeline.all()] == [0] * 9 + [1]
        assert timeline.last.locator(".turn").count() == 2
        assert "30 tasks" in page.locator(".term").first.inner_text()

    by_call = team.set("contract", unit=None).decide("--sample-size", 60)

    assert by_call["verdict"] != "hold"
    assert by_call["pairs"]["loss"] > 0
    assert f"a step in {by_call['pairs']['loss']} of the" in told(by_call, "lost_in_traces")
    assert 'unit = "task"' in told(by_call, "lost_in_traces")


@pytest.mark.parametrize("design", ["fixed", "sequential"])
def test_a_faithful_copy_switches_and_each_tasks_steps_are_sent_in_order(orders, design):
    orders.set("contract", design=design).set("run", sample_size=55)

    result = orders.run().json

    (small,) = result["candidates"]
    assert (small["verdict"], result["sample"]["steps"]) == ("switch", 5 * result["sample"]["size"])
    for model in (CONTROL, CANDIDATE):
        assert all(sent == [*range(len(sent))] for sent in steps_sent(orders, model).values())
    pairs = api.pairs()
    assert pairs["weight"].sum() == pytest.approx(1)
    assert small["cost"]["control_usd"] == pytest.approx(pairs["control_usd"].mean())


def test_an_extension_by_task_buys_no_step_twice(orders, cli):
    first = orders.set("contract", design="sequential").decide()

    further = cli("extend", "latest", "--sample-size", 60, "--json").json["candidates"][0]

    assert (first["verdict"], further["verdict"]) == ("inconclusive", "switch")
    sent = [*map(place_of, orders.host.bodies(CANDIDATE))]
    assert len(sent) == len(set(sent))
    allowance = orders.set("budget", monthly_prompts=1).plan().json["refusals"][0]["figures"]
    assert allowance["used"] == 300


def test_sizes_count_tasks_and_the_allowance_and_the_price_count_steps(orders):
    by_task = orders.set("budget", monthly_prompts=149).plan().json
    by_call = orders.set("contract", unit=None).plan("--sample-size", 150).json

    assert (by_task["sample"]["size"], by_task["sample"]["steps"]) == (30, 150)
    assert by_task["refusals"][0]["figures"]["sample_size"] == 150
    usd = by_task["estimate"]["expected_usd"]
    assert usd == pytest.approx(by_call["estimate"]["expected_usd"], rel=0.1)
    assert 'unit = "task"' in told(by_call, "single_steps")


def test_a_task_with_a_step_that_cannot_be_replayed_is_left_out_whole_and_counted(orders):
    lines = tasks(45)
    for line in lines[3:40:5]:
        photo = {"type": "image_url", "image_url": {"url": "https://shop.example/a.jpg"}}
        line["request"]["messages"] = [{"role": "user", "content": [photo]}]
    for line in lines[42:50:5]:
        line["metadata"] = {"category": "private"}
    orders.log(lines).set("traffic", exclude_categories=["private"])

    result = orders.run().json

    assert min(steps_sent(orders, CANDIDATE)) >= 10
    assert (result["coverage"]["broken_tasks"], result["coverage"]["stranded"]) == (10, 40)
    assert "10 tasks have a step" in told(result, "broken_tasks")


def test_a_task_whose_control_fails_midway_gives_way_to_another(orders):
    orders.host.fail(CONTROL, error(400), lambda body: number_in(body) < 5 and step_in(body) == 2)

    small = orders.decide()

    assert (small["pairs"]["level"], sum(small["steps"].values())) == (30, 150)
    stopped = [sent for number, sent in steps_sent(orders, CANDIDATE).items() if number < 5]
    assert stopped and all(sent == [0, 1] for sent in stopped)


def test_steps_join_by_conversation_where_nearly_each_call_has_its_own_trace(orders):
    lines = [one for n in range(40) for one in task(n, conversation_id=f"chat-{n}")]
    # A retry shares its trace.
    orders.log([line | {"trace_id": line["id"].replace("-0-1", "-0-0")} for line in lines])

    assert orders.plan().json["sample"]["steps"] == 150


def test_calls_that_name_no_trace_are_not_passed_off_as_tasks(team):
    lines = traffic(general=60)
    team.log([line | {"trace_id": f"trace-{max(1, n)}"} for n, line in enumerate(lines)])

    assert "share a trace_id" in told(team.set("contract", unit="task").plan().json, "no_tasks")


def test_the_steps_that_change_something_can_be_a_critical_category(orders):
    orders.host.script(CANDIDATE, agent(lambda task: task % 2))
    orders.set("categories.changes", tools=["cancel"]).set("run", sample_size=60)

    small = orders.set("contract", unit=None, critical=["changes"]).decide()

    assert (small["verdict"], small["gates"]["critical"]["changes"]["status"]) == ("hold", "fail")
    assert small["pairs_by_stratum"]["orders"]["loss"] == 0
    assert "search" not in small["next_step"]


def test_a_task_has_the_first_critical_category_of_any_step(orders):
    orders.log(tasks(40) + tasks(40, start=40, steps=1, category="chat"))
    orders.set("categories.changes", tools=["cancel"]).set("contract", critical=["changes"])

    assert orders.plan("--sample-size", 70).json["sample"]["strata"] == {"changes": 35, "chat": 35}


def test_the_audit_finds_a_verdict_by_task_current_on_the_same_traffic(orders):
    both = zip(map(task, range(40)), (task(n, 2, "legal") for n in range(40, 80)), strict=True)
    orders.log([line for first, second in both for line in first + second]).decide()

    assert orders.audit().json["last_verdict"]["standing"] == "current"


def test_a_search_routes_whole_tasks(orders):
    orders.log(tasks(150, steps=2) + tasks(80, start=150, steps=4, category="legal"))
    orders.host.script(CANDIDATE, agent(lambda task: task >= 150))

    found = orders.command("search", "--confirm", "--confirm-size", 60, "--json").json

    (best,) = found["run"]["candidates"]
    assert (found["proposal"]["categories"], best["verdict"]) == ({"orders": "small"}, "switch")
    assert best["route"]["share"] == pytest.approx(150 / 230)
    assert best["cost"]["monthly_calls"] == pytest.approx(1e6 * 300 / 620, abs=1)


def test_no_route_rests_on_what_production_cannot_know_before_the_call(orders):
    orders.log(tasks(40) + tasks(40, start=40, category="legal"))
    orders.set("categories.changes", tools=["cancel"]).set("contract", unit=None)
    orders.set("routes.mixed", default="small", categories={"legal": "big"})

    plan = orders.plan("--candidate", "mixed").json

    assert '40 calls as "legal" that turn out to be "changes"' in told(plan, "unknown_before_call")
    assert told(orders.plan("--search").json, "unknown_before_call")
    named = orders.set("routes.mixed", categories={"changes": "big"}).command("plan")
    assert (named.code, "cannot know that before the call" in named.err) == (2, True)


def test_a_made_up_tool_leaves_no_text_among_the_figures(orders):
    orders.host.script(CANDIDATE, lambda request: calling("tell_jo_smith"))

    small = orders.set("contract", unit=None).decide()

    assert {one["tool"] for one in small["tools"]} == {"(not offered)", "look_up", "cancel"}


def test_survey_and_init_suggest_tasks_for_an_agent_alone(team, cli):
    team.log(tasks(40), "agent.jsonl").log(traffic(general=60), "day.jsonl")

    for log, is_agent in (("agent", True), ("day", False)):
        assert ('unit = "task"' in cli("survey", f"logs/{log}.jsonl").out) == is_agent
        team.file.unlink(missing_ok=True)
        assert cli("init", f"logs/{log}.jsonl").code == 0
        assert ('# unit = "task"' in team.file.read_text()) == is_agent


STEPS = {
    "=": ("level", "judges"),
    "L": ("loss", "judges"),
    "W": ("win", "judges"),
    "?": ("unresolved", "disputed"),
    "F": ("loss", "failed_call"),
    "C": ("unresolved", "no_control"),
}


@pytest.mark.parametrize(
    ("steps", "gross", "net"),
    [
        ("==", "level", "level"),
        ("=L=", "loss", "loss"),
        ("LW", "loss", "level"),
        ("LLW", "loss", "loss"),
        ("LWW", "loss", "win"),
        ("L?", "loss", "unresolved"),
        ("LL?", "loss", "loss"),
        ("W?", "unresolved", "unresolved"),
        ("WW?", "unresolved", "win"),
        ("=W", "win", "win"),
        ("FWW", "loss", "win"),
        ("LC", "unresolved", "unresolved"),
    ],
)
def test_a_tasks_outcome_under_each_measure(steps, gross, net):
    unknown = dict.fromkeys(PairFigures.__struct_fields__) | {"candidate_answered": True}
    figures = [
        PairFigures(**unknown | {"draw": at, "outcome": STEPS[one][0], "basis": STEPS[one][1]})
        for at, one in enumerate(steps)
    ]

    whole = whole_task(figures, Contract(min_savings=0.2, monthly_volume=1, measure="net"))

    assert (whole.outcome, whole.critical_outcome) == (net, gross)
    assert (outcome_mark(whole).loss, critical_mark(whole).loss) == (net == "loss", gross == "loss")
    assert failure_mark(whole).loss == ("F" in steps)


def test_a_category_by_tool_cannot_be_excluded(orders):
    orders.set("contract", unit="call").set("categories.writes", tools=["cancel"])
    orders.set("traffic", category_field=None, exclude_categories=["writes"])

    refusals = orders.command("plan", "--json").json["refusals"]

    assert "unknown_before_call" in [one["code"] for one in refusals]
