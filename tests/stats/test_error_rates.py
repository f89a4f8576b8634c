"""Simulated chances against exact ones, and the error rate at the margin."""

from itertools import product

import pytest
from scipy.stats import binom

from benchmarks.error_rates import rate_of_design, scenarios
from benchmarks.simulated_runs import SCORES, Scenario
from switchgate.schemas.sample import Stratum
from switchgate.stats.gates import SavingsCriterion
from switchgate.stats.power import Design, SequentialRuns, chances
from switchgate.stats.savings import CostRatio
from switchgate.stats.tally import LEVEL, Rates
from switchgate.stats.votes import outcome, vote
from switchgate.terms.catalog import TERMS
from switchgate.terms.verdict import criteria_of
from tests.stats.figures import contract


def design(size=150, **terms):
    sizes = {"available": size, "required": 0, "size": size}
    whole = Stratum(id="all", critical=False, share=1, conversation_factor=1, **sizes)
    return Design(contract(**terms), 1, [whole])


def chances_at(planned, rates, failures=LEVEL):
    criteria = criteria_of(TERMS, planned.contract)
    return chances(criteria, planned, lambda one: rates if one.is_judged else failures)


def test_the_early_exit_of_vote_rule_1_changes_no_outcome():
    orders = list(product(SCORES, repeat=2))
    early = {both: vote(both[:1] if both[0] == 0 else both) for both in orders}

    for panel in product(orders, repeat=3):
        cast = [early[both] for both in panel]
        asked = cast[:2] if cast[0] == cast[1] else cast
        assert outcome(asked) == outcome([vote(both) for both in panel])


@pytest.mark.parametrize("loss", [0.0, 0.05, 0.15, 1.0])
def test_simulated_chances_match_the_binomial(loss):
    exact = (binom.cdf(8, 150, loss), binom.sf(23, 150, loss), 150)

    assert chances_at(design(), Rates(loss)) == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize(
    ("loss", "switch", "prompts"), [(0, 1, 50), (0.02, 1, 81), (0.05, 1, 229), (0.15, 0, 434)]
)
def test_simulated_sequential_runs_stop_when_real_ones_do(loss, switch, prompts):
    found = chances_at(design(1200, design="sequential"), Rates(loss))

    assert found.switch == pytest.approx(switch, abs=0.01)
    assert found.prompts == pytest.approx(prompts, rel=0.06)


def test_wins_offset_losses_under_net_but_never_failures():
    net = design(measure="net")

    assert chances_at(net, Rates(0.2, win=0.4)).switch > 0.99
    assert chances_at(net, Rates(0.2, win=0.4), failures=Rates(0.2)).switch == 0


def test_savings_at_their_threshold_are_seldom_decided():
    def settled(ratio):
        runs = SequentialRuns(design(), lambda _: LEVEL, 600, CostRatio(ratio, 0.05, 150))
        return runs.endings([SavingsCriterion(0.2)]).within(600)

    assert sum(settled(0.8)[:2]) < 0.02
    assert settled(0.5).switch == 1


def test_false_switches_at_the_true_margin_stay_under_five_percent():
    plain = rate_of_design(Scenario(size=30, records=20_000), 0, 2_000)
    missing = rate_of_design(Scenario(noticed=0.8, records=20_000), 0, 1_000)
    varied = [rate_of_design(one, number, 100) for number, one in enumerate(scenarios(6))]

    assert plain == pytest.approx(0.9**30, abs=0.012)
    assert max(missing, sum(varied) / len(varied)) < 0.05
