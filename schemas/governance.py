"""The state of a Monitor's governance at one moment. It holds no text, so a Run can freeze it."""

import re
from datetime import datetime
from typing import Literal

from switchgate.schemas.acts import (
    Alignment,
    AlignmentCheck,
    BenchmarkReview,
    Change,
    DriftCheck,
    Erasure,
    Incident,
    JudgeResult,
    Qualification,
    Reanchoring,
    Scoring,
    SetMakeup,
    SuiteEntry,
    Version,
)
from switchgate.schemas.base import Shape
from switchgate.schemas.finding import Finding
from switchgate.schemas.policy import Policy

Part = Literal["alignment", "calibration", "drift", "regression", "staleness"]
# Among drifted dimensions, this stands for agreement over all of them. No dimension has brackets.
OVERALL = "(overall)"


class RunScore(Shape):
    """What a Run on a benchmark found of one candidate."""

    run_id: str
    cycle: str
    version: int
    candidate: str
    loss: float
    held: bool
    simulated: bool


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


class Trigger(Shape):
    kind: Literal["age", "drift", "alignment", "model", "product"]
    reason: str


class BenchmarkState(Shape):
    name: str
    # Oldest first.
    versions: list[Version]
    purged: list[int]
    # Of the newest version, against today's traffic. Empty where there is no traffic.
    alignment: list[Alignment]
    last_alignment: AlignmentCheck | None
    alignment_due: datetime
    # The latest of each version in each cycle.
    scores: list[Scoring]
    runs: list[RunScore]
    jumps: list[Jump]
    transition: Transition | None
    drift_checks: list[DriftCheck]
    # Null until there are scores to drift from.
    drift_due: datetime | None
    # The dimensions that drifted and have not been re-anchored since.
    suspended: list[str]
    reanchorings: list[Reanchoring]
    qualification: Qualification | None
    last_review: BenchmarkReview | Version
    review_due: datetime
    triggers: list[Trigger]

    @property
    def current(self) -> Version:
        return self.versions[-1]

    @property
    def gaps(self) -> list[Alignment]:
        return [one for one in self.alignment if one.blocking]


class JudgeStanding(Shape):
    name: str
    status: Literal["passed", "failed", "lapsed", "uncalibrated"]
    reasons: list[str] = []
    # Of the calibration that it stands on.
    result: JudgeResult | None = None
    set: SetMakeup | None = None
    run_id: str | None = None
    by: str | None = None
    at: datetime | None = None
    # How many calibrations of its model did not pass, ever.
    failures: int = 0


class IncidentState(Shape):
    # Its place among the Monitor's incidents.
    number: int
    incident: Incident
    examples: int
    status: Literal["covered", "uncovered", "withdrawn"]


class SuiteState(Shape):
    entries: list[SuiteEntry]
    erased: list[Erasure]
    incidents: list[IncidentState]


class Governance(Shape):
    at: datetime
    policy: Policy
    benchmarks: list[BenchmarkState]
    judges: list[JudgeStanding]
    failure_categories: list[str]
    suite: SuiteState
    changes: list[Change]
    findings: dict[Part, list[Finding]] = {}

    def judges_with(self, *statuses: str) -> list[JudgeStanding]:
        return [judge for judge in self.judges if judge.status in statuses]

    def is_outgoing(self, benchmark: str, version: int) -> bool:
        """Whether this version is of the old edition, in a transition that is still open."""
        return any(
            one.versions[version - 1].edition == one.versions[one.transition.old - 1].edition
            for one in self.benchmarks
            if one.name == benchmark and one.transition and one.transition.is_open
        )

    def findings_on(self, benchmark: str) -> list[Finding]:
        parts: tuple[Part, ...] = ("alignment", "drift", "staleness")
        found = (finding for part in parts for finding in self.findings[part])
        return [one for one in found if re.split("[:@]", one.subject)[0] == benchmark]
