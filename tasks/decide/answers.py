"""The one place where deciding reads text: to describe answers that the gates have counted.

A decision outlives a purge and goes to Prefect. So a key or a label enters it only as a name that
many prompts share, and never as something that one user or one answer said.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby, islice
from operator import attrgetter
from typing import NamedTuple

from switchgate.personal.finding import kinds_in
from switchgate.schemas.base import Json
from switchgate.schemas.prompt import Prompt, read_message, read_prompt, split_system, text_of
from switchgate.schemas.rows import AnswerText, DrawText
from switchgate.tasks.decide.findings import Findings

FEWEST_PROMPTS = 5
LONGEST_NAME = 60
SETUPS_READ = 100


class Sides(NamedTuple):
    """A pair's answers. One that failed, or that our cap cut, is None."""

    control: Json | None
    candidate: Json | None
    truth: str | None


class Answers:
    def __init__(self, findings: Findings) -> None:
        self._findings, snapshot = findings, findings.snapshot
        self._may_quote = snapshot.report_text and not snapshot.zero_retention
        self._ruled = {part for path in snapshot.contract.fields for part in path.split(".")}

    def __iter__(self) -> Iterator[Sides]:
        """An extension under zero retention has only those that it bought itself."""
        findings, run = self._findings, self._findings.run
        ours = {pair.draw: pair.candidate for pair in findings.pairs}
        texts = run.reader(DrawText) if findings.snapshot.truth_field else ()
        truths = {text.draw: text.truth for text in texts}
        for draw, texts_of_draw in groupby(run.reader(AnswerText), attrgetter("draw")):
            said = {one.candidate: one.message for one in texts_of_draw}
            if draw in ours and ours[draw] in said:
                sides = (None, findings.control_replays), (ours[draw], findings.replays)
                control, candidate = (
                    read_message(message)
                    if (message := said.get(name)) and replays[draw].ending != "capped"
                    else None
                    for name, replays in sides
                )
                yield Sides(control, candidate, truths.get(draw))

    def may_name(self, name: str, prompts: int) -> bool:
        """Whether a key or a label, which the answers to so many prompts hold, may be shown."""
        if name in self._ruled:
            return True
        if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
            return False
        if "reports" in self._findings.snapshot.mask and kinds_in(name):
            return False
        if self._may_quote and prompts >= FEWEST_PROMPTS:
            return True
        word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
        spelling = (count for setup, count in self._setups.items() if word.search(setup))
        return sum(spelling) >= FEWEST_PROMPTS

    @cached_property
    def _setups(self) -> Counter[str]:
        """The team's own words: system prompts, tools and response formats."""
        texts = islice(self._findings.run.reader(DrawText), SETUPS_READ)
        return Counter(_setup(read_prompt(text.prompt)) for text in texts)


def _setup(prompt: Prompt) -> str:
    given = [prompt.tools, *map(prompt.settings.get, ("functions", "response_format"))]
    system = (text_of(one.get("content")) for one in split_system(prompt.messages)[0])
    return "\n".join([*system, json.dumps(given, ensure_ascii=False)])
