"""How often a candidate at the margin switches, where whole tasks are counted. All is simulated.

    python -m benchmarks.whole_tasks

A task that is truly worse has a single lost step, which is the hardest kind for judges to find.
"""

from dataclasses import replace

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from benchmarks.error_rates import fixed, sequential, switch_rate
from benchmarks.simulated_runs import Population, Scenario
from switchgate.stats.units import whole_task

TASKS, RUNS = 10_000, 2_000
LENGTHS = {"1 to 5": (1, 5), "1 to 50": (1, 50), "50": (50, 50)}
# Under the net measure, the shares of tasks that are truly won, and that win a step and lose one.
WON, MIXED = 0.08, 0.05


class Steps(Population):
    def __init__(self, scenario: Scenario, lengths: NDArray) -> None:
        self.ends = np.cumsum(lengths)
        self.starts = self.ends - lengths
        super().__init__(replace(scenario, records=int(self.ends[-1])), 0)

    def _draw_truth(self, failed: NDArray) -> NDArray:
        is_net = self.scenario.at_margin == "net"
        won = round(WON * TASKS) * is_net
        lost = won + round(self._monitor.contract.allowed_loss * TASKS) + 1
        rest = np.arange(won + lost, TASKS)
        mixed = rest[self.ends[rest] - self.starts[rest] > 1][: round(MIXED * TASKS) * is_net]
        truth = np.zeros(self.scenario.records, int)
        truth[self.starts[[*range(won), *mixed]]] = 2
        truth[self.ends[[*range(won, won + lost), *mixed]] - 1] = -2
        return truth


class Tasks(Population):
    """Each of its records is a task, whose outcome the product has made from those of its steps."""

    def __init__(self, scenario: Scenario, shortest: int, longest: int) -> None:
        super().__init__(replace(scenario, records=TASKS), 0)
        steps = Steps(scenario, self._dice.integers(shortest, longest + 1, TASKS))
        spans = zip(steps.starts.tolist(), steps.ends.tolist(), strict=True)
        self._pairs = [
            structs.replace(
                whole_task(steps._pairs[start:end], self._monitor.contract), draw=number
            )
            for number, (start, end) in enumerate(spans)
        ]


if __name__ == "__main__":
    print("False switches at the true margin: fixed 150, then sequential 600")
    for measure in ("gross", "net"):
        for name, lengths in LENGTHS.items():
            for noticed in (0.7, 0.9):
                tasks = Tasks(Scenario(measure, noticed=noticed), *lengths)
                verdicts = [fixed(tasks, 150, range(RUNS)), *sequential(tasks, [600], RUNS // 4)]
                rates = (f"{switch_rate(one):.1%}" for one in verdicts)
                print(f"  {measure}, {name} steps, noticed {noticed:.0%}:", *rates, flush=True)
