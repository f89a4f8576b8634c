"""A search proposes a ladder of routes, and a confirmation on other records decides."""

import shlex
import tomllib
from contextlib import nullcontext
from pathlib import Path

import pytest

from switchgate import api
from tests.report.browser import browsing
from tests.routes.conftest import SOUND
from tests.runs.trouble import after
from tests.team import CANDIDATE, CONTROL, answering, error, logged, number_in, traffic

SOUND_ONES_MOVE = {"default": "big", "categories": dict.fromkeys(SOUND, "small")}


def search(team, *options):
    result = team.command("search", "--json", *options)
    assert result.code == 0, result.out + result.err
    return result.json


def numbers_sent(team, model=CANDIDATE):
    return [number_in(body) for body in team.host.bodies(model)]


def command_in(sentence):
    return shlex.split(sentence.split("`")[1])[1:]


def test_a_hold_names_search_which_moves_exactly_the_sound_categories(shop, cli):
    whole = shop.decide()
    assert whole["verdict"] == "hold"
    shop.host.charges.clear()

    found = cli(*command_in(whole["next_step"]), "--json", "--gate")

    result, (best,) = found.json, found.json["run"]["candidates"]
    assert (found.code, result["proposal"]) == (0, SOUND_ONES_MOVE)
    assert (best["verdict"], best["repeat"]) == ("switch", False)
    assert best["gates"]["savings"]["estimate"] == pytest.approx(0.9 / 2)
    spent = result["spend"]["usd"] + result["run"]["spend"]["usd"]
    assert spent == pytest.approx(shop.host.bill)
    assert api.router().model([], label="billing") == "small"
    with browsing(Path(result["report"]).as_uri()) as page:
        assert "50% of the traffic may move" in page.locator("h1").inner_text()
        assert page.locator(".grid .cell.good").count() == 2
        assert page.locator(".plot .point.proposed").count() == 1


def test_the_printed_block_is_a_route_that_the_monitor_file_takes(shop):
    said = shop.command("search").out

    block = tomllib.loads(said[said.index("[routes.") :].partition("\n\n")[0])
    ((name, route),) = block["routes"].items()
    assert route == SOUND_ONES_MOVE
    shop.set("", routes=block["routes"]).set("run", candidates=[name])
    assert shop.plan().json["status"] == "ready"


def test_a_search_decides_nothing_and_its_confirmation_reads_only_other_records(shop, cli):
    found = search(shop)
    searched = set(numbers_sent(shop))
    assert (found["proposal"], found["run"]) == (SOUND_ONES_MOVE, None)
    assert cli("runs", "--json").json == []
    shop.host.received.clear()

    confirmed = cli(*command_in(found["next_step"]), "--json").json

    assert confirmed["run"]["candidates"][0]["verdict"] == "switch"
    assert len(numbers_sent(shop)) >= 50 and not searched & set(numbers_sent(shop))
    assert cli("show", found["search_id"], "--json").json == confirmed


