"""A benchmark's versions, their alignment with the traffic, and their scores."""

from typing import Literal

from switchgate.schemas.base import Shape
from switchgate.schemas.governance.act import Act
from switchgate.schemas.governance.rubric import Rubric

Origin = Literal["drawn", "imported", "topped up", "refreshed"]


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


class RunScore(Shape):
    """What a Run on a benchmark found of one candidate."""

    run_id: str
    cycle: str
    version: int
    candidate: str
    loss: float
    held: bool
    simulated: bool
