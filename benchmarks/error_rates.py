"""How often a candidate that should not switch does. Seeded; judges and costs are simulated.

    python -m benchmarks.error_rates [TABLE ...]

The tables are those of TABLES, at the end of this file.
"""

import random
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean, quantiles

from benchmarks.simulated_runs import Population, Scenario
from switchgate.schemas.contract import Contract
from switchgate.schemas.decision import Verdict
from switchgate.schemas.sample import Stratum
from switchgate.stats.power import Design, chances
from switchgate.stats.tally import Rates
from switchgate.terms.catalog import TERMS
from switchgate.terms.verdict import criteria_of, verdict

NOTICED = (0.7, 0.8, 0.9)
SIZES, CAPS = (150, 300, 600, 1_200), (150, 300, 600, 1_200)
RUNS = 2_000
TRAFFIC = {
    "separate prompts": Scenario(),
    "conversations": Scenario(categories=6, turns=200, wandering=True),
    "a critical category": Scenario("critical", critical_share=0.1),
}
DESIGNS, RUNS_OF_DESIGN = 210, 300
# The largest of many noisy rates is too high, so the worst designs are run again on fresh seeds.
RETESTED, RETEST_RUNS = 4, 5_000


def fixed(population: Population, size: int, seeds: range = range(RUNS)) -> list[Verdict]:
    return [verdict(gates) for gates in population.fixed_runs(seeds, size)]


def sequential(population: Population, caps: Sequence[int], runs: int) -> list[list[Verdict]]:
    """For each cap, every Run's verdict."""
    endings = [population.sequential_run(seed, caps) for seed in range(runs)]
    return [[one.verdict for one in at_cap] for at_cap in zip(*endings, strict=True)]


def switch_rate(verdicts: Sequence[Verdict]) -> float:
    return verdicts.count("switch") / len(verdicts)


def _row(
    name: str, scenario: Scenario, sizes: Sequence[int], caps: Sequence[int], runs: int
) -> None:
    population = Population(scenario, 0)
    columns = [fixed(population, size, range(runs)) for size in sizes]
    rates = (f"{switch_rate(one):5.1%}" for one in [*columns, *sequential(population, caps, runs)])
    print(f"  {name}, recall {scenario.judge_recall}:", *rates, flush=True)


def by_size() -> None:
    print(f"False switches at the true margin: fixed {SIZES}, then sequential {CAPS}")
    for name, traffic in TRAFFIC.items():
        for noticed in NOTICED:
            scenario = replace(traffic, noticed=noticed)
            _row(f"{name}, noticed {noticed:.0%}", scenario, SIZES, CAPS, RUNS)


