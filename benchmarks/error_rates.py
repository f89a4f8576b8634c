"""How often a candidate that should not switch does. Seeded; judges and costs are simulated.

python -m benchmarks.error_rates
"""

import random
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from benchmarks.simulated_runs import Population, Scenario
from switchgate.schemas.contract import Contract
from switchgate.schemas.sample import Stratum
from switchgate.stats.power import Design, Truth
from switchgate.terms.catalog import TERMS
from switchgate.terms.verdict import chances, verdict

DESIGNS = 210
RUNS = 300
# The largest of many noisy rates is too high, so the worst designs are run again on fresh seeds.
RETESTED, RETEST_RUNS = 4, 5_000


def scenarios(count: int) -> Iterator[Scenario]:
    dice = random.Random(5)
    for number in range(count):
        at_margin = ("gross", "net", "critical")[number % 3]
        critical_share = dice.choice([0.02, 0.1, 0.3] + [0.0] * 4 * (at_margin != "critical"))
        yield Scenario(
            at_margin=at_margin,
            size=dice.choice([100, 150, 150, 300] if critical_share else [30, 60, 150, 150, 300]),
            categories=dice.choice([1, 3, 6, 20]),
            critical_share=critical_share,
            gathered=dice.random() < 0.5,
            # The gate would refuse a rare category that is a few long conversations.
            turns=dice.choice([1, 1, 5, 5 if critical_share == 0.02 else 20]),
            noticed=dice.choice([0.8, 0.9, 1.0]),
            false_alarms=dice.choice([0, 0.02, 0.1]),
            position_bias=dice.choice([0, 0, 0.1, 0.3]),
            unreadable=dice.choice([0, 0, 0.02]),
            failed_calls=dice.choice([0, 0, 0.01, 0.05]),
            cost_skew=dice.choice([0.5, 0.5, 1.5]),
        )


def switch_rate(scenario: Scenario, number: int, runs: int, first_seed: int = 0) -> float:
    seeds = range(first_seed, first_seed + runs)
    gates = [gates for gates, _ in Population(scenario, number).runs(seeds)]
    return fmean(verdict(one) == "switch" for one in gates)


def at_the_margin() -> None:
    designs = list(scenarios(DESIGNS))
    rates = [switch_rate(one, number, RUNS, number * RUNS) for number, one in enumerate(designs)]
    by_gate = defaultdict(list)
    for design, rate in zip(designs, rates, strict=True):
        by_gate[design.at_margin].append(rate)
    print(f"False switches with the judged loss just past its margin ({RUNS} Runs a design)")
    for gate, found in by_gate.items():
        print(f"  {gate}: {len(found)} designs, mean {fmean(found):.1%}, worst {max(found):.1%}")
    for number in sorted(range(DESIGNS), key=lambda at: -rates[at])[:RETESTED]:
        again = switch_rate(designs[number], number, RETEST_RUNS, DESIGNS * RUNS)
        print(f"  {rates[number]:.1%}, then {again:.1%} of {RETEST_RUNS}: {designs[number]}")


def against_true_loss() -> None:
    print("Switches against the true loss, and those of them that are not marked as in doubt")
    for noticed in (0.7, 0.8, 0.9):
        for true_loss in (0.02, 0.10, 0.15):
            population = Population(Scenario(noticed=noticed, true_loss=true_loss), 0)
            verdicts = [tuple(map(verdict, both)) for both in population.runs(range(2_000))]
            switched = fmean(plain == "switch" for plain, _ in verdicts)
            unwarned = fmean(doubting == "switch" for _, doubting in verdicts)
            print(f"  noticed {noticed:.0%}, true {true_loss:.0%}: {switched:.1%}, {unwarned:.1%}")


def savings_gate() -> None:
    print("The savings gate passes with true savings just short of the threshold")
    for skew in (0.5, 1.0, 1.5, 2.0):
        for size in (30, 150):
            scenario = Scenario("savings", size, categories=3, cost_skew=skew)
            runs = Population(scenario, 0).runs(range(3_000))
            rate = fmean(gates.savings.status == "pass" for gates, _ in runs)
            print(f"  cost sigma {skew}, {size} prompts: {rate:.1%}")


def power() -> None:
    print("The loss gates pass at 150 prompts, with a true loss of 1, 2, 3 and 5%")
    for critical in range(4):
        ids = [str(number) for number in range(critical)]
        shares = dict.fromkeys(ids, 0.02) | {"rest": 1 - 0.02 * critical}
        unsized = {"available": 0, "required": 0, "size": 0, "conversation_factor": 1}
        strata = [
            Stratum(id=id_, critical=id_ in ids, share=shares[id_], **unsized) for id_ in shares
        ]
        contract = Contract(min_savings=None, monthly_volume=1, critical=ids)
        design = Design(contract, 1, strata).resized(150, {})
        found = (
            chances(TERMS, design, dict.fromkeys(shares, Truth(loss)))
            for loss in (0.01, 0.02, 0.03, 0.05)
        )
        print(f"  {critical} critical:", *(f"{one.switch:.0%}" for one in found))


if __name__ == "__main__":
    for table in (power, against_true_loss, savings_gate, at_the_margin):
        table()
