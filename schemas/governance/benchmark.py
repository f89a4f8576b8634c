"""A benchmark: its rubric, versions, alignment and scores, their drift, and its reviews."""

import re
from typing import Literal, NamedTuple, Self

from switchgate.schemas.base import Shape
from switchgate.schemas.category import category_id
from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.act import Act
from switchgate.schemas.review import Rate

MEANINGS = "exact, within-one or pass:N, such as pass:4"
# The headings of a score sheet that are no dimensions.
OWN_COLUMNS = ("item", "annotator", "dimension", "score", "conversation", "answer", "note", "notes")
Origin = Literal["drawn", "imported", "topped up", "refreshed"]
# Among drifted dimensions, this stands for agreement over all of them. No dimension has brackets.
OVERALL = "(overall)"


def dimension_id(name: str) -> str:
    """So that "Accuracy " and "accuracy" are one dimension. It becomes a sheet's heading."""
    found = category_id(name)
    if not re.fullmatch(r'\w[^,;"]{0,59}', found) or not found.isprintable():
        raise InputError(
            "A dimension's name must start with a letter or digit, and have up to 60 characters "
            "with no comma, semicolon or quote."
        )
    return found


class AgreementRule(Shape):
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
    agreement: AgreementRule
    # Equal for equal wording.
    wording_file: str


class HumanScore(NamedTuple):
    """What one person gave one answer on one dimension."""

    item: str
    annotator: str
    dimension: str
    score: float


class BenchmarkAct(Act):
    benchmark: str


class VersionAct(BenchmarkAct):
    version: int

    @property
    def label(self) -> str:
        return f"{self.benchmark}@{self.version}"


class Description(Shape):
    """Where a version's examples come from. It is the version's note file."""

    population: str
    sources: str
    method: str


class Version(VersionAct):
    origin: Origin
    # The version that it grew from by top-ups, or its own number. A refresh starts a new edition.
    edition: int
    categories: dict[str, int]
    answers: int
    rubric: Rubric
    examples_file: str
    # Each example's id and category, which outlives a purge.
    index_file: str

    @property
    def size(self) -> int:
        return sum(self.categories.values())


class Alignment(Shape):
    """One category's place in production and in a benchmark."""

    category: str
    traffic_share: float
    benchmark_share: float
    examples: int
    blocking: bool


class AlignmentCheck(VersionAct):
    records: int
    gaps: list[Alignment]


class Mean(Shape):
    mean: float
    # Half of its 95% interval. Null for a single item.
    margin: float | None


class Scoring(VersionAct):
    cycle: str
    scores_file: str
    # These three tell the version's whole cycle so far, earlier sheets included.
    annotators: list[str]
    items: int
    means: dict[str, Mean]


class BenchmarkRun(VersionAct):
    cycle: str
    run_id: str


class BenchmarkPurge(VersionAct):
    pass


class ExampleErasure(VersionAct):
    """The one change that a version can undergo: text that may not be kept leaves it."""

    ids: list[str]
    # The examples that are left.
    examples_file: str


class RunScore(Shape):
    """What a Run on a benchmark found of one candidate."""

    run_id: str
    cycle: str
    version: int
    candidate: str
    loss: float
    held: bool
    simulated: bool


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
