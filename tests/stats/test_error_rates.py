"""Simulated chances against exact ones, and the error rate at the margin."""

from itertools import product

import pytest
from scipy.stats import binom

from benchmarks.error_rates import scenarios, switch_rate
from benchmarks.simulated_runs import SCORES, Scenario
from switchgate.schemas.contract import Contract
from switchgate.schemas.sample import Stratum
from switchgate.stats.power import Design, Simulation, Truth
from switchgate.stats.savings import CostRatio
from switchgate.stats.votes import needs_second_order, needs_third_judge, outcome, vote
from switchgate.terms.catalog import TERMS
from switchgate.terms.verdict import chances


def design(**terms):
    whole = Stratum(
        id="all",
        critical=False,
        share=1,
        available=150,
        required=0,
        size=150,
        conversation_factor=1,
    )
    return Design(Contract(min_savings=0.2, monthly_volume=1, **terms), 1, [whole])


def test_early_exit_changes_no_outcome_whatever_the_judges_would_say():
    orders = list(product(SCORES, repeat=2))
    early = {both: vote(both if needs_second_order(both[0]) else both[:1]) for both in orders}

    for panel in product(orders, repeat=3):
        cast = [early[both] for both in panel]
        asked = cast if needs_third_judge(*cast[:2]) else cast[:2]
        assert outcome(asked) == outcome([vote(both) for both in panel])


@pytest.mark.parametrize("loss", [0.0, 0.05, 0.15, 1.0])
def test_simulated_chances_match_the_binomial(loss):
    exact = (binom.cdf(8, 150, loss), binom.sf(23, 150, loss))

    assert chances(TERMS, design(), {"all": Truth(loss)}) == pytest.approx(exact, abs=0.01)


def test_wins_offset_losses_under_net_but_never_failures():
    net = design(measure="net")

    assert chances(TERMS, net, {"all": Truth(0.2, win=0.4)}, runs=500).switch > 0.99
    assert chances(TERMS, net, {"all": Truth(0.2, win=0.4, failures=0.2)}, runs=500).switch == 0


def test_savings_at_their_threshold_are_seldom_decided():
    simulation = Simulation(design(), {"all": Truth(0)}, runs=20_000)

    assert simulation.savings(CostRatio(0.8, 0.05, 150), 0.2).count("uncertain") > 0.98 * 20_000
    assert set(simulation.savings(CostRatio(0.5, 0.05, 150), 0.2)) == {"pass"}


def test_false_switches_at_the_margin_stay_under_five_percent():
    plain = switch_rate(Scenario(size=30), 0, 2_000)
    varied = [switch_rate(one, number, 100) for number, one in enumerate(scenarios(12))]

    assert plain == pytest.approx(0.9**30, abs=0.012)
    assert sum(varied) / len(varied) < 0.05
