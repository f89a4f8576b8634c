"""A route as a candidate: some categories move, and the rest stay on the control."""

import csv
import json
import random

import pytest

from switchgate import api
from switchgate.schemas.errors import InputError
from tests.report.browser import report_of
from tests.routes.conftest import SOUND, is_broken
from tests.team import CANDIDATE, CONTROL, answering, logged, number_in, question_in, traffic


@pytest.fixture
def routed(shop):
    shop.set("routes.mixed", default="small", categories={"Legal": "big", "refunds": "big"})
    return shop.set("run", candidates=["mixed"], sample_size=60)


def categories_sent(team, model):
    return {question_in(body).split()[-1].strip("?") for body in team.host.bodies(model)}


def codes(plan):
    return [one["code"] for one in plan.json["refusals"]]


@pytest.mark.parametrize("design", ["fixed", "sequential"])
def test_a_route_is_tested_on_what_it_moves_and_saves_on_that_share_alone(routed, cli, design):
    mixed = routed.set("contract", design=design).decide()

    assert (mixed["verdict"], mixed["pairs"]["loss"]) == ("switch", 0)
    assert mixed["route"]["categories"] == {"legal": "big", "refunds": "big"}
    # The candidate costs a tenth, on half of the traffic.
    assert mixed["gates"]["savings"]["estimate"] == pytest.approx(0.9 / 2)
    assert categories_sent(routed, CANDIDATE) == categories_sent(routed, CONTROL) == {*SOUND}
    assert set(api.pairs()["answered_by"]) == {"small"}
    for said in (cli("show", "latest").out, cli("report", "latest", "--markdown").out):
        assert "legal, refunds to big; and the rest to small" in " ".join(said.split())


def test_traffic_that_stays_on_the_control_dilutes_no_loss(routed):
    routed.log(traffic(billing=100, legal=700, refunds=200)).set("contract", min_savings=0.01)
    routed.host.script(CANDIDATE, answering("Certainly:", lambda asked: number_in(asked) % 2))

    mixed = routed.decide()

    assert mixed["verdict"] == "hold"
    assert 0.35 < mixed["gates"]["overall"]["estimate"] < 0.65


def test_savings_follow_the_cost_of_what_moves_and_not_its_number_of_calls(routed):
    lines = traffic(billing=100, legal=100, refunds=100)
    for line in lines[100:]:
        line["response"]["usage"] = {"prompt_tokens": 150, "completion_tokens": 60}

    mixed = routed.log(lines).decide()

    assert mixed["gates"]["savings"]["estimate"] == pytest.approx(0.9 / 21)
    assert (mixed["verdict"], mixed["gates"]["savings"]["status"]) == ("hold", "fail")


def test_a_critical_category_has_a_gate_only_if_it_moves(routed):
    routed.set("categories.refunds").set("categories.billing")
    routed.set("contract", critical=["refunds", "billing"]).set("run", sample_size=90)

    mixed = routed.decide()

    assert (mixed["verdict"], [*mixed["gates"]["critical"]]) == ("switch", ["billing"])


@pytest.mark.parametrize("design", ["fixed", "sequential"])
def test_a_route_and_a_whole_model_share_the_calls_that_both_need(routed, design):
    routed.set("run", candidates=["small", "mixed"], sample_size=160).set("contract", design=design)

    small, mixed = routed.run().json["candidates"]

    assert (small["verdict"], mixed["verdict"]) == ("hold", "switch")
    sent = [number_in(body) for body in routed.host.bodies(CANDIDATE)]
    assert len(sent) - len(set(sent)) <= 1


def test_a_route_over_two_models_has_a_panel_of_neither_maker_and_can_be_reviewed(routed, cli):
    routed.add_candidate("medium", answering("Well, it is"))
    routed.host.script(CANDIDATE, answering("Sure, it is", is_broken))
    routed.set("routes.mixed", categories={"legal": "medium", "refunds": "big"})
    routed.set("models.j1", vendor="maker-medium").set("contract", compare=None)
    routed.set("run", candidates=["mixed"], sample_size=30)

    mixed = routed.decide()

    assert (mixed["verdict"], mixed["panel"]) == ("switch", ["j2", "j3", "j4"])
    assert categories_sent(routed, "medium-2026") == {"legal"}
    assert cli("review", "export", "latest", "sheet.csv").code == 0
    with (routed.folder / "sheet.csv").open(encoding="utf-8-sig") as sheet:
        answers = "".join(one["answer_a"] + one["answer_b"] for one in csv.DictReader(sheet))
    assert "Well, it is" in answers and "Sure, it is" in answers
    with report_of(routed) as page:
        assert "legal to medium" in page.locator("body").inner_text()


