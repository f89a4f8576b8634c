"""What checks tell a person: a notice, an audit's finding, and the budget gate's refusal."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from switchgate.schemas.base import Json, Shape, is_unset

Severity = Literal["blocking", "warning"]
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
    "cannot_extend",
    "no_tasks",
    "unknown_before_call",
]

ObservedCheck = Literal[
    "zero_retention",
    "classifier_version",
    "sample",
    "model_match",
    "system_prompt",
    "output_coverage",
]


class Notice(Shape):
    """Something to know beside a figure, a plan or a verdict. It decides nothing."""

    code: str
    message: str
    # Whether it must be read before all else, as the rest may be beside the point.
    leads: bool = Field(False, exclude_if=is_unset)


class Finding(Shape):
    """What an audit, or a user's gate, tells a person of."""

    # It becomes part of a Prefect event's name.
    code: str = Field(pattern=r"^[a-z][a-z0-9_]{0,63}$")
    # Blocking: no Run could start or be trusted, or the last verdict should not be acted on.
    severity: Severity
    message: str
    # What it is about, where one code can be found several times: a category, a model.
    subject: str = ""
    figures: Json = {}

    @property
    def id(self) -> str:
        """The same from night to night, while its figures move."""
        return f"{self.severity}:{self.code}:{self.subject}"


def warning(code: str, subject: str, message: str) -> Finding:
    return Finding(code=code, severity="warning", subject=subject, message=message)


class Refusal(Shape):
    """One reason to refuse a Run. The message gives the figures and the change that would pass."""

    code: RefusalCode
    check: ObservedCheck | None = None
    message: str
    figures: Json = {}
    # Where keys of the Monitor file can clear it, each as "table.key" with a value that would.
    remedy: Json = Field({}, exclude_if=is_unset)


def is_midway(refusals: Sequence[Refusal]) -> bool:
    """Whether these stop an approved Run or follow a search, so that money may be spent."""
    return any(one.code == "run_outdated" or "search_id" in one.figures for one in refusals)
