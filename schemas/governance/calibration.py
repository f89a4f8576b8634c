"""What a calibration found of each judge, and where that leaves the judge."""

from datetime import datetime
from typing import Literal

from switchgate.schemas.base import Shape
from switchgate.schemas.governance.act import Act
from switchgate.schemas.review import Rate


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


class Marking(Shape):
    """What later calibrations need to know of one judge's part in this one."""

    # The model's id and its aliases, as they were then.
    ids: list[str]
    # If it did not pass, the pairs that a later set must hold: their ids, by key.
    owed: dict[str, str]
    # The calibrations that it had failed, and so had to make good.
    against: list[str]
    # Whether it reached both thresholds, and failed only on account of those.
    held_back: bool


class Calibration(Act):
    """It outlives the calibration's files, so it holds all that clearing a failure takes."""

    run_id: str
    set: SetMakeup
    judge_prompt: str
    judges: list[JudgeResult]
    # By the judge's name.
    markings: dict[str, Marking]
    # Each pair's failure category, by its key. Empty if every judge passed.
    pairs: dict[str, str | None]


class CalibrationWithdrawal(Act):
    run_id: str
    # The judges whose results it takes back.
    passed: list[str]
    failed: list[str]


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
    # How many calibrations of its model did not pass, withdrawn ones aside.
    failures: int = 0
    # The calibrations whose failures keep it from a seat.
    barred_by: list[str] = []
