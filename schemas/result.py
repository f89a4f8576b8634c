"""A Run as `run`, `show` and `runs` report it."""

from datetime import datetime
from typing import Literal

from switchgate.schemas.base import Shape
from switchgate.schemas.decision import CandidateDecision
from switchgate.schemas.monitor import ControlMode
from switchgate.schemas.sample import SampleSizes
from switchgate.schemas.snapshot import Coverage, Notice

RunStatus = Literal["running", "paused", "completed"]


class Ceiling(Shape):
    usd: float
    set_by: str
    set_at: datetime


class Spend(Shape):
    """Reported usage, plus the reservations kept for calls that may have been billed."""

    usd: float
    calls: int
    kept_usd: float
    # Oldest first; the last is in force.
    ceilings: list[Ceiling]


class Reviews(Shape):
    count: int = 0
    agreement: float | None = None


class RunResult(Shape):
    run_id: str
    monitor: str
    status: RunStatus
    pause_reason: str | None
    created_at: datetime
    simulated: bool
    zero_retention: bool
    control: str
    control_mode: ControlMode
    contract_hash: str
    decision_hash: str | None
    seed: int
    sample: SampleSizes
    coverage: Coverage
    spend: Spend
    # Empty until the Run is completed.
    candidates: list[CandidateDecision]
    warnings: list[Notice]
    # Which of the Run's text is still stored.
    text: Literal["all", "prompts", "none"]
    reviews: Reviews = Reviews()
    report: str | None
