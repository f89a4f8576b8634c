"""The contract: the terms of a decision, fixed before any money is spent."""

from typing import Annotated, Literal, cast

from pydantic import ConfigDict, Field, ValidationInfo, field_serializer, field_validator

from switchgate.schemas.base import Shape, is_unset
from switchgate.schemas.category import category_id
from switchgate.schemas.field_rules import FieldRule, read_rules
from switchgate.schemas.fields import ONE_OR_MANY, Names

Variable = Literal["model", "system_prompt", "parameters"]
Margin = Annotated[float, Field(gt=0, lt=1)]
Measure = Literal["gross", "net"]
Unit = Literal["call", "task"]
DesignName = Literal["fixed", "sequential"]
# Judges that notice less than this could pass nothing on any sample that can be paid for.
LEAST_RECALL = 0.05


class Contract(Shape):
    """A key that is not declared here is the limit of a term, which checks it on loading."""

    model_config = ConfigDict(extra="allow")

    ALWAYS_HASHED = {
        *("variable", "measure", "allowed_loss", "allowed_critical_loss", "alpha", "min_savings"),
        *("monthly_volume", "critical", "compare", "judge_against"),
    }

    variable: Annotated[list[Variable], ONE_OR_MANY] = Field(["model"], min_length=1)
    measure: Measure = "gross"
    critical_measure: Measure = "gross"
    design: DesignName = "fixed"
    unit: Unit = "call"
    judge_recall: float | Literal["calibrated"] = 1.0
    max_p95_latency_ms: float | None = Field(None, gt=0)
    allowed_loss: Margin = 0.10
    allowed_critical_loss: Margin = 0.15
    alpha: float = Field(0.05, gt=0, le=0.2)
    min_savings: float | None = Field(lt=1)
    monthly_volume: int = Field(gt=0)
    critical: Names = []
    compare: Literal["judges", "exact", "json"] = "judges"
    fields: dict[str, FieldRule] = Field({}, exclude_if=is_unset)
    rubric_file: str | None = None
    judge_against: Literal["control", "candidate"] = "control"

    @property
    def needs_judges(self) -> bool:
        return self.compare == "judges" or "judge" in self.fields.values()

    @field_validator("fields", mode="before")
    @classmethod
    def _as_rules(cls, table: object, info: ValidationInfo) -> dict[str, FieldRule]:
        if table and info.data.get("compare") == "exact":
            raise ValueError('has no use with compare = "exact". Set compare = "json"')
        return read_rules(table)

    @field_validator("variable")
    @classmethod
    def _in_one_order(cls, variables: list[Variable]) -> list[Variable]:
        return sorted(set(variables))

    @field_validator("critical")
    @classmethod
    def _as_ids(cls, names: list[str]) -> list[str]:
        return sorted({category_id(name) for name in names})

    @field_validator("judge_recall", mode="before")
    @classmethod
    def _a_share_or_calibrated(cls, value: object) -> object:
        if str(value).lower() == "calibrated":
            return "calibrated"
        if type(value) not in (int, float) or not LEAST_RECALL <= cast(float, value) <= 1:
            raise ValueError(
                f'must lie between {LEAST_RECALL} and 1, or be "calibrated". Write 0.8 for 80%'
            )
        return value

    @field_validator("min_savings", mode="before")
    @classmethod
    def _none_drops_the_gate(cls, value: object) -> object:
        return None if isinstance(value, str) and value.lower() == "none" else value

    @field_serializer("min_savings")
    def _as_written(self, value: float | None) -> float | str:
        return "none" if value is None else value
