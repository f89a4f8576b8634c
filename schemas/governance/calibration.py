"""What a calibration found of each judge, and where that leaves the judge."""

from datetime import datetime
from typing import Literal

from switchgate.schemas.base import Shape
from switchgate.schemas.governance.act import Act
from switchgate.schemas.governance.rate import Rate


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