def test_the_turns_of_one_conversation_never_lie_in_both_halves(shop):
    lines = traffic(billing=400, legal=400)
    for number, line in enumerate(lines):
        line["conversation_id"] = f"chat-{number // 2}"
    search(shop.log(lines))
    searched = {number // 2 for number in numbers_sent(shop)}
    shop.host.received.clear()

    search(shop, "--confirm", "--from", "latest")

    assert numbers_sent(shop) and not searched & {number // 2 for number in numbers_sent(shop)}


def test_where_nothing_can_move_it_says_so_and_buys_no_confirmation(shop, cli):
    shop.host.script(CANDIDATE, answering("Certainly:", lambda asked: True))

    result = shop.command("search", "--confirm", "--gate", "--json")

    assert (result.code, result.json["proposal"], result.json["run"]) == (10, None, None)
    assert "Keep big" in result.json["next_step"]
    assert cli("runs", "--json").json == []
    assert "nothing can move" in cli("show", result.json["search_id"]).out


def test_a_candidate_that_is_plainly_bad_or_saves_nothing_is_dropped_early(shop):
    shop.add_candidate("bad", answering("Certainly:", lambda asked: True))
    shop.add_candidate("dear", answering("Certainly:"))
    shop.set("models.dear", input_price=10.0, output_price=30.0)

    found = search(shop, "--sample-size", 200)

    assert found["dropped"] == {"bad": "loses", "dear": "saves_nothing"}
    assert found["proposal"] == SOUND_ONES_MOVE
    assert max(len(numbers_sent(shop, f"{name}-2026")) for name in ("bad", "dear")) <= 41
    # Nor is the sound candidate asked on in the categories that it has plainly lost.
    assert sum(number >= 400 for number in numbers_sent(shop)) <= 21


def test_each_category_goes_to_the_cheapest_candidate_that_is_sound_there(shop):
    shop.add_candidate("medium", answering("Certainly:", lambda asked: "legal" in asked))
    shop.set("models.medium", input_price=4.0, output_price=12.0)

    found = search(shop, "--confirm")

    assert found["proposal"]["categories"] == dict.fromkeys(SOUND, "small") | {"refunds": "medium"}
    savings = found["run"]["candidates"][0]["gates"]["savings"]["estimate"]
    assert savings == pytest.approx((0.9 + 0.9 + 0.6) / 4, abs=0.04)


def test_one_ceiling_covers_the_search_and_its_confirmation(shop):
    shop.set("models.big", max_output_tokens=50).set("models.small", max_output_tokens=50)
    alone = shop.plan().json["estimate"]["cautious_usd"]
    both = shop.plan("--search", "--confirm-size", 200).json["estimate"]["cautious_usd"]
    assert both > 2 * alone
    shop.set("budget", run_ceiling_usd=(alone + both) / 2)

    refused = shop.command("search", "--confirm", "--confirm-size", 200, "--json")

    assert [one["code"] for one in refused.json["refusals"]] == ["generation_ceiling"]
    assert (refused.code, shop.host.received) == (3, [])
    assert search(shop)["proposal"] == SOUND_ONES_MOVE


def test_a_paused_search_goes_on_and_buys_nothing_twice(shop, cli):
    shop.host.fail(CANDIDATE, error(401), after(50))
    stopped = shop.command("search", "--json")
    assert (stopped.code, stopped.json["status"]) == (4, "paused")
    shop.host.mend()

    found = cli("resume", stopped.json["search_id"], "--json").json

    assert found["proposal"] == SOUND_ONES_MOVE
    asked = numbers_sent(shop, CONTROL)
    assert len(asked) - len(set(asked)) <= 1


@pytest.fixture
def sloped(shop):
    """Two categories are sound, one is doubtful and one is broken."""
    shop.log(traffic(billing=600, shipping=600, legal=600, refunds=300))
    every = {"legal": 7, "refunds": 2}

    def is_wrong(asked):
        return any(one in asked and number_in(asked) % every[one] == 0 for one in every)

    shop.host.script(CANDIDATE, answering("Certainly:", is_wrong))
    return shop.set("run", sample_size=200)


def test_a_confirmation_climbs_until_a_rung_does_not_pass_and_an_extension_goes_on(sloped, cli):
    found = search(sloped, "--confirm", "--confirm-size", 110)

    run = found["run"]
    assert [one["verdict"] for one in run["ladder"]["rungs"]] == ["switch", "inconclusive"]
    assert (found["proposal"], run["best"]) == (SOUND_ONES_MOVE, "rung-1")
    assert "$" in run["ladder"]["next_step"]
    assert "rung-2" in cli("report", "latest", "--markdown").out
    before = set(numbers_sent(sloped))
    sloped.host.received.clear()

    further = cli(*command_in(run["ladder"]["next_step"]), "--json").json

    assert (further["best"], further["candidates"][0]["repeat"]) == ("rung-2", False)
    assert not before & set(numbers_sent(sloped))
    assert "legal" in cli("show", found["search_id"], "--json").json["proposal"]["categories"]


def test_confirming_one_search_again_is_a_repeat(shop):
    first = search(shop, "--confirm", "--confirm-size", 40)["run"]["candidates"][0]
    again = search(shop, "--confirm", "--from", "latest")["run"]["candidates"][0]

    assert (first["verdict"], first["repeat"]) == ("inconclusive", False)
    assert (again["verdict"], again["repeat"]) == ("switch", True)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--confirm-size", 100], "Give --confirm too"),
        (["--confirm", "--confirm-size", 3], "between 30"),
        (["--confirm", "--from", "abc"], 'no search "abc"'),
        (["--from", "latest", "--seed", 1], "its own settings"),
    ],
)
def test_options_that_make_no_sense_are_refused_before_anything_is_sent(shop, options, said):
    result = shop.command("search", *options)

    assert (result.code, shop.host.received) == (2, [])
    assert said in " ".join(result.err.split())


