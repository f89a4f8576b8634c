"""The smallest fresh Run that would probably settle an inconclusive one."""

from collections.abc import Iterator, Mapping, Sequence

from switchgate.stats.power import SEARCH_RUNS, WORTHWHILE_CHANCE, Design, Truth, chances
from switchgate.stats.savings import CostRatio

SIZES = (200, 300, 450, 600, 900, 1200, 2000)
# The parts of the added prompts that may go to the undecided critical categories.
RESERVE_PARTS = (1.0, 0.6, 0.3)


def settling_design(
    design: Design, truths: Mapping[str, Truth], costs: CostRatio | None, undecided: Sequence[str]
) -> tuple[Design, float] | None:
    """With its chance of a verdict. `undecided` names the critical categories left open."""

    def with_chance(larger: Design) -> tuple[Design, float]:
        expected = costs and larger.costs_at_size(costs, design)
        return larger, sum(chances(larger, truths, expected, SEARCH_RUNS))

    for size in (size for size in SIZES if size > design.size):
        best = max(map(with_chance, _grown(design, size, undecided)), key=lambda one: one[1])
        if best[1] >= WORTHWHILE_CHANCE:
            return best
    return None


def _grown(design: Design, size: int, undecided: Sequence[str]) -> Iterator[Design]:
    """A rare category gains nothing from a larger sample unless its reserve grows too."""
    yield design.resized(size, design.raised_reserves)
    for part in RESERVE_PARTS if undecided else ():
        added = part * (size - design.size) / len(undecided)
        reserves = {
            one.id: int((one.size + added) / one.conversation_factor)
            for one in design.strata
            if one.id in undecided
        }
        yield design.resized(size, design.raised_reserves | reserves)
