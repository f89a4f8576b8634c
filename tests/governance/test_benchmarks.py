import json
import re
from collections import Counter
from pathlib import Path

import pytest

from tests.governance.steward import (
    RUBRIC,
    examples,
    read_sheet,
    scored,
    stored_anywhere,
    write_lines,
    write_sheet,
)
from tests.team import CANDIDATE, answering, logged, traffic

DRAW = ("golden", "--rubric", "rubric.toml", "--size")


def counts(result):
    return {one["category"]: one["examples"] for one in result["alignment"]}


@pytest.fixture
def shop(steward):
    steward.team.log(traffic(orders=69, billing=16, refunds=15)).ingest()
    return steward


@pytest.mark.parametrize(
    ("held", "blocked"),
    [
        # Billing is 16% of the traffic, and refunds are exactly 15%.
        ({"orders": 96, "billing": 4}, ["billing"]),
        ({"orders": 95, "billing": 5}, []),
        ({"orders": 94, "billing": 6}, []),
        ({"Billing": 100}, ["orders"]),
    ],
)
def test_over_15_percent_against_under_5_blocks(shop, held, blocked):
    found = shop.imports(examples(**held)).json

    assert [one["category"] for one in found["alignment"] if one["blocking"]] == blocked
    assert shop.due("benchmark_gap") == [f"golden: {one}" for one in blocked]
    assert shop.tries("benchmark align", "golden", "--gate").code == (10 if blocked else 0)
    shop.team.set("policy", gap_traffic_share=0.14)
    assert "golden: refunds" in shop.due("benchmark_gap")


def test_old_traffic_does_not_hide_a_new_category(steward, team):
    old = [logged(at, "orders") | {"timestamp": "2025-01-01T00:00:00Z"} for at in range(90)]
    new = [logged(at, "billing") | {"timestamp": "2025-06-01T00:00:00Z"} for at in range(90, 100)]
    team.log(old + new).ingest()

    assert steward.imports(examples(orders=30)).json["blocked"]
    team.set("policy", traffic_days=365)
    assert steward.due("benchmark_gap") == []


def test_a_draw_follows_the_traffic_and_never_changes(shop, team):
    assert counts(shop.does("benchmark draw", *DRAW, 40)) == {
        "orders": 28,
        "billing": 6,
        "refunds": 6,
    }
    shop.does("benchmark sheet", "golden", "before.csv")
    assert "never changes" in shop.is_refused("benchmark draw", *DRAW, 40)
    assert "100 replayable records" in shop.is_refused("benchmark draw", "large", *DRAW[1:], 101)

    larger = shop.does("benchmark top-up", "golden", "--add", 60)
    shop.does("benchmark sheet", "golden", "larger.csv")
    team.log(traffic(other=60)).command("ingest", "--reingest")
    shop.does("benchmark sheet", "golden@1", "after.csv")

    assert counts(larger) == {"orders": 69, "billing": 16, "refunds": 15}
    assert len({row["conversation"] for row in read_sheet("larger.csv")}) == 100
    assert read_sheet("after.csv") == read_sheet("before.csv") == read_sheet("larger.csv")[:40]


def test_a_conversation_that_ends_with_its_answer(steward):
    turns = [{"role": "user", "content": "Why?"}, {"role": "assistant", "content": "Because."}]
    steward.imports([{"messages": turns}, {"messages": turns, "prefill": True}])

    steward.does("benchmark sheet", "golden", "sheet.csv")

    (row,) = read_sheet("sheet.csv")
    assert (row["item"], row["conversation"], row["answer"]) == (
        "line-1",
        "[user]\nWhy?",
        "Because.",
    )


def test_a_fixed_seed_draws_other_records_for_each_use(shop, home):
    from switchgate.store.corpus import open_corpus
    from switchgate.tasks.sample.drawing import draw_sample

    def drawn(*command):
        shop.does(*command)
        shop.does("benchmark sheet", "golden", "sheet.csv", "--overwrite")
        return set(re.findall(r"Question \d+", str(read_sheet("sheet.csv"))))

    first, second = drawn("benchmark draw", *DRAW, 30), drawn("benchmark refresh", "golden")
    texts = draw_sample(open_corpus(home, "support"), shop.team.ingest(), seed=7).texts

    # Chance alone would share about 9 with the refresh, and 14 with a sample and its spares.
    assert len(first & second) < 18
    assert len(first & set(re.findall(r"Question \d+", str(list(texts))))) < 22


