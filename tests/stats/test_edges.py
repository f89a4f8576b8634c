"""Each bound against a second way of working it out, and each gate exactly at its limit."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from switchgate.stats import bounds, votes
from switchgate.stats.allocation import conversation_factor
from switchgate.stats.gates import (
    ErrorRates,
    RateCriterion,
    SavingsCriterion,
    error_rates,
    rate_gate,
    savings_gate,
)
from switchgate.stats.savings import CostRatio, cost_ratio
from switchgate.stats.tally import Rates, Tally, rates_of, size_of
from switchgate.tasks.governance.regression.term import has_passed, has_regressed, regressions_gate
from switchgate.terms.catalog import TERMS
from switchgate.terms.loss import outcome_mark
from switchgate.terms.term import Observed
from switchgate.terms.verdict import break_even_recall, gates_of
from tests.stats.figures import contract, gates, pair, tally

ERRORS = ErrorRates(switch=0.05, hold=0.02)
# With a hold's error at 0.025, as under a contract without critical categories.
SEEN = tally(200, loss=10, malformed=6, win=10, unresolved=2, capped=2)


def gross_gate(limit):
    return rate_gate(RateCriterion(limit, outcome_mark), Rates(0.08, 0.05, 0.02), 200, ERRORS)


def exact(count, size, error):
    return stats.binomtest(count, size).proportion_ci(1 - 2 * error)


def most_apart(first, second, size, error):
    """Newcombe's square-and-add, for two outcomes of one draw."""
    above = exact(first, size, error).high - first / size
    below = second / size - exact(second, size, error).low
    draws = np.zeros((2, size))
    draws[0, :first] = draws[1, size - second :] = 1
    correlation = np.corrcoef(draws)[0, 1] if first and second else 0
    spread = above**2 + below**2 - 2 * correlation * above * below
    return (first - second) / size + spread**0.5


@pytest.mark.parametrize("count", [0, 1, 9, 40])
def test_a_rate_has_the_exact_binomial_bounds(count):
    found = bounds.lower(count / 40, 40, 0.05), bounds.upper(count / 40, 40, 0.05)

    assert found == pytest.approx(exact(count, 40, 0.05))


@pytest.mark.parametrize(("first", "second"), [(12, 5), (0, 5), (5, 0), (0, 0), (25, 15), (40, 0)])
def test_a_difference_has_the_square_and_add_bound(first, second):
    if first == 40:
        assert bounds.upper_difference(1, 0, 40, 0.05) == 1
    else:
        found = bounds.upper_difference(first / 40, second / 40, 40, 0.05)
        assert found == pytest.approx(most_apart(first, second, 40, 0.05))


def test_doubt_counts_against_whichever_verdict_a_bound_supports():
    gross, as_net = gates(SEEN).overall, gates(SEEN, measure="net")
    net, failures = as_net.overall, as_net.failures

    assert (gross.lower, gross.upper) == pytest.approx(
        (exact(16, 200, 0.025).low, exact(20, 200, 0.05).high)
    )
    assert (net.lower, net.estimate, net.upper) == pytest.approx(
        (-most_apart(14, 16, 200, 0.025), 0.03, most_apart(20, 10, 200, 0.05))
    )
    assert failures.upper == pytest.approx(exact(8, 200, 0.05).high)


def test_recall_stretches_what_judges_found_and_only_toward_a_switch():
    plain, missing = (gates(SEEN, recall=recall, measure="net") for recall in (1, 0.8))
    all_judged = gates(tally(200, loss=6, disputed=2), recall=0.8).overall

    assert all_judged.upper == pytest.approx(exact(8, 200, 0.05).high / 0.8)
    assert gates(SEEN, recall=0.8).overall.upper == pytest.approx(
        (exact(20, 200, 0.05).high - 0.04) / 0.8 + 0.04
    )
    assert missing.overall.upper > plain.overall.upper + 0.015
    assert (missing.overall.lower, missing.failures) == (plain.overall.lower, plain.failures)


def test_the_break_even_recall_is_that_of_the_tightest_gate():
    tallies = [tally(120, share=0.98, loss=2), tally(30, stratum="refunds", share=0.02)]
    observed = Observed(contract(critical=["refunds"]), 1, tallies)

    assert break_even_recall(TERMS, observed) == pytest.approx(
        exact(0, 30, 0.05).high / 0.15, abs=1e-3
    )


def test_a_critical_category_under_net_counts_wins_but_never_against_failures():
    def critical(measure, **counts):
        tallies = tally(100, share=0.9), tally(100, stratum="refunds", share=0.1, **counts)
        found = gates(*tallies, critical=["refunds"], critical_measure=measure)
        return [
            gate.status for gate in (*found.critical.values(), *found.critical_failures.values())
        ]

    assert critical("gross", loss=25, win=25) == ["fail"]
    assert critical("net", loss=25, win=25) == ["pass", "pass"]
    assert critical("net", malformed=25, win=25) == ["pass", "fail"]