def test_traffic_of_one_category_has_no_route_to_search_for(team):
    plan = team.log(traffic(general=200)).plan("--search")

    assert "categories discover" in plan.json["refusals"][0]["message"]


@pytest.mark.prefect
def test_the_flow_runs_with_judges_on_prefect(shop):
    shop.host.script(CANDIDATE, answering("Sure, it is", lambda asked: "legal" in asked))
    shop.log(traffic(billing=150, legal=100)).set("contract", compare=None)

    found = api.search_flow(shop.write(), confirm=True, sample_size=50, confirm_size=60)

    assert (found.proposal.categories, found.run.leader.verdict) == ({"billing": "small"}, "switch")


def test_the_demos_json_is_its_run_with_the_survey_and_the_search_added(shop, cli, monkeypatch):
    (shop.folder / "logs" / "day.jsonl").rename(shop.folder / "day.jsonl")
    shop.set("traffic", paths=["day.jsonl"])
    monkeypatch.setattr("switchgate.sandbox.demo.demo_monitor", lambda _: nullcontext(shop.write()))

    shown = cli("demo", "--json").json

    assert shown.pop("survey")["uses"][0]["usd"] == pytest.approx(800 * (15 * 10 + 6 * 30) / 1e6)
    assert shown.pop("search")["proposal"] == SOUND_ONES_MOVE
    assert shown == cli("show", shown["run_id"], "--json").json


def test_a_climb_that_the_cap_stops_between_rungs_keeps_the_calls_under_way(sloped, cli):
    search(sloped)
    sloped.host.received.clear()
    sloped.host.delay = 0.03
    run = search(sloped, "--confirm", "--from", "latest", "--confirm-size", 60)["run"]
    assert [one["verdict"] for one in run["ladder"]["rungs"]] == ["switch", None]
    sloped.host.delay = 0

    assert cli(*command_in(run["ladder"]["next_step"])).code == 0

    assert len(numbers_sent(sloped)) == len(set(numbers_sent(sloped))) > 60


def test_a_critical_category_of_too_few_conversations_stays_and_stops_no_other(shop):
    lines = traffic(billing=400, legal=200, returns=200)
    for number, line in enumerate(lines[600:]):
        line["conversation_id"] = f"chat-{number // 10}"
    shop.log(lines).set("categories.returns").set("contract", critical=["returns"])

    found = search(shop, "--confirm")

    assert found["proposal"]["categories"] == {"billing": "small"}


def test_a_confirmation_says_why_its_share_is_not_the_searchs(shop):
    search(shop.set("traffic", model=CONTROL))
    after_a_move = [logged(900 + n, "legal") for n in range(200)]
    shop.log(
        after_a_move + [logged(1200 + n, "billing", model=CANDIDATE) for n in range(200)], "b.jsonl"
    )

    said = " ".join(shop.command("search", "--confirm", "--from", "latest").out.split())

    assert "moved 50% of it then and moves 40% now" in said and "outside the model filter" in said
