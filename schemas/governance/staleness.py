"""What makes a benchmark due for review, and the transition that follows a refresh."""

from typing import Literal

from switchgate.schemas.base import Shape
from switchgate.schemas.governance.act import Act
from switchgate.schemas.governance.benchmark import BenchmarkAct


class BenchmarkReview(BenchmarkAct):
    pass


class Change(Act):
    of: Literal["model", "product"]


class Trigger(Shape):
    kind: Literal["age", "drift", "alignment", "model", "product"]
    reason: str


class Jump(Shape):
    """The new edition's mean score less the old one's, in a cycle that scored both."""

    cycle: str
    old: int
    new: int
    by_dimension: dict[str, float]


class Transition(Shape):
    old: int
    new: int
    cycles: list[str]
    is_open: bool
