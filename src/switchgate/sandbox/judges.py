"""Simulated judges. Like real ones, they know only what their request holds."""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

from switchgate.schemas.base import Json

VERDICTS = ("B>>A", "B>A", "A=B", "A>B", "A>>B")


class Shown(NamedTuple):
    """What a judge was shown."""

    question: str
    answer_a: str
    answer_b: str


def shown_in(request: Json) -> Shown:
    material = request["messages"][-1]["content"]
    tag = material.partition("\n")[0].rpartition("[")[2].partition("]")[0]
    pieces = re.split(rf"(?:^|\n\n)=== (.+) \[{tag}\] ===\n", material)
    sections = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    return Shown(sections.get("CONVERSATION: user", ""), sections["ANSWER A"], sections["ANSWER B"])


def judge_by(grade: Callable[[str, str], tuple[int, str]]) -> Callable[[Json], str]:
    """A judge from `grade(question, answer)`, which gives 0 (broken) to 3 and a remark.

    Grades that are two or more apart make a material difference.
    """

    def judge(request: Json) -> str:
        shown = shown_in(request)
        first, on_first = grade(shown.question, shown.answer_a)
        second, on_second = grade(shown.question, shown.answer_b)
        verdict = VERDICTS[2 + max(-2, min(2, first - second))]
        return json.dumps({"reason": f"A {on_first}. B {on_second}.", "verdict": verdict})

    return judge
