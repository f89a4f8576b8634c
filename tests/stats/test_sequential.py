"""The betting tests against their reference vectors, and the schedule that feeds them."""

import random
from math import exp

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.simulated_runs import Population, Record, Scenario
from switchgate.schemas.route import NamedRoute
from switchgate.stats.betting import Bets, Look, SavingsTest, sequential_test
from switchgate.stats.gates import ErrorRates, RateCriterion, SavingsCriterion, savings_gate
from switchgate.stats.savings import cost_ratio
from switchgate.stats.sequence import Entrant, Schedule
from switchgate.stats.tally import Rates
from switchgate.terms.catalog import TERMS
from switchgate.terms.loss import outcome_mark
from switchgate.terms.verdict import criteria_of
from tests.stats.figures import contract, pair, tally

ERRORS = ErrorRates(0.05, 0.025)


def every(count, kind="loss"):
    return lambda number: kind if (number + 1) % count == 0 else "level"


def ended(kind_of, limit=0.1, is_net=False, errors=ERRORS, factor=1.0, most=2000):
    test = sequential_test(RateCriterion(limit, outcome_mark, is_net, is_judged=True), errors)
    figures = [pair(kind_of(number)) for number in range(most)]
    for pairs in range(30, most + 1, 10):
        test.look(figures, Look(pairs, factor))
    return test


@pytest.mark.parametrize(
    ("kind_of", "is_net", "status", "read", "wealth"),
    [
        (lambda _: "level", False, "pass", 50, 23.59),
        (every(50), False, "pass", 70, 20.33),
        (every(20), False, "pass", 250, 24.32),
        (every(10), False, "uncertain", 2000, 0.23),
        (every(4), False, "fail", 60, 51.37),
        (lambda number: {4: "win", 9: "loss"}.get(number % 10, "level"), True, "pass", 190, 22.45),
    ],
)
def test_a_reference_vector_comes_out(kind_of, is_net, status, read, wealth):
    test = ended(kind_of, is_net=is_net)

    gate = test.gate()
    counts = Rates(gate.pairs.loss, gate.pairs.win, judged=gate.pairs.loss)
    bets = Bets(test.criterion, ERRORS, counts, read, 1)
    found = (bets.log_wealth_to_fail if status == "fail" else bets.log_wealth_to_pass)(0.1)
    assert (gate.status, gate.pairs.total, round(exp(found), 2)) == (status, read, wealth)


@pytest.mark.parametrize("is_net", [False, True])
def test_the_bounds_are_the_margins_at_which_the_tests_would_have_been_met(is_net):
    def kind_of(number):
        return {3: "loss", 7: "win", 11: "disputed"}.get(number % 12, "level")

    def status(limit):
        return ended(kind_of, limit, is_net, most=200).status

    gate = ended(kind_of, 0.12, is_net, most=200).gate()

    assert gate.status == "uncertain"
    assert (status(gate.upper), status(gate.upper - 0.001)) == ("pass", "uncertain")
    assert (status(gate.lower), status(gate.lower + 0.001)) == ("fail", "uncertain")
    assert [look.upper for look in gate.looks] == sorted(
        (o.upper for o in gate.looks), reverse=True
    )


def test_conversations_and_missed_losses_put_a_pass_off_and_recall_leaves_a_failure_alone():
    missing = ERRORS._replace(recall=0.5)

    assert ended(lambda _: "level", factor=2).gate().pairs.total == 90
    assert ended(every(20), errors=missing).status == "uncertain"
    assert ended(every(20, "malformed"), errors=missing).status == "pass"
    assert ended(every(4), errors=missing).gate().pairs.total == 60


def test_savings_are_looked_at_ever_less_often_with_ever_less_error():
    dice = random.Random(1)
    costs = [(1.0, 0.8 * dice.uniform(0.5, 1.5)) for _ in range(300)]
    figures, test = tally(300, costs).figures, SavingsTest(SavingsCriterion(0.2), ERRORS)

    for look in [*map(Look, range(30, 160, 10)), Look(155, is_last=True), Look(240)]:
        test.look(figures, look)

    fifth = savings_gate(
        cost_ratio([tally(240, costs[:240])]),
        SavingsCriterion(0.2),
        ErrorRates(0.05 / 30, 0.025 / 30),
    )
    assert [look.pairs for look in test.gate().looks] == [30, 60, 120, 155, 240]
    assert (test.gate().lower, test.gate().upper) == pytest.approx((fifth.lower, fifth.upper))


