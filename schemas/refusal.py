"""Why the budget gate refuses a Run."""

from collections.abc import Sequence
from typing import Literal

from switchgate.schemas.base import Json, Shape

RefusalCode = Literal[
    "sample_too_small",
    "corpus_too_small",
    "critical_evidence",
    "category_not_active",
    "plan_allowance",
    "generation_ceiling",
    "unknown_price",
    "unknown_vendor",
    "missing_key",
    "panel_unseatable",
    "judge_pool_changed",
    "variable_mismatch",
    "reingest_required",
    "observed_control",
    "blind_spot",
    "calibration_required",
    "calibration_set",
    "incident_uncovered",
    "regression_suite",
    "run_outdated",
    "extension",
]

ObservedCheck = Literal[
    "zero_retention",
    "classifier_version",
    "sample",
    "model_match",
    "system_prompt",
    "output_coverage",
]


class Refusal(Shape):
    """One reason. The message gives the figures and the change that would pass."""

    code: RefusalCode
    check: ObservedCheck | None = None
    message: str
    figures: Json = {}


def is_midway(refusals: Sequence[Refusal]) -> bool:
    """Whether these stop a Run that was approved, and so may have spent money."""
    return any(refusal.code == "run_outdated" for refusal in refusals)
