import shutil

import pytest

from switchgate.store.home import Home
from switchgate.tasks.classify.categories import classify_corpus
from switchgate.tasks.sample.drawing import draw_sample
from tests.team import answering, logged, traffic


def drawn(team, seed=7):
    monitor = team.ingest()
    return draw_sample(classify_corpus(Home(), monitor), monitor, seed)


def strata(team):
    return team.plan().json["sample"]["strata"]


def conversation(turns, opening, category="general"):
    """The calls of one conversation, each holding all the turns before it."""
    messages = [{"role": "user", "content": opening}]
    for turn in range(turns):
        yield logged(f"{opening}-{turn}", category, messages=messages)
        messages = [
            *messages,
            {"role": "assistant", "content": "Yes."},
            {"role": "user", "content": "And?"},
        ]


@pytest.fixture
def refunds(team):
    team.set("categories.refunds", label="refunds").set("contract", critical=["refunds"])
    return team.set("run", sample_size=150)


def test_small_categories_are_pooled_and_the_rest_follow_their_shares(team):
    team.log(traffic(a=600, b=300, c=70, d=20, e=10)).set("run", sample_size=150)

    assert strata(team) == {"a": 89, "b": 45, "c": 11, "(other)": 5}


def test_a_category_with_over_15_percent_is_a_stratum_even_in_a_small_sample(team):
    assert strata(team.log(traffic(a=69, b=16, c=15))) == {"a": 20, "b": 5, "(other)": 5}


def test_the_reserve_grows_with_the_candidates_and_can_be_raised_but_not_lowered(refunds):
    refunds.log(traffic(general=900, refunds=100))

    assert strata(refunds) == {"refunds": 30, "general": 120}
    assert strata(refunds.set("run", critical_sample={"refunds": 90}))["refunds"] == 90
    assert strata(refunds.set("run", critical_sample={"refunds": 5}))["refunds"] == 30
    refunds.add_candidate("other", answering("Well:"))
    assert strata(refunds) == {"refunds": 35, "general": 115}


def test_shared_conversations_enlarge_a_reserve_at_the_cost_of_other_strata(refunds):
    talks = [logged(1000 + n, "refunds") | {"conversation_id": f"c{n // 2}"} for n in range(120)]

    sample = drawn(refunds.log(traffic(general=2000) + talks)).sample

    critical, general = sample.strata
    assert critical.size > 30
    assert critical.size / critical.conversation_factor >= 30
    assert critical.size + general.size == 150


def test_a_reserve_that_conversations_make_unreachable_is_refused(refunds):
    talks = [logged(1000 + n, "refunds") | {"trace_id": f"t{n // 10}"} for n in range(60)]

    (refusal,) = refunds.log(traffic(general=2000) + talks).plan().json["refusals"]

    assert (refusal["code"], round(refusal["figures"]["effective"])) == ("critical_evidence", 6)


@pytest.mark.parametrize(
    ("lines", "factor"),
    [
        ([line for talk in range(10) for line in conversation(3, f"Hello {talk}")], 3),
        ([logged(n, messages=[{"role": "user", "content": "Hello"}]) for n in range(30)], 1),
        (
            [logged(n) | {"conversation_id": f"c{n // 5}", "trace_id": f"t{n}"} for n in range(30)],
            5,
        ),
        ([*conversation(6, "Hello"), *traffic(general=24)], 2),
    ],
    ids=["extended messages", "equal messages", "conversation before trace", "one long talk"],
)
def test_conversation_factor(team, lines, factor):
    (stratum,) = drawn(team.log(lines)).sample.strata

    assert (stratum.size, stratum.conversation_factor) == (30, factor)


def test_the_same_seed_and_records_give_the_same_sample_wherever_the_files_lie(team):
    lines = traffic(a=100, b=100)
    first = drawn(team.log(lines))

    shutil.rmtree(team.folder / "logs")
    team.set("", name="moved").log(lines[:50:-1], "x.jsonl").log(lines[:51], "y.jsonl")

    assert list(drawn(team).texts) == list(first.texts)
    assert list(drawn(team, seed=8).texts) != list(first.texts)


def test_every_record_has_the_same_chance(team):
    team.log(traffic(general=60))
    monitor = team.ingest()
    corpus = classify_corpus(Home(), monitor)

    samples = [draw_sample(corpus, monitor, seed).draws for seed in range(80)]

    lines = [draw.line for draws in samples for draw in draws if not draw.spare]
    assert all(22 <= lines.count(line) <= 58 for line in range(1, 61))


def test_the_plan_warns_when_a_faultless_candidate_could_not_pass(team):
    def codes():
        return [warning["code"] for warning in team.plan().json["warnings"]]

    assert "cannot_pass" not in codes()
    team.set("contract", allowed_loss=0.09)
    assert "cannot_pass" in codes()