class Driven:
    """A schedule over records of which every 20th is critical, and what it asked for."""

    def __init__(self, kinds, cap=1200, critical=False):
        self.kinds, self.asked, self.most_ahead = kinds, [], 0
        draws = [Record(n, str(n), "rest" if n % 20 else "refunds", n) for n in range(6000)]
        criteria = criteria_of(TERMS, contract(critical=["refunds"] * critical))
        self.tests = {name: [sequential_test(one, ERRORS) for one in criteria] for name in kinds}
        entrants = [Entrant(NamedRoute.lone(name), own) for name, own in self.tests.items()]
        self.schedule = Schedule(draws, {"refunds": 30} if critical else {}, entrants, cap)
        self.schedule.record({})

    def run(self, pick=lambda waiting: 0):
        waiting = []
        while not self.schedule.is_over:
            waiting += self.schedule.wanted
            self.asked += [(draw.draw, names) for draw, names in self.schedule.wanted]
            self.schedule.wanted.clear()
            draw, names = waiting.pop(pick(waiting))
            number = draw.draw
            pairs = {name: self._pair(name, number) for name in names}
            self.schedule.record({number: pairs})
        return self

    def _pair(self, name, number):
        kind = self.kinds[name](number)
        more = {"outcome": "unresolved", "basis": "no_control"} if kind == "no_control" else {}
        return pair(kind, draw=number, candidate=name, **more)

    def statuses(self, name="small"):
        return [test.status for test in self.tests[name]]

    def gates(self):
        return [test.gate() for tests in self.tests.values() for test in tests]


def by_lot(seed, loss):
    return lambda number: "loss" if random.Random(f"{seed} {number}").random() < loss else "level"


@given(st.integers(0, 10**6), st.sampled_from([0.03, 0.1, 0.2]), st.integers(70, 200))
def test_nothing_depends_on_the_order_of_the_replies(seed, loss, cap):
    kinds, dice = {"small": by_lot(seed, loss), "other": by_lot(-seed, 0.05)}, random.Random(seed)

    in_turn = Driven(kinds, cap, critical=True).run()
    at_random = Driven(kinds, cap, critical=True).run(lambda waiting: dice.randrange(len(waiting)))

    assert at_random.gates() == in_turn.gates()
    assert at_random.schedule.started == in_turn.schedule.started
    assert len(in_turn.asked) == len(dict(in_turn.asked)) <= cap


def test_a_reply_that_never_comes_stops_the_run_thirty_prompts_on():
    driven = Driven({"small": every(10)})
    first, *others = (draw.draw for draw, _ in driven.schedule.wanted)

    driven.schedule.record({number: {"small": pair(draw=number)} for number in others})

    assert (first, len(driven.schedule.started), driven.schedule.read()) == (0, 30, set())


def test_reserves_come_first_and_a_settled_candidate_is_bought_no_more():
    driven = Driven({"small": every(16), "bad": every(2)}, critical=True).run()

    assert [number for number, _ in driven.asked[:31]] == [*range(0, 600, 20), 1]
    assert (driven.statuses(), driven.statuses("bad")[0]) == (["pass", "pass"], "fail")
    assert sum("bad" in names for _, names in driven.asked) <= 90 < 300 < len(driven.asked)


def test_disputes_that_rule_a_switch_out_end_the_run_without_a_hold():
    driven = Driven({"small": every(3, "disputed")}).run()

    assert (driven.statuses(), driven.schedule.running) == (["uncertain"], [])
    assert len(driven.schedule.started) < 80


@pytest.mark.parametrize(("one_in", "status"), [(10, "pass"), (2, "uncertain")])
def test_prompts_that_the_control_failed_are_passed_over_up_to_a_fifth(one_in, status):
    assert Driven({"small": every(one_in, "no_control")}).run().statuses() == [status]


def test_an_extension_goes_where_one_longer_run_would_have():
    driven = Driven({"small": every(20)}, cap=105).run()
    assert (driven.statuses(), len(driven.asked)) == (["uncertain"], 105)

    driven.schedule.extend(600, settled=())

    assert driven.run().gates()[0].pairs.total == 250
    assert len(driven.asked) == len(dict(driven.asked))


def test_false_switches_stay_under_five_percent_with_judges_that_miss_losses():
    population = Population(Scenario(noticed=0.7, records=20_000), 0)

    endings = [population.sequential_run(seed, [150])[0] for seed in range(400)]

    assert 0 < sum(one.verdict == "switch" for one in endings) <= 0.05 * 400
