"""The order of a search: its sample in waves, each without what has turned out to be no use.

A wave begins only when the last has ended, so the order of the replies changes nothing.
"""

from collections import Counter, deque
from collections.abc import Mapping, Sequence

from switchgate.schemas.rows import Draw, PairFigures
from switchgate.stats.cells import Estimator
from switchgate.stats.sequence import Pairs

FIRST_WAVE = 40


class Waves:
    """It is driven as a `Schedule` is. Each wave doubles the prompts that have been asked."""

    def __init__(
        self, draws: Sequence[Draw], candidates: Sequence[str], estimator: Estimator
    ) -> None:
        self._order, self._estimator = _interleaved(draws), estimator
        self._pairs: dict[str, list[PairFigures]] = {name: [] for name in candidates}
        self.wanted: deque[tuple[Draw, list[str]]] = deque()
        self._taken = self._missing = 0
        self._begin_wave()

    @property
    def is_over(self) -> bool:
        return not self._missing

    def record(self, pairs: Mapping[int, Pairs]) -> None:
        for of_draw in pairs.values():
            for name, pair in of_draw.items():
                self._pairs[name].append(pair)
        self._missing -= len(pairs)
        self._begin_wave()

    def _begin_wave(self) -> None:
        while not self._missing and self._taken < len(self._order):
            seen = {
                name: sorted(own, key=lambda pair: pair.draw) for name, own in self._pairs.items()
            }
            losing = {
                name: self._estimator.surely_losing(own)
                for name, own in seen.items()
                if not self._estimator.why_dropped(own)
            }
            start, self._taken = self._taken, max(FIRST_WAVE, 2 * self._taken)
            for draw in self._order[start : self._taken]:
                if names := [name for name in losing if draw.category not in losing[name]]:
                    self.wanted.append((draw, names))
                    self._missing += 1


def _interleaved(draws: Sequence[Draw]) -> list[Draw]:
    """So that each wave has its share of every stratum."""
    sizes, seen, places = Counter(one.stratum for one in draws), Counter[str](), {}
    for draw in draws:
        places[draw.draw] = (seen[draw.stratum] + 0.5) / sizes[draw.stratum]
        seen[draw.stratum] += 1
    return sorted(draws, key=lambda draw: places[draw.draw])
