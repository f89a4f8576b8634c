"""What a Run would do and cost, and whether the gates let it."""

from typing import Literal

from pydantic import Field

from switchgate.schemas.base import Shape, is_unset
from switchgate.schemas.monitor import ControlMode
from switchgate.schemas.notice import Notice, Refusal
from switchgate.schemas.privacy import Kind
from switchgate.schemas.route import NamedRoute
from switchgate.schemas.sample import SampleSizes
from switchgate.schemas.snapshot import Coverage


class Estimate(Shape):
    """Dollars for a Run. The cautious figure is the one that the ceiling must cover."""

    cautious_usd: float
    expected_usd: float
    # With no early exit and no retry.
    calls: int
    cautious_usd_by_model: dict[str, float]
    # What each prompt adds to the expected figure.
    usd_per_prompt: float = 0.0
    # For a sequential Run: the true loss that `expected_usd` assumes, and the cost of its cap.
    expected_at_loss: float | None = Field(None, exclude_if=is_unset)
    highest_usd: float | None = Field(None, exclude_if=lambda usd: usd is None)


class Recipient(Shape):
    """A host that will receive users' text."""

    url: str
    models: list[str]


class Chance(Shape):
    """How likely the loss gates are to give each verdict, at an assumed true loss."""

    loss: float
    switch: float
    hold: float
    # For a sequential Run: the prompts that it reads on average, and what it then costs.
    prompts: int | None = Field(None, exclude_if=is_unset)
    usd: float | None = Field(None, exclude_if=lambda usd: usd is None)


class Requirement(Shape):
    """What one term asks of a candidate, such as "at most 10%"."""

    key: str
    name: str
    asks: str


class Plan(Shape):
    status: Literal["ready", "refused"]
    refusals: list[Refusal]
    warnings: list[Notice]
    monitor: str
    control: str
    control_mode: ControlMode
    contract_hash: str
    terms: list[Requirement]
    sample: SampleSizes
    coverage: Coverage
    panels: dict[str, list[str]]
    same_vendor_reason: str | None = Field(None, exclude_if=is_unset)
    # By candidate, where the contract does not take its panel to notice every loss.
    judge_recall: dict[str, float] = {}
    estimate: Estimate
    ceiling_usd: float
    recipients: list[Recipient]
    # How many of the sample's prompts hold each kind.
    personal_data: dict[Kind, int] = {}
    chances: list[Chance] = []
    # They are inside the estimate, and outside the sample.
    suite_examples: int = 0
    routes: list[NamedRoute] = Field([], exclude_if=is_unset)
    # For a search: the most prompts of its confirmation, which are inside the estimate.
    confirm_size: int | None = Field(None, exclude_if=lambda size: size is None)
