"""What a Run would do and cost, and whether the gates let it."""

from typing import Literal

from switchgate.schemas.base import Shape
from switchgate.schemas.monitor import ControlMode
from switchgate.schemas.notice import Notice, Refusal
from switchgate.schemas.sample import SampleSizes
from switchgate.schemas.snapshot import Coverage


class Estimate(Shape):
    """Dollars for a Run. The cautious figure is the one that the ceiling must cover."""

    cautious_usd: float
    expected_usd: float
    # With no early exit and no retry.
    calls: int
    cautious_usd_by_model: dict[str, float]


class Recipient(Shape):
    """A host that will receive users' text."""

    url: str
    models: list[str]


class Chance(Shape):
    """How likely the loss gates are to give each verdict, at an assumed true loss."""

    loss: float
    switch: float
    hold: float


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
    estimate: Estimate
    ceiling_usd: float
    recipients: list[Recipient]
    chances: list[Chance] = []
    # They are inside the estimate, and outside the sample.
    suite_examples: int = 0
