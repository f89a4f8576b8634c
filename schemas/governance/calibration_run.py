"""A calibration: its terms, frozen when the gate approves it, and its result."""

from typing import Literal

from switchgate.schemas.base import Json, Shape
from switchgate.schemas.governance.calibration import CalibrationWithdrawal, JudgeResult, SetMakeup
from switchgate.schemas.model import Model
from switchgate.schemas.notice import Notice, Refusal
from switchgate.schemas.plan import Estimate, Recipient
from switchgate.schemas.policy import Policy
from switchgate.schemas.result import RunStatus, Spend
from switchgate.schemas.snapshot import JudgePrompt
from switchgate.schemas.versioned import Versioned


class CalibrationTerms(Versioned):
    monitor: str
    by: str
    set: SetMakeup
    judges: list[Model]
    judge_prompt: JudgePrompt
    policy: Policy
    concurrency: int
    zero_retention: bool
    # Whether the judges get placeholders for personal data, as they will in a Run.
    masks: bool = False

    def asks_as(self, other: "CalibrationTerms") -> bool:
        """Whether the two would make the same calls, and read them alike."""
        incidental: Json = {"by": True, "concurrency": True, "set": {"file"}}
        return self.model_dump(exclude=incidental) == other.model_dump(exclude=incidental)


class CalibrationPlan(Shape):
    status: Literal["ready", "refused"]
    refusals: list[Refusal]
    warnings: list[Notice]
    set: SetMakeup
    estimate: Estimate
    ceiling_usd: float
    recipients: list[Recipient]


class CalibrationResult(Shape):
    run_id: str
    monitor: str
    status: RunStatus
    pause_reason: str | None
    by: str
    simulated: bool
    set: SetMakeup
    spend: Spend
    # Both are empty until it is completed. `missed` has the ids that each judge got wrong.
    judges: list[JudgeResult]
    missed: dict[str, list[str]]
    # The calibrations whose failures keep any of these judges from a seat today.
    barred_by: list[str]
    withdrawal: CalibrationWithdrawal | None