def test_a_slip_in_a_routes_category_is_refused_with_the_nearest_name(routed):
    plan = routed.set("routes.mixed", categories={"refund": "big"}).plan()

    assert codes(plan) == ["category_not_active"]
    assert '"refunds"' in plan.json["refusals"][0]["message"]


def test_a_route_that_moves_too_little_to_decide_on_is_refused(routed):
    plan = routed.log(traffic(billing=12, legal=200, refunds=200)).plan()

    assert "corpus_too_small" in codes(plan)
    assert "moves 12 records" in json.dumps(plan.json)


@pytest.mark.parametrize(
    ("route", "said"),
    [
        ({"default": "smal"}, '"small"'),
        ({"default": "big", "categories": {"legal": "big"}}, "leaves everything on the control"),
        ({"default": "small", "categories": {"Legal": "big", "legal": "small"}}, "letter case"),
    ],
)
def test_a_route_that_makes_no_sense_is_an_error_that_names_it(routed, route, said):
    routed.settings["routes"]["mixed"] = route

    result = routed.command("plan")

    assert result.code == 2
    assert "mixed" in result.err and said in result.err


def test_the_same_route_under_another_name_is_a_repeat_and_another_route_is_not(routed):
    routed.set("routes.mixed", categories={"legal": "big"})
    routed.set("routes.renamed", default="small", categories={"legal": "big"})
    routed.set("routes.narrower", default="small", categories={"legal": "big", "refunds": "big"})

    tries = [routed.decide("--candidate", name) for name in ("mixed", "renamed", "narrower")]

    assert [(one["verdict"], one["repeat"]) for one in tries] == [
        ("hold", False),
        ("hold", True),
        ("switch", False),
    ]


def test_production_gets_the_category_that_the_run_used_even_for_a_discovered_one(shop, cli):
    topics = ["Where is my parcel and its tracking", "Please refund the money to my card"]
    asked = [
        [{"role": "user", "content": f"{topics[number % 2]}? Question {number}"}]
        for number in range(200)
    ]
    shop.log([logged(number, None, messages=one) for number, one in enumerate(asked)]).ingest()
    assert shop.command("categories discover").code == 0
    found = [one["id"] for one in shop.command("categories list", "--json").json["categories"]]
    refunds = next(id_ for id_ in found if "refund" in id_ or "card" in id_ or "money" in id_)
    shop.set("routes.mixed", default="small", categories={refunds: "big"})
    shop.set("run", candidates=["mixed"], sample_size=40).decide()
    # Whatever is declared later changes nothing for a route that has been tested.
    shop.set("categories.parcels", match="parcel").ingest()

    router, pairs = api.router(), api.pairs()

    for category, prompt in pairs.select("category", "question").iter_rows():
        assert router.category(asked[number_in(prompt)]) == category
    assert [router.model(one) for one in asked[:2]] == ["small", "big"]


def test_a_router_is_refused_for_a_run_without_a_route_or_without_a_switch(routed):
    routed.decide("--candidate", "small")
    with pytest.raises(InputError, match="tested no route"):
        api.router()

    routed.set("routes.mixed", categories={"legal": "big"}).decide()
    with pytest.raises(InputError, match="gave no switch"):
        api.router()
    assert api.router(candidate="mixed").model([], label="Legal") == "big"


def test_a_route_that_keeps_a_critical_category_gets_its_next_step_beside_a_whole_model(routed):
    routed.log(traffic(billing=1500, legal=300)).set("categories.legal")
    wrong = answering("Certainly:", lambda asked: is_broken(asked) or number_in(asked) % 22 == 0)
    routed.set("routes.mixed", categories={"legal": "big"}).host.script(CANDIDATE, wrong)
    routed.set("contract", critical=["legal"]).set("run", candidates=["small", "mixed"])

    small, mixed = routed.run("--sample-size", 90).json["candidates"]

    assert (small["verdict"], mixed["verdict"]) == ("hold", "inconclusive")
    assert "--candidate mixed" in mixed["follow_up"]["command"]


def test_what_a_route_leaves_on_the_control_is_no_blind_spot_to_the_audit(routed):
    lines = traffic(billing=100, shipping=100, legal=100, refunds=100)
    routed.log(random.Random(1).sample(lines, len(lines))).decide()

    audited = routed.audit().json

    assert (audited["findings"], audited["last_verdict"]["standing"]) == ([], "current")
