"""How many prompts each stratum gets, and what they are worth."""

import heapq
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from scipy.special import bdtr

from switchgate.schemas.rows import Draw

LARGEST_RESERVE = 10**9


def critical_reserve(allowed_loss: float, error: float) -> int:
    """The fewest pairs at which a critical category passes despite one lost or unresolved pair."""

    def suffices(size: int) -> bool:
        return float(bdtr(1, size, allowed_loss)) <= error

    return bisect_left(range(LARGEST_RESERVE), True, lo=2, key=suffices)


def allocate(
    size: int, shares: Mapping[str, float], available: Mapping[str, int], floors: Mapping[str, int]
) -> dict[str, int]:
    """Start each stratum at its floor, or at one; give each next prompt to the least covered.

    The total falls short of `size` when the records run out, and passes it when the floors do.
    """
    sizes = {id_: min(floors.get(id_, 1), available[id_]) for id_ in shares}
    queue = [(-shares[id_] / sizes[id_], id_) for id_ in shares if sizes[id_] < available[id_]]
    heapq.heapify(queue)
    for _ in range(size - sum(sizes.values())):
        if not queue:
            break
        _, id_ = heapq.heappop(queue)
        sizes[id_] += 1
        if sizes[id_] < available[id_]:
            heapq.heappush(queue, (-shares[id_] / sizes[id_], id_))
    return sizes


def effective_size(strata: Iterable[tuple[float, float]]) -> float:
    """From each stratum's share and own effective size: that of the least covered, scaled up.

    Kish's size is larger, but bounds on it miss their error rate when losses gather in a
    heavily weighted stratum.
    """
    return min((size / share for share, size in strata if share > 0), default=0.0)


def apportion(
    count: int, weights: Mapping[str, float], have: Mapping[str, int], room: Mapping[str, int]
) -> dict[str, int]:
    """How many more each group gets, so that all come nearest to their weights.

    This is Sainte-Lague's rule, which favours neither large groups nor small ones.
    """
    given = dict.fromkeys(weights, 0)

    def claim(id_: str) -> tuple[float, str]:
        return -weights[id_] / (have.get(id_, 0) + given[id_] + 0.5), id_

    queue = sorted(claim(id_) for id_ in weights if room.get(id_))
    for _ in range(count):
        if not queue:
            break
        _, id_ = heapq.heappop(queue)
        given[id_] += 1
        if given[id_] < room[id_]:
            heapq.heappush(queue, claim(id_))
    return {id_: more for id_, more in given.items() if more}


def conversation_factor(draws: Iterable[Draw]) -> float:
    """By how much these draws' number overstates their worth: 1 when none are related.

    Turns of one conversation tend to fail together, so they are worth less than separate prompts.
    """
    conversations = Conversations()
    for draw in draws:
        conversations.add(draw)
    return conversations.factor


class Conversations:
    """Keeps the conversation factor of a sample that grows.

    Draws that name no conversation belong together when one's messages strictly extend the other's.
    All of such a family lead back to its shortest opening, under whose hash it is counted.
    """

    def __init__(self) -> None:
        self._turns: Counter[str] = Counter()
        # Openings that nothing extends. Equal messages alone are users who asked the same thing.
        self._unextended: set[str] = set()
        # By the hash of some messages, the openings that extend them.
        self._extending: dict[str, list[str]] = defaultdict(list)
        self._draws = self._squares = 0

    @property
    def factor(self) -> float:
        return self._squares / self._draws if self._draws else 1.0

    def add(self, draw: Draw) -> None:
        self._draws += 1
        if draw.conversation:
            self._join(f"named {draw.conversation}", 1)
        elif opening := next((one for one in draw.earlier_hashes if one in self._turns), None):
            self._join(opening, 1)
        else:
            self._open(draw)

    def _open(self, draw: Draw) -> None:
        opening = draw.messages_hash
        is_new = opening not in self._turns
        later = sum(self._remove(one) for one in self._extending.pop(opening, ()))
        self._join(
            opening, 1 + later, extends=not (is_new or opening in self._unextended) or later > 0
        )
        for earlier in draw.earlier_hashes if is_new else ():
            self._extending[earlier].append(opening)

    def _join(self, family: str, turns: int, *, extends: bool = True) -> None:
        turns += self._remove(family)
        self._turns[family] = turns
        self._squares += turns * turns if extends else turns
        if not extends:
            self._unextended.add(family)

    def _remove(self, family: str) -> int:
        turns = self._turns.pop(family, 0)
        self._squares -= turns if family in self._unextended else turns * turns
        self._unextended.discard(family)
        return turns
