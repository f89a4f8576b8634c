"""A Run as `run`, `show` and `runs` report it."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from switchgate.schemas.base import Shape, is_unset
from switchgate.schemas.decision import CandidateDecision, Climb
from switchgate.schemas.governance.state import Governance
from switchgate.schemas.monitor import ControlMode
from switchgate.schemas.notice import Notice
from switchgate.schemas.review import NoReviews, Reviews
from switchgate.schemas.sample import SampleSizes
from switchgate.schemas.signoff import Signoff
from switchgate.schemas.snapshot import Coverage

RunStatus = Literal["running", "paused", "completed"]


class Ceiling(Shape):
    usd: float
    set_by: str
    set_at: datetime


class Spend(Shape):
    """Reported usage, plus the reservations kept for calls that may have been billed."""

    usd: float
    calls: int
    kept_usd: float
    # Oldest first; the last is in force.
    ceilings: list[Ceiling]


class Latency(Shape):
    median_ms: float
    p95_ms: float


def standing(candidate: CandidateDecision) -> tuple[int, bool, float, float]:
    """Sorts the best first: by verdict, then a first asking, then savings, then loss."""
    verdict = ("switch", "inconclusive", "hold").index(candidate.verdict)
    savings = candidate.cost.monthly_savings_usd if candidate.cost else 0
    return verdict, candidate.repeat, -savings, candidate.gates.overall.upper or 0


class RunResult(Shape):
    run_id: str
    monitor: str
    status: RunStatus
    pause_reason: str | None
    created_at: datetime
    simulated: bool
    pilot: bool
    # The Run whose switch this one checks, on the answers that production logged.
    verifies: str | None = Field(None, exclude_if=is_unset)
    zero_retention: bool
    control: str
    control_mode: ControlMode
    same_vendor_reason: str | None = Field(None, exclude_if=is_unset)
    contract_hash: str
    decision_hash: str | None
    seed: int
    sample: SampleSizes
    coverage: Coverage
    spend: Spend
    # Empty until the Run is completed.
    candidates: list[CandidateDecision]
    # The best candidate that may switch.
    best: str | None
    # Set where the Run confirms the routes of a search.
    ladder: Climb | None = Field(None, exclude_if=is_unset)
    # Of the answers that arrived. A side with no timed answer has none.
    control_latency: Latency | None
    latency: dict[str, Latency]
    # By a model's name, how many of its replies gave each id. Those that gave none are left out.
    served: dict[str, dict[str, int]] = {}
    warnings: list[Notice]
    # Which of the Run's text is still stored.
    text: Literal["all", "prompts", "none"]
    reviews: Reviews | NoReviews
    report: str | None
    # Approvals, withdrawals and acknowledged findings, oldest first.
    approvals: list[Signoff] = []
    # The last audit's blocking findings against its switch, unless acknowledged since.
    production_findings: list[Notice] = Field([], exclude_if=is_unset)
    # As it stood when the Run was approved. Absent for a team that uses none of it.
    governance: Governance | None = Field(None, exclude_if=lambda state: state is None)

    @property
    def review_findings(self) -> list[Notice]:
        return self.reviews.findings if isinstance(self.reviews, Reviews) else []

    @property
    def ranked(self) -> list[CandidateDecision]:
        return sorted(self.candidates, key=standing)

    @property
    def leader(self) -> CandidateDecision:
        """The candidate that a completed Run's report opens with."""
        return self.ranked[0]
