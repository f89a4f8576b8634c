"""How many prompts each stratum gets, and what they are worth."""

import heapq
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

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


def conversation_factor(draws: Sequence[Draw]) -> float:
    """By how much these draws' number overstates their worth: 1 when none are related.

    Turns of one conversation tend to fail together, so they are worth less than separate prompts.
    """
    turns = _conversation_sizes(draws)
    return sum(count * count for count in turns) / sum(turns) if turns else 1.0


def _conversation_sizes(draws: Sequence[Draw]) -> list[int]:
    named = Counter(draw.conversation for draw in draws if draw.conversation)
    unnamed = [draw for draw in draws if not draw.conversation]
    return [*named.values(), *_sizes_by_extension(unnamed)]


def _sizes_by_extension(draws: Sequence[Draw]) -> Iterator[int]:
    """Draws belong together when one's messages strictly extend the other's."""
    sampled = {draw.messages_hash for draw in draws}
    # All the draws that extend one another lead back to the same shortest sampled opening.
    families: dict[str, list[Draw]] = defaultdict(list)
    for draw in draws:
        opening = next((past for past in draw.earlier_hashes if past in sampled), None)
        families[opening or draw.messages_hash].append(draw)
    for opening, family in families.items():
        if all(draw.messages_hash == opening for draw in family):
            # Equal messages alone are separate users who asked the same thing.
            yield from [1] * len(family)
        else:
            yield len(family)
