"""A pair's outcome as a platform gets it, and what came of writing a Run's outcomes back."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from switchgate.schemas.base import Json, Shape
from switchgate.schemas.notice import Notice
from switchgate.schemas.rows import Outcome

Obstacle = Literal["no_trace_identity", "unknown_to_platform", "write_back_off"]


@dataclass(frozen=True)
class Address:
    """Where a logged call stands on a platform. Without a span, the trace stands for it."""

    trace_id: str
    span_id: str | None
    project_id: str | None
    logged_at: datetime | None


@dataclass(frozen=True)
class PlatformScore:
    """It holds names, ids and outcomes, and never a prompt, an answer or a judge's words."""

    # A UUID that is the same whenever this pair is written.
    id: str
    address: Address
    name: str
    outcome: Outcome
    by_judges: bool
    comment: str
    metadata: Json

    @property
    def number(self) -> int | None:
        return {"loss": -1, "level": 0, "win": 1}.get(self.outcome)


class UserScore(NamedTuple):
    """A score that a platform holds, with its values as they came."""

    # The id of its span, or else of its trace.
    about: str
    value: object
    at: str


class Unwritable(Shape):
    source: str
    trace_id: str | None
    reason: Obstacle
    pairs: int


class WriteBack(Shape):
    run_id: str
    # Pairs are the sum of the next four.
    pairs: int
    written: int
    already_written: int
    not_writable: int
    # Those that a failure held up. Writing back again sends them.
    pending: int
    not_writable_records: list[Unwritable]
    failures: list[Notice]
