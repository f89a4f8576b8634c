"""The panel check: can the judges tell the control's answer from its answer to another prompt?

A panel that always ties would pass every candidate. The check comes before any candidate is asked,
and the control's answers that it buys are those of the sample.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import NamedTuple

from switchgate.schemas.base import Json, digest
from switchgate.schemas.decision import CHECK_PAIRS
from switchgate.schemas.prompt import Prompt
from switchgate.schemas.rows import PanelCheck
from switchgate.tasks.engine.panel import Comparison, JudgeReply, Panel, PanelVote
from switchgate.tasks.engine.prompt import spoken

# The control answers so many prompts at a time. Each pair takes the least similar answer so far.
BATCH = 24
# With those that stand in for pairs that a host finds too long.
MOST_PAIRS = 3 * CHECK_PAIRS
# More prompts are asked until the answers differ this often, but never more than so many.
ENOUGH_DIFFERENT, MOST_DRAWS = 3, 10 * BATCH

# From a draw to its prompt and the control's answer, which is None unless it is whole.
AskControl = Callable[[int], Awaitable[tuple[Prompt, Json | None]]]


class CheckResult(NamedTuple):
    panels: list[PanelCheck]
    replies: list[JudgeReply]
    # Those that the control was asked.
    draws: frozenset[int] = frozenset()


class Decoy(NamedTuple):
    words: frozenset[str]
    # Stands for the messages that it answers.
    question: str
    answer: Json


async def check_each_panel(
    panels: Iterable[Panel], draws: Sequence[int], ask: AskControl, seed: int
) -> CheckResult:
    """Each distinct panel sees the same pairs, so panels that share a judge share its replies.

    The draws must be in a random order.
    """
    distinct = list({tuple(panel.names): panel for panel in panels}.values())
    order = draws[:MOST_DRAWS]
    pairs = KnownPairs(order, ask, lambda one: all(panel.can_read(one) for panel in distinct))
    checked = await asyncio.gather(*(_check(panel, pairs, seed) for panel in distinct))
    replies = {one.judgment.call: one for _, said in checked for one in said}
    return CheckResult(
        [check for check, _ in checked], list(replies.values()), frozenset(order[: pairs.asked])
    )


async def _check(
    panel: Panel, pairs: "KnownPairs", seed: int
) -> tuple[PanelCheck, list[JudgeReply]]:
    """A pair that a host turns down for its length says nothing of the judges' skill."""
    voted: list[PanelVote] = []
    counted: list[PanelVote] = []
    while asked := (await pairs.first(len(voted) + CHECK_PAIRS - len(counted)))[len(voted) :]:
        voted += await asyncio.gather(*(panel.vote(one, seed) for one in asked))
        counted = [one for one in voted if not one.was_too_long]
    caught = sum(one.outcome == "loss" for one in counted)
    check = PanelCheck(panel=panel.names, pairs=len(counted), caught=caught)
    return check, [reply for one in voted for reply in one.replies]


class KnownPairs:
    """Pairs with a plainly broken side, in seeded order, made only as far as they are needed."""

    def __init__(
        self, draws: Sequence[int], ask: AskControl, can_read: Callable[[Comparison], bool]
    ) -> None:
        self._draws, self._ask, self._can_read = draws, ask, can_read
        self.asked = 0
        # One for each different answer, so that a common answer cannot crowd out the rest.
        self._decoys: dict[frozenset[str], Decoy] = {}
        self._made: list[Comparison] = []
        self._making = asyncio.Lock()

    async def first(self, count: int) -> list[Comparison]:
        """Fewer where the draws run out."""
        count = min(count, MOST_PAIRS)
        async with self._making:
            while len(self._made) < count and self.asked < len(self._draws):
                answered = await self._next_batch()
                while len(self._decoys) < ENOUGH_DIFFERENT and self.asked < len(self._draws):
                    answered += await self._next_batch()
                self._made += filter(self._can_read, (self._pair(*one) for one in answered))
        return self._made[:count]

    async def _next_batch(self) -> list[tuple[int, Prompt, Json]]:
        """Those of the next draws that the control answers, each with its prompt and answer."""
        draws = self._draws[self.asked : self.asked + BATCH]
        self.asked += len(draws)
        asked = zip(draws, await asyncio.gather(*map(self._ask, draws)), strict=True)
        answered = [(draw, prompt, answer) for draw, (prompt, answer) in asked if answer]
        for _, prompt, answer in answered:
            decoy = Decoy(_words(answer), digest(prompt.messages), answer)
            self._decoys.setdefault(decoy.words, decoy)
        return answered

    def _pair(self, draw: int, prompt: Prompt, answer: Json) -> Comparison:
        words, question = _words(answer), digest(prompt.messages)
        # Another answer to the same question would not be a broken one.
        decoy = min(
            self._decoys.values(),
            key=lambda one: (one.question == question, _likeness(words, one.words)),
        )
        return Comparison("check", draw, None, prompt, answer, decoy.answer)


def _words(answer: Json) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", spoken(answer).casefold()))


def _likeness(first: frozenset[str], second: frozenset[str]) -> float:
    return len(first & second) / len(first | second) if first or second else 1.0
