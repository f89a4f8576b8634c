from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from switchgate.stats.allocation import allocate, critical_reserve
from switchgate.stats.votes import outcome, panel_outcome, vote
from switchgate.tasks.decide.evidence import grade_evidence
from switchgate.terms.verdict import verdict
from tests.stats.figures import gates, tally

HALF_PRICE = [(1.0, 0.4), (3.0, 1.4)] * 75


def gates_for(costs=HALF_PRICE, min_savings=0.2, measure="gross", **counts):
    return gates(tally(150, costs, **counts), min_savings=min_savings, measure=measure)


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ((0, -2), "level"),
        ((None, 0), "level"),
        ((-2, None), "unsure"),
        ((None, None), "unsure"),
        ((2, -2), "unsure"),
        ((-2, -1), "loss"),
        ((-2, -2), "loss"),
        ((-1, -1), "level"),
        ((-2, 1), "level"),
        ((1, 1), "level"),
        ((1, 2), "win"),
    ],
)
def test_two_orders_make_one_vote(scores, expected):
    assert vote(scores) == vote(scores[::-1]) == expected


@pytest.mark.parametrize(
    ("votes", "expected"),
    [
        ("loss loss win", "loss"),
        ("win loss win", "win"),
        ("level win loss", "level"),
        ("level unsure level", "level"),
        ("loss level unsure", "unresolved"),
        ("win unsure unsure", "unresolved"),
    ],
)
def test_three_votes_make_one_outcome(votes, expected):
    assert outcome(votes.split()) == expected


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([(-1, -2), (1, -2), (0, -2)], ("level", False)),
        ([(-2, 0), (0, 0), (0, 0)], ("level", False)),
        ([(-2, -2), (0, 0), (0, 0)], ("unresolved", True)),
        ([(-2, 0), (0, -2), (0, 0)], ("unresolved", True)),
        ([(-2, -2), (2, 2), (2, 2)], ("unresolved", True)),
        ([(-2, -2), (-1, -2), (0, 0)], ("loss", False)),
        ([(2, 2), (1, 2), (-2, 0)], ("win", False)),
        ([(None, 0), (0, 0), (0, 0)], ("level", False)),
        ([(None, None), (None, 1), (0, 0)], ("unresolved", False)),
    ],
)
def test_six_scores_make_one_outcome_that_may_be_disputed(scores, expected):
    assert panel_outcome(scores) == expected


def test_a_third_vote_cannot_overturn_two_that_agree():
    for first, third in product(["loss", "level", "win", "unsure"], repeat=2):
        assert outcome([first, first]) == outcome([first, first, third])


@pytest.mark.parametrize(("allowed", "pairs"), [(0.05, 93), (0.10, 46), (0.15, 30), (0.20, 22)])
def test_a_reserve_is_the_least_that_survives_one_loss(allowed, pairs):
    assert critical_reserve(allowed, 0.05) == pairs


def test_prompts_follow_shares_after_the_reserve():
    shares, plenty = {"a": 0.02, "b": 0.49, "c": 0.49}, {"a": 99, "b": 99, "c": 99}

    assert allocate(101, shares, plenty, {"a": 30}) == {"a": 30, "b": 36, "c": 35}
    assert allocate(101, shares, plenty | {"b": 5}, {"a": 30}) == {"a": 30, "b": 5, "c": 66}


@given(st.lists(st.integers(1, 300), min_size=1, max_size=8), st.integers(30, 400))
def test_allocation_fills_the_sample_from_the_records_there_are(counts, size):
    available = {str(place): count for place, count in enumerate(counts)}
    shares = {id_: count / sum(counts) for id_, count in available.items()}

    sizes = allocate(size, shares, available, {})

    assert sum(sizes.values()) == min(size, sum(counts))
    assert all(1 <= sizes[id_] <= available[id_] for id_ in sizes)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({"loss": 8}, "switch"),
        ({"loss": 9}, "inconclusive"),
        ({"loss": 23}, "inconclusive"),
        ({"loss": 24}, "hold"),
        ({"loss": 8, "unresolved": 1}, "inconclusive"),
        ({"unresolved": 150}, "inconclusive"),
        ({"loss": 12, "win": 12}, "inconclusive"),
        ({"loss": 12, "win": 12, "measure": "net"}, "switch"),
        ({"loss": 30, "win": 120, "measure": "net"}, "switch"),
        ({"malformed": 30, "win": 120, "measure": "net"}, "hold"),
        ({"min_savings": 0.6}, "hold"),
        ({"min_savings": 0.55}, "inconclusive"),
        ({"costs": [(1.0, 1.1)] * 150, "min_savings": -0.2}, "switch"),
        ({"costs": [(1.0, 9.0)] * 150, "min_savings": "none"}, "switch"),
        ({"costs": [(1.0, 0.0)] * 150, "min_savings": 0.99}, "switch"),
        ({"costs": [(0.0, 0.0)] * 150}, "inconclusive"),
        ({"costs": []}, "inconclusive"),
    ],
)
def test_the_verdict_on_150_pairs(counts, expected):
    assert verdict(gates_for(**counts)) == expected


@given(
    st.integers(0, 50), st.integers(0, 50), st.integers(0, 49), st.sampled_from(["gross", "net"])
)
def test_one_more_loss_never_lowers_a_bound(win, unresolved, loss, measure):
    fewer = gates_for(loss=loss, win=win, unresolved=unresolved, measure=measure).overall
    more = gates_for(loss=loss + 1, win=win, unresolved=unresolved, measure=measure).overall

    assert fewer.lower <= fewer.estimate <= fewer.upper
    assert more.lower >= fewer.lower
    assert more.upper >= fewer.upper


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, "strong"),
        ({"effective_size": 99.9}, "moderate"),
        ({"effective_size": 50}, "moderate"),
        ({"effective_size": 49.9}, "weak"),
        ({"calls_succeeded": 0.989}, "moderate"),
        ({"calls_succeeded": 0.949}, "weak"),
        ({"determinate_pairs": 0.979}, "moderate"),
        ({"determinate_pairs": 0.949}, "weak"),
        ({"first_judges_alike": 0.79}, "moderate"),
        ({"first_judges_alike": 0.64}, "weak"),
        ({"first_judges_alike": None, "panel_check_caught": None}, "strong"),
        ({"panel_check_caught": 8}, "weak"),
    ],
)
def test_evidence_is_as_strong_as_its_weakest_part(change, expected):
    just_strong = {
        "effective_size": 100,
        "calls_succeeded": 0.99,
        "determinate_pairs": 0.98,
        "first_judges_alike": 0.80,
        "panel_check_caught": 9,
    }
    assert grade_evidence(**just_strong | change).strength == expected
