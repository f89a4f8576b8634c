"""The acts of governance, as the journal keeps them: who did what, and when.

An act holds ids and figures. Whatever could quote a message is a file that the act names.
"""

from datetime import datetime
from typing import Literal

from pydantic import Field

from switchgate.schemas.base import Shape
from switchgate.schemas.policy import Policy, reaches
from switchgate.schemas.rubric import Rubric
from switchgate.schemas.tables import now


class Act(Shape):
    """A subclass's name is stored as the act's kind, so it never changes."""

    by: str
    at: datetime = Field(default_factory=now)
    # Its place in the journal, which orders acts whatever the clocks said.
    number: int = 0
    # The file of what the person wrote.
    note: str | None = None


class Rate(Shape):
    """A share of agreement with its 95% interval, in which each item counts once."""

    rate: float
    lower: float
    upper: float
    items: int


class BenchmarkAct(Act):
    benchmark: str


class VersionAct(BenchmarkAct):
    version: int

    @property
    def label(self) -> str:
        return f"{self.benchmark}@{self.version}"


class Description(Shape):
    """Where a version's examples come from. It is the version's note."""

    population: str
    sources: str
    method: str


class Version(VersionAct):
    origin: Literal["drawn", "imported", "topped up", "refreshed"]
    # The version that it grew from by top-ups, or its own number. A refresh starts a new edition.
    edition: int
    categories: dict[str, int]
    answers: int
    rubric: Rubric
    examples: str
    # The file of each example's id and category, which outlives a purge.
    index: str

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

    @classmethod
    def of(
        cls, category: str, traffic_share: float, version: Version, policy: Policy
    ) -> "Alignment":
        examples = version.categories.get(category, 0)
        share = examples / version.size
        is_large = not reaches(policy.gap_traffic_share, traffic_share)
        return cls(
            category=category,
            traffic_share=traffic_share,
            benchmark_share=share,
            examples=examples,
            blocking=is_large and not reaches(share, policy.gap_benchmark_share),
        )


class AlignmentCheck(VersionAct):
    records: int
    gaps: list[Alignment]


class Mean(Shape):
    mean: float
    # Half of its 95% interval. Null for a single item.
    margin: float | None


class Scoring(VersionAct):
    cycle: str
    scores: str
    # These three tell the version's whole cycle so far, earlier sheets included.
    annotators: list[str]
    items: int
    means: dict[str, Mean]


class BenchmarkRun(VersionAct):
    cycle: str
    run_id: str


class BenchmarkPurge(VersionAct):
    pass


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
    scores: str
    found: Drift
    # Whether it covers the sheet that was drawn for it, and so was no choice of anyone's.
    as_drawn: bool


class DriftCheck(FreshScoring):
    pass


class Qualification(FreshScoring):
    # The wording of the rubric that was tried.
    rubric: str
    passed: bool


class Reanchoring(BenchmarkAct):
    dimensions: list[str]


class BenchmarkReview(BenchmarkAct):
    pass


class Change(Act):
    of: Literal["model", "product"]


class JudgeResult(Shape):
    name: str
    overall: float
    # Null for a set without ordinary items.
    natural: float | None
    adversarial: float
    passed: bool
    # Why it did not pass.
    reasons: list[str]
    intervals: dict[str, Rate]
    failure_categories: dict[str, Rate]
    unreadable: int
    model: str
    identity: str
    simulated: bool


class SetMakeup(Shape):
    file: str
    hash: str
    items: int
    failure_categories: dict[str, int]

    @property
    def adversarial(self) -> int:
        return sum(self.failure_categories.values())


class Calibration(Act):
    run_id: str
    set: SetMakeup
    judge_prompt: str
    judges: list[JudgeResult]
    # For each judge that did not pass, the pairs that a later set must hold: their ids, by key.
    owed: dict[str, dict[str, str]]


class SuiteEntry(Shape):
    key: str
    id: str
    failure_category: str | None
    # The file of the example.
    text: str


class Enrolment(Act):
    source: str
    entries: list[SuiteEntry]


class Erasure(Act):
    key: str
    id: str


class Incident(Act):
    failure_category: str


class Withdrawal(Act):
    incident: int


KINDS: dict[str, type[Act]] = {
    kind.__name__: kind
    for kind in (
        *(Version, AlignmentCheck, Scoring, BenchmarkRun, BenchmarkPurge, BenchmarkReview, Change),
        *(DriftCheck, Qualification, Reanchoring, Calibration),
        *(Enrolment, Erasure, Incident, Withdrawal),
    )
}
