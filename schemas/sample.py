"""How a Run's prompts are spread over its traffic."""

from math import ceil

from pydantic import Field

from switchgate.schemas.base import Shape, is_unset
from switchgate.schemas.contract import Unit

MIN_SAMPLE = 30
# A longer task is left out, and counted. From the second number on, a trace looks like a task.
MAX_STEPS, MANY_STEPS = 500, 3
# A category above the first share of the traffic, yet below the second of the sample, is unseen.
BLIND_SPOT_TRAFFIC = 0.15
BLIND_SPOT_SAMPLE = 0.05
# Today's traffic is the newest day's, but at least this many records.
FEWEST_RECENT = 100
# The stratum that pools the small categories. The brackets keep it apart from a category's id.
POOLED = "(other)"
# Of a stratum's prompts, so many may be replaced because the control's call failed.
SPARE_SHARE, FEWEST_SPARES = 0.2, 5


class Stratum(Shape):
    id: str
    critical: bool
    # Of the replayable records in scope.
    share: float
    # The records that could be drawn.
    available: int
    # The effective size that a critical category must reach; 0 for the others.
    required: int
    size: int
    conversation_factor: float
    # The routes that leave it on the control.
    kept_by: list[str] = Field([], exclude_if=is_unset)

    @property
    def effective_size(self) -> float:
        return self.size / self.conversation_factor

    @property
    def is_short(self) -> bool:
        """Whether it lacks the evidence that a critical category needs."""
        return round(self.effective_size, 9) < self.required


class BenchmarkUse(Shape):
    """The benchmark that a Run takes as its sample, and the cycle that it scores."""

    name: str
    version: int
    cycle: str

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"


class SampleSizes(Shape):
    size: int
    strata: dict[str, int]
    benchmark: BenchmarkUse | None = Field(None, exclude_if=is_unset)
    # The most that a sequential Run may use. Once it is decided, `size` is what its gates read.
    cap: int | None = Field(None, exclude_if=is_unset)
    # The Run that it carries on.
    extends: str | None = Field(None, exclude_if=is_unset)
    # Where the sizes count tasks, the calls that those have between them.
    steps: int | None = Field(None, exclude_if=is_unset)

    @property
    def noun(self) -> str:
        return "prompt" if self.steps is None else "task"


class Extended(Shape):
    """An earlier Run that a sequential one carries on."""

    run_id: str
    sample_size: int
    # The prompts that it started, and the candidates that it gave a switch or a hold.
    prompts: int
    settled: list[str]


class Sample(Shape):
    """Drawn as far as the corpus allows. Whether that is far enough is for the gate to say."""

    requested: int
    seed: int
    strata: list[Stratum]
    # Drawn records that some model's host cannot take, counted by reason. Others took their place.
    set_aside: dict[str, int]
    # How many records of the corpus those stand for.
    set_aside_records: int = 0
    # Stands for the Monitor that it was drawn under, so that the gate approves no other.
    monitor_hash: str
    # Null for a fresh random sample, the only kind that can switch.
    benchmark: BenchmarkUse | None = None
    # That of all strata together.
    conversation_factor: float = 1.0
    # Its strata then have the sizes of a Run that uses its whole cap.
    is_sequential: bool = False
    # Oldest first.
    extends: list[Extended] = []
    # What the sizes count, and the mean steps of those that were drawn.
    unit: Unit = "call"
    mean_steps: float = 1.0

    @property
    def noun(self) -> str:
        return "prompt" if self.unit == "call" else "task"

    def steps_of(self, units: int) -> int:
        """The prompts in so many, which are what the monthly allowance counts."""
        return ceil(round(units * self.mean_steps, 6))

    @property
    def new_prompts(self) -> int:
        """The most that it may buy."""
        return self.requested - (self.extends[-1].prompts if self.extends else 0)

    @property
    def new_steps(self) -> int:
        return self.steps_of(self.new_prompts)

    @property
    def size(self) -> int:
        return sum(stratum.size for stratum in self.strata)

    def strata_of(self, route: str) -> list[Stratum]:
        """Those that it moves, with their shares of the moved traffic."""
        whole = 1 - sum(one.share for one in self.strata if route in one.kept_by) or 1
        moved = (one for one in self.strata if route not in one.kept_by)
        return [one.model_copy(update={"share": one.share / whole}) for one in moved]

    def sizes(self) -> SampleSizes:
        strata = {one.id: one.size for one in self.strata}
        return SampleSizes(
            size=self.size,
            strata=strata,
            benchmark=self.benchmark,
            cap=self.requested if self.is_sequential else None,
            extends=self.extends[-1].run_id if self.extends else None,
            steps=self.steps_of(self.size) if self.unit == "task" else None,
        )