def test_a_top_up_fills_what_it_thins_out_too(shop):
    shop.imports(examples(billing=4, refunds=1, legacy=5))

    # Orders are missing. Adding them would leave refunds, and then billing, short of their shares.
    grown = counts(shop.does("benchmark top-up", "golden"))

    assert grown == {"orders": 24, "billing": 6, "refunds": 5, "legacy": 5}
    assert shop.due("benchmark_gap") == []


def test_a_top_up_from_a_file_and_when_there_is_nothing_to_add(shop):
    shop.imports(examples(orders=7, billing=2, refunds=1))
    assert "No category" in shop.is_refused("benchmark top-up", "golden")
    assert '"q0"' in shop.is_refused("benchmark top-up", "golden", "--file", "examples.jsonl")
    more = write_lines("more.jsonl", examples(orders=10, refunds=2)[10:])

    assert counts(shop.does("benchmark top-up", "golden", "--file", more))["refunds"] == 3
    assert "golden@2" in shop.is_refused("benchmark top-up", "golden@1", "--add", 1)


def test_a_run_on_a_benchmark_scores_the_cycle_and_can_only_hold(shop, team, host):
    shop.imports(examples(orders=24, billing=8, refunds=8))
    team.set("traffic", exclude_categories=["refunds"]).set("budget", monthly_prompts=94)
    team.set("contract", compare="exact").host.script(CANDIDATE, answering("Certainly:"))

    passing = team.run("--benchmark", "golden", "--cycle", "spring", "--gate")
    (found,) = passing.json["candidates"]
    assert (passing.code, found["verdict"], passing.json["sample"]["size"]) == (
        11,
        "inconclusive",
        32,
    )
    assert {one["status"] for one in found["gates"].values() if one} == {"pass"}
    assert "only a fresh sample can switch" in found["reasons"][0]
    assert "Old 39?" not in json.dumps(host.bodies())
    # It did not use up the question, though it was inconclusive and larger.
    fresh = team.decide()
    assert (fresh["verdict"], fresh["repeat"]) == ("switch", False)
    host.script(CANDIDATE, answering("Sure,", wrong=lambda question: True))
    assert team.decide("--benchmark", "golden@1", "--cycle", "summer")["verdict"] == "hold"

    (shown,) = shop.does("benchmark show")["benchmarks"]
    assert [(one["cycle"], one["loss"]) for one in shown["runs"]] == [("SPRING", 0), ("SUMMER", 1)]
    assert "--benchmark golden@1 --cycle SUMMER" in team.stored().report_path().read_text()
    plan = team.plan().json
    assert [one["code"] for one in plan["refusals"]] == ["plan_allowance"]
    assert "repeat" in [one["code"] for one in plan["warnings"]]

    # People score that Run's answers, and the drift sheet then shows the very same ones.
    team.set("policy", drift_examples=10)
    shop.does("benchmark sheet", "golden", "run.csv", "--run", passing.json["run_id"])
    rows = read_sheet("run.csv")
    write_sheet("run.csv", [["item", "accuracy", "tone"], *([row["item"], 5, 4] for row in rows)])
    shop.does("benchmark score", "golden", "run.csv", "--by", "support-lead")
    shop.does("drift sheet", "golden", "blind.csv")
    assert all(
        row in rows and row["answer"].startswith("Certainly") for row in read_sheet("blind.csv")
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--benchmark", "goldn"], 'Did you mean "golden"'),
        (["--benchmark", "golden@2"], "no version"),
        (["--benchmark", "golden", "--sample-size", 40], "takes all of its examples"),
        (["--benchmark", "golden", "--control-mode", "observed"], "--control-mode replayed"),
        (["--cycle", "spring"], "--benchmark"),
    ],
)
def test_what_a_run_on_a_benchmark_cannot_be(steward, options, cause):
    steward.imports(examples(general=30))

    assert cause in steward.is_refused("plan", *options)