def with_recall() -> None:
    sizes, caps = (*SIZES, 5_000), (*CAPS, 5_000)
    print(f"The same, for judges that notice 70%: fixed {sizes}, then sequential {caps}")
    _row("separate prompts", Scenario(noticed=0.7), sizes, caps, RUNS // 2)
    for name, traffic in TRAFFIC.items():
        _row(name, replace(traffic, noticed=0.7, judge_recall=0.95), sizes, caps, RUNS // 2)


def hard_losses() -> None:
    print("A fifth of the losses are hard for all judges: fixed 150 and 1,200, then sequential")
    for recall in (1, 0.95, 0.85):
        scenario = Scenario(noticed=0.8, hard=0.2, judge_recall=recall)
        _row("noticed 80%", scenario, (150, 1_200), (150, 1_200), RUNS)


def follow_ups() -> None:
    print("False switches over a chain of Runs of which none is a repeat")
    for recall in (1, 0.95):
        population = Population(Scenario(noticed=0.7, judge_recall=recall), 0)
        seeds = (range(RUNS * step, RUNS * (step + 1)) for step in range(len(SIZES)))
        fresh = [fixed(population, *one) for one in zip(SIZES, seeds, strict=True)]
        chains = {
            "fixed 150, then sequential and extended to 1,200": [
                fresh[0],
                *sequential(population, CAPS[1:], RUNS),
            ],
            "fixed 150, 300, 600 and 1,200": fresh,
        }
        for name, chain in chains.items():
            ends = [
                next((one for one in tries if one != "inconclusive"), "inconclusive")
                for tries in zip(*chain, strict=True)
            ]
            print(f"  {name}, recall {recall}: {switch_rate(ends):.1%}", flush=True)


def good_candidates() -> None:
    print("A true loss of 2% at a fixed 150, with 3% false alarms")
    for noticed in NOTICED:
        population = Population(Scenario(noticed=noticed, false_alarms=0.03, true_loss=0.02), 0)
        rate, calls = switch_rate(fixed(population, 150)), population.judge_calls
        print(f"  noticed {noticed:.0%}: {rate:.1%} switch, at {calls:.2f} judge calls a pair")


def stopping() -> None:
    print("Sequential Runs capped at 1,200: verdicts, and prompts started (mean, 95th percentile)")
    judges = Scenario(noticed=0.8)
    cases = {f"{loss:.0%}": replace(judges, true_loss=loss) for loss in (0, 0.02, 0.05, 0.15, 0.5)}
    broken = replace(judges, at_margin="critical", critical_share=0.02, true_loss=0.5)
    for name, scenario in (cases | {"50% in a critical 2% of the traffic": broken}).items():
        population = Population(scenario, 0)
        endings = [population.sequential_run(seed, [1_200])[0] for seed in range(RUNS // 2)]
        started, verdicts = (
            [one.started for one in endings],
            Counter(one.verdict for one in endings),
        )
        shares = {name: f"{count / len(endings):.1%}" for name, count in verdicts.items()}
        print(f"  {name}: {shares}, {fmean(started):.0f}, {quantiles(started, n=20)[-1]:.0f}")


def scenarios(count: int) -> Iterator[Scenario]:
    dice = random.Random(5)
    for number in range(count):
        at_margin = ("gross", "net", "critical")[number % 3]
        critical_share = dice.choice([0.02, 0.1, 0.3] + [0.0] * 4 * (at_margin != "critical"))
        yield Scenario(
            at_margin=at_margin,
            size=dice.choice([100, 150, 150] if critical_share else [30, 60, 150, 150]),
            categories=dice.choice([1, 3, 6, 20]),
            critical_share=critical_share,
            gathered=dice.random() < 0.5,
            # The gate would refuse a rare category that is a few long conversations.
            turns=dice.choice([1, 1, 5, 5 if critical_share == 0.02 else 20]),
            wandering=dice.random() < 0.5,
            noticed=dice.choice(NOTICED),
            false_alarms=dice.choice([0, 0.02, 0.1]),
            position_bias=dice.choice([0, 0, 0.1, 0.3]),
            unreadable=dice.choice([0, 0, 0.02]),
            failed_calls=dice.choice([0, 0, 0.01, 0.05]),
            cost_skew=dice.choice([0.5, 0.5, 1.5]),
            records=20_000,
        )


def rate_of_design(scenario: Scenario, number: int, runs: int, first_seed: int = 0) -> float:
    seeds = range(first_seed, first_seed + runs)
    return switch_rate(fixed(Population(scenario, number), scenario.size, seeds))


def varied_designs() -> None:
    designs, runs = list(scenarios(DESIGNS)), RUNS_OF_DESIGN
    rates = [rate_of_design(one, number, runs, number * runs) for number, one in enumerate(designs)]
    by_gate = defaultdict(list)
    for design, rate in zip(designs, rates, strict=True):
        by_gate[design.at_margin].append(rate)
    print(f"False switches at the true margin, over varied fixed designs ({runs} Runs each)")
    for gate, found in by_gate.items():
        print(f"  {gate}: {len(found)} designs, mean {fmean(found):.1%}, worst {max(found):.1%}")
    for number in sorted(range(DESIGNS), key=lambda at: -rates[at])[:RETESTED]:
        again = rate_of_design(designs[number], number, RETEST_RUNS, DESIGNS * runs)
        print(f"  {rates[number]:.1%}, then {again:.1%} of {RETEST_RUNS}: {designs[number]}")


def savings_gate() -> None:
    print(
        "Switches with true savings just short of the threshold: fixed 30 and 150, sequential 600"
    )
    for skew in (0.5, 1.0, 1.5, 2.0):
        population = Population(Scenario("savings", categories=3, cost_skew=skew), 0)
        passed = [
            fmean(gates.savings.status == "pass" for gates in population.fixed_runs(range(RUNS), n))
            for n in (30, 150)
        ]
        passed += map(switch_rate, sequential(population, [600], RUNS // 2))
        print(f"  cost sigma {skew}:", *(f"{rate:.1%}" for rate in passed))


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
        design, criteria = (
            Design(contract, 1, strata).resized(150, {}),
            criteria_of(TERMS, contract),
        )
        found = (
            chances(criteria, design, lambda _, loss=loss: Rates(loss))
            for loss in (0.01, 0.02, 0.03, 0.05)
        )
        print(f"  {critical} critical:", *(f"{one.switch:.0%}" for one in found))


TABLES = (
    *(power, good_candidates, stopping, by_size, with_recall),
    *(hard_losses, follow_ups, savings_gate, varied_designs),
)

if __name__ == "__main__":
    for table in TABLES:
        if table.__name__ in sys.argv[1:] or not sys.argv[1:]:
            table()
