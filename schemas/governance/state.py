"""The state of a Monitor's governance at one moment. It holds no text, so a Run can freeze it."""

import re
from datetime import datetime
from typing import Literal

from switchgate.schemas.base import Shape
from switchgate.schemas.governance.benchmark import (
    Alignment,
    AlignmentCheck,
    BenchmarkReview,
    Change,
    DriftCheck,
    Jump,
    Qualification,
    Reanchoring,
    RunScore,
    Scoring,
    Transition,
    Trigger,
    Version,
)
from switchgate.schemas.governance.calibration import CalibrationWithdrawal, JudgeStanding
from switchgate.schemas.governance.regression import SuiteState
from switchgate.schemas.notice import Finding
from switchgate.schemas.policy import Policy

Part = Literal["alignment", "calibration", "drift", "regression", "staleness"]


class BenchmarkState(Shape):
    name: str
    # Oldest first.
    versions: list[Version]
    purged: list[int]
    # By version, how many of its examples had to be erased.
    erased: dict[int, int] = {}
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


class Governance(Shape):
    at: datetime
    policy: Policy
    benchmarks: list[BenchmarkState]
    judges: list[JudgeStanding]
    withdrawn_calibrations: list[CalibrationWithdrawal]
    failure_categories: list[str]
    suite: SuiteState
    changes: list[Change]
    findings: dict[Part, list[Finding]] = {}

    @property
    def has_calibrated(self) -> bool:
        """A withdrawn calibration counts here, so that a judge which it reseats is marked."""
        return bool(self.withdrawn_calibrations) or any(one.result for one in self.judges)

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
