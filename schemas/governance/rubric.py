"""A benchmark's rubric: what people score, on which scale, and when two scores agree."""

import re
from typing import NamedTuple, Self

from switchgate.schemas.base import Shape
from switchgate.schemas.category import category_id
from switchgate.schemas.errors import InputError

MEANINGS = "exact, within-one or pass:N, such as pass:4"
# The headings of a score sheet that are no dimensions.
OWN_COLUMNS = ("item", "annotator", "dimension", "score", "conversation", "answer", "note", "notes")


def dimension_id(name: str) -> str:
    """So that "Accuracy " and "accuracy" are one dimension. It becomes a sheet's heading."""
    found = category_id(name)
    if not re.fullmatch(r'\w[^,;"]{0,59}', found) or not found.isprintable():
        raise InputError(
            "A dimension's name must start with a letter or digit, and have up to 60 characters "
            "with no comma, semicolon or quote."
        )
    return found


class Meaning(Shape):
    """What it means for two scores to agree."""

    tolerance: float = 0
    pass_mark: float | None = None

    @classmethod
    def read(cls, text: str) -> Self:
        words = re.sub(r"[\s_-]", "", text.lower())
        if words in ("exact", "withinone"):
            return cls(tolerance=words == "withinone")
        if mark := re.fullmatch(r"pass: ?(-?\d{1,9}(?:\.\d+)?)", text.lower().strip()):
            return cls(pass_mark=float(mark[1]))
        raise InputError(f'"{text[:40]}" is no meaning of agreement. Write {MEANINGS}.')

    def holds(self, first: float, second: float) -> bool:
        if self.pass_mark is not None:
            return (first >= self.pass_mark) == (second >= self.pass_mark)
        return round(abs(first - second), 9) <= self.tolerance

    def __str__(self) -> str:
        if self.pass_mark is not None:
            return f"pass:{self.pass_mark:g}"
        return "within-one" if self.tolerance else "exact"


class Scale(NamedTuple):
    low: float
    high: float

    @classmethod
    def read(cls, text: str) -> "Scale":
        ends = re.fullmatch(r"(-?\d{1,9}(?:\.\d+)?) ?(?:-|to|\.\.) ?(-?\d{1,9}(?:\.\d+)?)", text)
        if not ends or float(ends[1]) >= float(ends[2]):
            raise InputError(f'"{text[:40]}" is no scale. Write its ends, as in 1-5.')
        return cls(float(ends[1]), float(ends[2]))

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"


class Rubric(Shape):
    dimensions: list[str]
    scale: Scale
    agreement: Meaning
    # Equal for equal wording.
    wording_file: str


class Score(NamedTuple):
    """What one person gave one answer on one dimension."""

    item: str
    annotator: str
    dimension: str
    score: float
