"""Pairs with a known answer: the control's own reply against its reply to another prompt."""

import random
import re
from collections.abc import Iterator, Mapping

from switchgate.schemas.base import Json
from switchgate.schemas.prompt import Prompt
from switchgate.tasks.judge.panel import Match
from switchgate.tasks.judge.prompt import spoken

# How many other answers are searched for the one least like the control's.
DECOYS = 24


def check_matches(answered: Mapping[int, tuple[Prompt, Json]], seed: int) -> Iterator[Match]:
    """In seeded order, from the draws that the control answered, each with prompt and answer."""
    dice = random.Random(f"{seed} panel check")
    draws = sorted(answered)
    words = {draw: _words(answer) for draw, (_, answer) in answered.items()}
    # One draw for each different answer, so that a common answer cannot crowd out the rest.
    different = list({words[draw]: draw for draw in draws}.values())
    for draw in dice.sample(draws, len(draws)):
        prompt, answer = answered[draw]
        others = dice.sample(different, min(DECOYS, len(different)))
        # Another answer to the same question would not be a broken one.
        _, _, decoy = min(
            (answered[one][0].messages == prompt.messages, _likeness(words[draw], words[one]), one)
            for one in others
        )
        yield Match("check", draw, None, prompt, answer, answered[decoy][1])


def _words(answer: Json) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", spoken(answer).casefold()))


def _likeness(first: frozenset[str], second: frozenset[str]) -> float:
    return len(first & second) / len(first | second) if first or second else 1.0
