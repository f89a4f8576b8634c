"""Turns of one conversation tend to fail together, so they are worth less than separate prompts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from switchgate.schemas.rows import Draw


def conversation_factor(draws: Sequence[Draw]) -> float:
    """By how much these draws' number overstates their worth: 1 when none are related."""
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
