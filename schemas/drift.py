"""What `drift` reports."""

from switchgate.schemas.acts import Drift
from switchgate.schemas.base import Shape


class Disagreement(Shape):
    item: str
    dimension: str
    fresh: float
    primary: dict[str, float]


class DriftResult(Drift):
    disagreements: list[Disagreement]
    # The version that it was recorded on, if it was.
    benchmark: str | None = None
    # Set where the rubric was on trial.
    qualified: bool | None = None
