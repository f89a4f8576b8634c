"""Each bound against a second way of working it out, and each gate exactly at its limit."""

import numpy as np
import pytest
from scipy import stats

from switchgate.schemas.contract import Contract
from switchgate.schemas.decision import PairCounts
from switchgate.stats import bounds, votes
from switchgate.stats.gates import (
    ErrorRates,
    error_rates,
    failures_gate,
    gross_gate,
    net_gate,
    savings_gate,
)
from switchgate.stats.savings import CostRatio, cost_ratio
from switchgate.stats.tally import Rates, Tally
from switchgate.tasks.governance.regression.term import has_passed, has_regressed, regressions_gate

ERRORS = ErrorRates(switch=0.05, hold=0.02)
RATES = Rates(loss=0.08, win=0.05, unresolved=0.02, failures=0.03, size=200, cut_off=0.01)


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
    gross, net, failures = (
        gate(RATES, 0.1, ERRORS) for gate in (gross_gate, net_gate, failures_gate)
    )

    assert (gross.lower, gross.upper) == pytest.approx(
        (exact(16, 200, 0.02).low, exact(20, 200, 0.05).high)
    )
    assert (net.lower, net.estimate, net.upper) == pytest.approx(
        (-most_apart(14, 16, 200, 0.02), 0.03, most_apart(20, 10, 200, 0.05))
    )
    assert failures.upper == pytest.approx(exact(8, 200, 0.05).high)


def test_candidates_share_the_error_of_a_switch_and_gates_that_of_a_hold():
    contract = Contract(min_savings=0.2, monthly_volume=1, critical=["a", "b", "c"])

    assert error_rates(contract, candidates=2) == pytest.approx((0.025, 0.01))


def test_a_bound_at_its_limit_passes_and_does_not_fail():
    loss, costs = gross_gate(RATES, 0.1, ERRORS), CostRatio(0.5, 0.1, 100)
    saved = savings_gate(costs, 0.2, ERRORS)

    assert [gross_gate(RATES, at, ERRORS).status for at in (loss.upper, loss.lower)] == [
        "pass",
        "uncertain",
    ]
    assert [savings_gate(costs, at, ERRORS).status for at in (saved.lower, saved.upper)] == [
        "pass",
        "uncertain",
    ]


def test_savings_have_a_t_interval_on_the_logarithm():
    costs = np.array([(1.0, 0.2), (4.0, 2.5), (2.0, 0.9), (3.0, 0.7)])
    gradient = np.array([-1, 1]) / costs.mean(axis=0)
    error = (1.5 * gradient @ np.cov(costs.T) @ gradient / 4) ** 0.5
    tally = Tally("all", False, 1.0, 1.5, PairCounts(level=4), costs=costs.tolist())

    gate = savings_gate(cost_ratio([tally]), 0.2, ERRORS)

    reach = np.exp(stats.t.ppf([0.99, 0.004], 3) * error)
    assert (gate.lower, gate.upper, gate.estimate) == pytest.approx((*(1 - 0.43 * reach), 0.57))


def test_costs_are_weighted_by_traffic_and_two_pairs_are_the_least():
    def stratum(share, *costs):
        return Tally("", False, share, 1.0, PairCounts(level=len(costs)), costs=costs)

    assert cost_ratio([stratum(0.9, (1, 1)), stratum(0.1, (1, 0))]).ratio == pytest.approx(0.9)
    assert cost_ratio([stratum(1, (1, 1))]) is None


def test_early_exit_and_the_panel_check_at_their_edges():
    assert [votes.needs_second_order(score) for score in (0, 1, None)] == [False, True, True]
    assert [votes.needs_third_judge("loss", other) for other in ("loss", "level")] == [False, True]
    assert [votes.passes_check(caught) for caught in (8, 9)] == [False, True]


def test_one_stratum_alone_has_its_own_rate_and_its_conversations_worth():
    rare = Tally("refunds", True, 0.04, 1.5, PairCounts(loss=6, level=24))

    rates = Rates.of([rare])

    assert (rates.loss, rates.size) == pytest.approx((0.2, 20))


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
