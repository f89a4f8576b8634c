"""Label drift: the checks that are recorded, and what `drift` reports."""

from switchgate.schemas.base import Shape
from switchgate.schemas.governance.benchmark import (
    BenchmarkAct,
    VersionAct,
)
from switchgate.schemas.review import Rate

# Among drifted dimensions, this stands for agreement over all of them. No dimension has brackets.
OVERALL = "(overall)"


class Drift(Shape):
    """A fresh annotator against the primary team."""

    overall: float
    dimensions: dict[str, float]
    drifted: list[str]
    signal: bool
    fresh: str
    primary: list[str]
    agreement: str
    overall_interval: Rate
    intervals: dict[str, Rate]
    # By how many points the primary team scores higher, on average.
    offsets: dict[str, float]


class FreshScoring(VersionAct):
    cycle: str | None
    scores_file: str
    found: Drift
    # Whether it covers the sheet that was drawn for it, and so was no choice of anyone's.
    as_drawn: bool


class DriftCheck(FreshScoring):
    pass


class Qualification(FreshScoring):
    # The wording of the rubric that was tried.
    rubric_file: str
    passed: bool


class Reanchoring(BenchmarkAct):
    dimensions: list[str]


class Disagreement(Shape):
    item: str
    dimension: str
    fresh: float
    primary: dict[str, float]


class DriftResult(Drift):
    disagreements: list[Disagreement]
    # The version that it was recorded on, if it was.
    benchmark: str | None = None
    # Set where the rubric was on trial.
    qualified: bool | None = None