@pytest.mark.parametrize(
    ("slow", "status"),
    [
        ([{}] * 2, "pass"),
        ([{"candidate_latency_ms": 4001}] * 3, "uncertain"),
        ([{"candidate_latency_ms": None}] * 30, "uncertain"),
        ([{"candidate_latency_ms": 4001}] * 15, "fail"),
        ([{"candidate_fault": "timeout"}] * 15, "fail"),
    ],
)
def test_latency_is_a_share_of_slow_answers(slow, status):
    each = [*slow, *[{}] * (150 - len(slow))]
    figures = [pair(**{"candidate_latency_ms": 4000} | one) for one in each]

    gate = gates(Tally("all", 1, 1, figures), max_p95_latency_ms=4000).latency

    assert (gate.status, gate.limit, gate.name) == (status, 0.05, "Answers slower than 4,000 ms")


def test_conversations_that_span_strata_count_in_the_overall_gates_alone():
    tallies = [tally(75, share=0.5), tally(75, stratum="refunds", share=0.5)]

    found = gates_of(TERMS, Observed(contract(critical=["refunds"]), 1, tallies, 2))

    assert found.overall.upper == found.critical["refunds"].upper
    assert found.overall.upper == pytest.approx(exact(0, 75, 0.05).high)


@given(st.lists(st.text("ab", min_size=1, max_size=4), max_size=12))
def test_unnamed_draws_are_one_conversation_when_one_strictly_extends_another(chats):
    draws = [
        SimpleNamespace(
            conversation=None,
            messages_hash=chat,
            earlier_hashes=[chat[:end] for end in range(1, len(chat))],
        )
        for chat in chats
    ]
    openings = [min(other for other in chats if chat.startswith(other)) for chat in chats]
    extended = {opening for opening, chat in zip(openings, chats, strict=True) if opening != chat}
    turns = [openings.count(one) if one in extended else 1 for one in openings]

    assert conversation_factor(draws) == pytest.approx(np.mean(turns or [1]))


def test_candidates_share_the_error_of_a_switch_and_gates_that_of_a_hold():
    assert error_rates(contract(critical=["a", "b", "c"]), candidates=2)[:2] == pytest.approx(
        (0.025, 0.01)
    )


def test_a_bound_at_its_limit_passes_and_does_not_fail():
    loss, costs = gross_gate(0.1), CostRatio(0.5, 0.1, 100)
    saved = savings_gate(costs, SavingsCriterion(0.2), ERRORS)

    assert [gross_gate(at).status for at in (loss.upper, loss.lower)] == [
        "pass",
        "uncertain",
    ]
    assert [
        savings_gate(costs, SavingsCriterion(at), ERRORS).status
        for at in (saved.lower, saved.upper)
    ] == [
        "pass",
        "uncertain",
    ]


def test_savings_have_a_t_interval_on_the_logarithm():
    costs = np.array([(1.0, 0.2), (4.0, 2.5), (2.0, 0.9), (3.0, 0.7)])
    gradient = np.array([-1, 1]) / costs.mean(axis=0)
    error = (1.5 * gradient @ np.cov(costs.T) @ gradient / 4) ** 0.5

    gate = savings_gate(
        cost_ratio([tally(4, costs.tolist(), factor=1.5)]), SavingsCriterion(0.2), ERRORS
    )

    reach = np.exp(stats.t.ppf([0.99, 0.004], 3) * error)
    assert (gate.lower, gate.upper, gate.estimate) == pytest.approx((*(1 - 0.43 * reach), 0.57))


def test_costs_are_weighted_by_traffic_and_two_pairs_are_the_least():
    def stratum(share, *costs):
        return tally(len(costs), costs, share=share)

    assert cost_ratio([stratum(0.9, (1, 1)), stratum(0.1, (1, 0))]).ratio == pytest.approx(0.9)
    assert cost_ratio([stratum(1, (1, 1))]) is None


def test_early_exit_and_the_panel_check_at_their_edges():
    assert [votes.is_plainly_level([0, -1, last]) for last in (1, 2, -2, None)] == [True] + [
        False
    ] * 3
    assert [votes.passes_check(caught) for caught in (8, 9)] == [False, True]


def test_one_stratum_alone_has_its_own_rate_and_its_conversations_worth():
    rare = [tally(30, share=0.04, factor=1.5, loss=6)]

    assert (rates_of(rare, outcome_mark).loss, size_of(rare)) == pytest.approx((0.2, 20))


@pytest.mark.parametrize(
    ("outcomes", "passed", "regressed"),
    [
        ("loss loss loss", False, True),
        ("loss loss unresolved", False, False),
        ("loss level", True, False),
        ("win", True, False),
    ],
)
def test_an_example_regresses_only_when_every_replay_is_lost(outcomes, passed, regressed):
    assert (has_passed(outcomes.split()), has_regressed(outcomes.split())) == (passed, regressed)


@pytest.mark.parametrize(
    ("regressed", "unresolved", "status"), [(1, 0, "pass"), (1, 1, "uncertain"), (2, 0, "fail")]
)
def test_the_suites_gate_at_one_allowed_regression(regressed, unresolved, status):
    assert regressions_gate(regressed, unresolved, allowed=1).status == status
