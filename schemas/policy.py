"""The tables of a Monitor file that governance reads."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from switchgate.schemas.base import Shape
from switchgate.schemas.category import category_id
from switchgate.schemas.fields import Names
from switchgate.schemas.sample import BLIND_SPOT_SAMPLE, BLIND_SPOT_TRAFFIC

Share = Annotated[float, Field(ge=0, le=1)]
Days = Annotated[int, Field(gt=0, le=3660)]
Count = Annotated[int, Field(gt=0)]

QUARTER_DAYS = 92


class Policy(Shape):
    # Alignment. A category over the first share of traffic and under the second is a gap.
    gap_traffic_share: Share = BLIND_SPOT_TRAFFIC
    gap_benchmark_share: Share = BLIND_SPOT_SAMPLE
    traffic_days: Days = 90
    alignment_days: Days = QUARTER_DAYS

    # Judges.
    failure_categories: Names = []
    adversarial_share: float = Field(0.10, ge=0, lt=1)
    judge_agreement: Share = 0.80
    adversarial_agreement: Share = 0.80
    max_leniency: Share = 0.15
    require_calibration: bool = False
    judge_choice: str = ""

    # Label drift.
    drift_examples: Count = 50
    drift_agreement: Share = 0.80
    dimension_agreement: Share = 0.70
    rubric_agreement: Share = 0.80
    drift_days: Days = QUARTER_DAYS

    # The regression suite.
    allowed_regressions: int = Field(0, ge=0)
    incident_examples: Count = 5
    suite_min: Count = 20
    suite_max: Count = 50

    # Staleness.
    review_days: Days = 365
    review_dimensions: Count = 2
    transition_cycles: Count = 2

    @field_validator("failure_categories")
    @classmethod
    def _as_ids(cls, names: list[str]) -> list[str]:
        return sorted({category_id(name) for name in names} - {""})

    @model_validator(mode="after")
    def _hard_cases_count_no_less(self) -> Self:
        if self.adversarial_agreement < self.judge_agreement:
            raise ValueError(
                "has an adversarial_agreement below its judge_agreement, which would excuse a "
                f"judge where it matters most. Raise it to {self.judge_agreement} or more"
            )
        return self


class Regression(Shape):
    file: str | None = None
    # "recorded" is for a control that can no longer be called.
    against: Literal["control", "recorded"] = "control"


class Governed(Shape):
    policy: Policy = Policy()
    regression: Regression = Regression()


def reaches(share: float, threshold: float) -> bool:
    """A share that is exactly at its threshold reaches it, however the floats were summed."""
    return round(share - threshold, 9) >= 0
