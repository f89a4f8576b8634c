"""A Run's decision on each candidate. Once stored, it never changes."""

from typing import Literal

from pydantic import ConfigDict, Field

from switchgate.schemas.base import Shape
from switchgate.schemas.notice import Notice
from switchgate.schemas.versioned import Versioned

Verdict = Literal["switch", "hold", "inconclusive"]
Strength = Literal["weak", "moderate", "strong"]
# A panel is shown so many pairs with a plainly broken answer, and must call so many of them lost.
CHECK_PAIRS = 10
CHECK_MUST_CATCH = 9


class Gate(Shape):
    """One term of the contract against the evidence. What cannot be measured is null."""

    estimate: float | None
    lower: float | None
    upper: float | None
    limit: float
    status: Literal["pass", "fail", "uncertain"]
    # Set by a term that an extension may have added, so that the decision can be read without it.
    name: str | None = Field(None, exclude_if=lambda name: name is None)


class Gates(Shape):
    """Each term's gate, under the term's key. A term that is not declared here adds its own."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Gate]

    overall: Gate
    critical: dict[str, Gate]
    # Null where the contract sets min_savings = "none".
    savings: Gate | None = None
    # Under the net measure: failed and schema-breaking answers, which wins never offset.
    failures: Gate | None = None

    # Once there is a regression suite. Its figures are counts of examples.
    regressions: Gate | None = None

    def of(self, key: str) -> dict[str, Gate]:
        """A term's gates by subject. A lone gate's subject is the empty string."""
        found = dict(self).get(key) or {}
        return {"": found} if isinstance(found, Gate) else found


class PairCounts(Shape):
    loss: int = 0
    level: int = 0
    win: int = 0
    unresolved: int = 0

    @property
    def total(self) -> int:
        return self.loss + self.level + self.win + self.unresolved


class Evidence(Shape):
    """Describes a decision and never makes one. `strength` is the lowest of the three."""

    strength: Strength
    sufficiency: Strength
    cleanliness: Strength
    agreement: Strength
    effective_size: float
    calls_succeeded: float
    determinate_pairs: float
    # Null where no pair needed judges, or no panel sat.
    first_judges_alike: float | None
    panel_check_caught: int | None

    @property
    def failed_check(self) -> bool:
        return self.panel_check_caught is not None and self.panel_check_caught < CHECK_MUST_CATCH


class Cost(Shape):
    """USD for an average call, and for the contract's monthly volume."""

    control_usd: float
    candidate_usd: float
    monthly_savings_usd: float
    estimated: bool


class EarlierRun(Shape):
    run_id: str
    verdict: Verdict
    sample_size: int
    # Its panel failed its check, so it says nothing of the candidate and makes no repeat.
    failed_check: bool = Field(False, exclude_if=lambda failed: not failed)


class Preference(Shape):
    """The share of traffic on which the judges leaned each way, however slightly."""

    control: float
    candidate: float
    neither: float


class FollowUp(Shape):
    """The fresh Run that would probably settle an inconclusive one."""

    command: str
    sample_size: int
    critical_sample: dict[str, int]
    # Of a switch or a hold, if the rates that were seen are the true ones.
    chance: float
    expected_usd: float
    cautious_usd: float


class PilotAdvice(Shape):
    """How often the control loses to itself, and terms that an equal candidate would pass."""

    noise_floor: float
    measure: Literal["gross", "net"]
    allowed_loss: float
    allowed_critical_loss: float
    # That an equal candidate passes the loss gates: under the contract, and under this advice.
    chance_as_written: float
    chance_as_advised: float


class Regressions(Shape):
    """The suite's examples that were lost in every replay, and those that may have been, by id."""

    examples: int
    regressed: list[str]
    unresolved: list[str]


class CandidateDecision(Shape):
    name: str
    model: str
    verdict: Verdict
    reasons: list[str]
    next_step: str
    panel: list[str]
    question: str
    repeat: bool
    earlier_runs: list[EarlierRun]
    pairs: PairCounts
    pairs_by_stratum: dict[str, PairCounts]
    gross_loss: float
    gates: Gates
    evidence: Evidence
    cost: Cost | None
    notices: list[Notice]
    # Null where no pair was judged.
    preference: Preference | None = None
    follow_up: FollowUp | None = None
    regressions: Regressions | None = None
    # Set in a pilot, whose verdict is always inconclusive.
    pilot: PilotAdvice | None = None


class Decision(Versioned):
    candidates: list[CandidateDecision]