def test_both_editions_are_shown_through_the_transition(shop):
    def scores_new(annotator, cycle, score):
        rows = [[item, annotator, "accuracy", score] for item in items]
        return shop.scores(rows, cycle)

    shop.imports(examples(orders=7, billing=2, refunds=1))
    shop.scores(scored("veteran", 10))
    shop.does("benchmark refresh", "golden")
    shop.does("benchmark sheet", "golden", "new.csv")
    items = [row["item"] for row in read_sheet("new.csv")]

    assert "only fresh annotators" in scores_new("Veteran", "two", 3).json["message"]
    scores_new("newcomer", "two", 3)
    jumps = shop.scores(scored("veteran", 10), "two", "golden@1").json["jumps"]
    assert jumps == [{"cycle": "TWO", "old": 1, "new": 2, "by_dimension": {"accuracy": -1}}]
    scores_new("newcomer", "three", 3.5)
    assert shop.due("benchmark_transition") == ["golden"]
    shop.scores(scored("veteran", 10), "three", "golden@1")
    assert shop.due("benchmark_transition") == []
    assert scores_new("veteran", "four", 3).code == 0
    assert "| THREE | 1 to 2 | -0.50 | n/a |" in shop.team.command("record", "--markdown").out


def test_a_change_of_mind_is_added_and_the_same_sheet_is_not(steward):
    steward.imports(examples(general=4))
    steward.scores(scored("first", 4) + scored("second", 2, tone=2))

    again = steward.scores(scored("first", 4, accuracy=1)).json

    assert (again["added"], again["unchanged"]) == (1, 7)
    means = {name: one["mean"] for name, one in again["scores"][0]["means"].items()}
    assert means == {"accuracy": 3.75, "tone": 3.5}


def test_the_drift_sheet_is_stratified_and_blind(steward):
    steward.imports(examples(orders=120, billing=60, refunds=20))
    assert "has scored 0 items" in steward.is_refused("drift sheet", "golden", "blind.csv")
    steward.scores(scored("support-lead", 200))

    steward.does("drift sheet", "golden", "blind.csv")

    rows = read_sheet("blind.csv")
    numbers = [int(row["item"][1:]) for row in rows]
    assert Counter((one >= 120) + (one >= 180) for one in numbers) == {0: 30, 1: 15, 2: 5}
    assert numbers != sorted(numbers)
    assert list(rows[0]) == ["item", "conversation", "answer", "accuracy", "tone"]
    assert {row["accuracy"] + row["tone"] for row in rows} == {""}
    assert "5 is polite" in Path("blind.rubric.txt").read_text()
    write_sheet("blind.csv", [list(rows[0]), *([*list(row.values())[:3], 4, 4] for row in rows)])
    assert "--overwrite" in steward.is_refused("drift sheet", "golden", "blind.csv")
    steward.does("drift --monitor", "--benchmark", "golden", "--fresh", "newcomer", "blind.csv")
    steward.checks_drift("another")
    checks = steward.does("benchmark show")["benchmarks"][0]["drift_checks"]
    assert [one["as_drawn"] for one in checks] == [True, False]


def test_zero_retention_and_purge(steward, team):
    steward.imports(examples(general=3))
    steward.scores(scored("support-lead", 3))
    assert stored_anywhere("Kept 1.") == stored_anywhere("Old 1?") == ["governance"]
    team.set("", zero_retention=True)
    assert steward.due("benchmark_keeps_answers") == ["golden@1"]

    steward.imports(examples(general=3), "second")
    steward.does("benchmark purge", "golden")

    assert (stored_anywhere("Kept 1."), steward.due("benchmark_keeps_answers")) == ([], [])
    assert "Zero retention" in steward.is_refused("benchmark sheet", "second", "sheet.csv")
    assert "purged" in steward.is_refused("plan", "--benchmark", "golden")
    assert steward.scores(scored("support-lead", 3), "two").json["added"] == 6
    steward.does("benchmark purge", "second@1")
    assert stored_anywhere("Old 1?") == []


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[1, 5]", "[5, 1]", "lowest score first"),
        ('"exact"', '"close"', "no meaning of agreement"),
        ('"exact"', '"pass:6"', "all scores from 1 to 5 agree"),
        ("tone", "Accuracy", "letter case"),
        ("tone", "item", "column of every score sheet"),
        ("scale = [1, 5]", "", "scale: Field required"),
        ("[dimensions]", "[dimensions", "not valid TOML"),
    ],
)
def test_a_wrong_rubric(steward, old, new, cause):
    Path("rubric.toml").write_text(RUBRIC.replace(old, new))

    message = steward.imports(examples(general=3)).json["message"]

    assert message.startswith("rubric.toml: ") and cause in message
    assert steward.does("benchmark show")["benchmarks"] == []
