"""A Run's decision on each candidate. Once stored, it never changes."""

from typing import Literal

from pydantic import ConfigDict, Field

from switchgate.schemas.answers import Fields, KnownAnswers
from switchgate.schemas.base import Shape, is_unset
from switchgate.schemas.contract import Measure
from switchgate.schemas.notice import Notice
from switchgate.schemas.route import NamedRoute, Rung
from switchgate.schemas.versioned import Versioned

Verdict = Literal["switch", "hold", "inconclusive"]
Status = Literal["pass", "fail", "uncertain"]
Strength = Literal["weak", "moderate", "strong"]
# A panel is shown so many pairs with a plainly broken answer, and must call so many of them lost.
CHECK_PAIRS = 10
CHECK_MUST_CATCH = 9


class PairCounts(Shape):
    loss: int = 0
    level: int = 0
    win: int = 0
    unresolved: int = 0

    @property
    def total(self) -> int:
        return self.loss + self.level + self.win + self.unresolved


class Bounds(Shape):
    """Those of a sequential gate, once it had read so many pairs."""

    pairs: int
    lower: float
    upper: float


class Gate(Shape):
    """One term of the contract against the evidence. What cannot be measured is null."""

    estimate: float | None
    lower: float | None
    upper: float | None
    limit: float
    status: Status
    # Set where the term's name varies, or an extension added it and may be missing later.
    name: str | None = Field(None, exclude_if=is_unset)
    # For a gate on losses, how many of its unresolved pairs are disputed.
    disputed: int = Field(0, exclude_if=is_unset)
    # In a sequential Run: the pairs that it read, as it counted them, and its bounds on the way.
    pairs: PairCounts | None = Field(None, exclude_if=is_unset)
    looks: list[Bounds] = Field([], exclude_if=is_unset)


class Gates(Shape):
    """Each term's gate, under the term's key. A term that is not declared here adds its own."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Gate]

    overall: Gate
    critical: dict[str, Gate] = {}
    # Null where the contract sets min_savings = "none".
    savings: Gate | None = None
    # Under the net measure: failed and schema-breaking answers, which wins never offset.
    failures: Gate | None = None
    critical_failures: dict[str, Gate] = Field({}, exclude_if=is_unset)

    # Once there is a regression suite. Its figures are counts of examples.
    regressions: Gate | None = None

    def of(self, key: str) -> dict[str, Gate]:
        """A term's gates by subject. A lone gate's subject is the empty string."""
        found = dict(self).get(key) or {}
        return {"": found} if isinstance(found, Gate) else found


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
    """USD for an average call, and for the calls of a month that the verdict speaks for."""

    control_usd: float
    candidate_usd: float
    monthly_savings_usd: float
    estimated: bool
    # Null where that is the contract's whole monthly volume.
    monthly_calls: int | None = Field(None, exclude_if=is_unset)


class EarlierRun(Shape):
    run_id: str
    verdict: Verdict
    # For a sequential Run, its cap.
    sample_size: int
    # Its panel failed its check, so it says nothing of the candidate and makes no repeat.
    failed_check: bool = Field(False, exclude_if=is_unset)
    # Each term that it had otherwise, in words. Only a Run with none can make a repeat.
    differences: list[str] = Field([], exclude_if=is_unset)
    # Whether this Run carries that one on.
    extended: bool = Field(False, exclude_if=is_unset)
    # Whether it confirmed the routes of the same search, which makes this Run a repeat.
    same_search: bool = Field(False, exclude_if=is_unset)


class Preference(Shape):
    """The share of traffic on which the judges leaned each way, however slightly."""

    control: float
    candidate: float
    neither: float


class FollowUp(Shape):
    """The sequential Run, fresh or carried on, that would probably settle the question."""

    command: str
    # Its cap.
    sample_size: int
    critical_sample: dict[str, int]
    # Of a switch or a hold, if the rates that were seen are the true ones.
    chance: float
    expected_usd: float
    # Were it to use all of its cap: its likely price, and what its ceiling must cover.
    highest_usd: float | None = None
    cautious_usd: float
    # The keys to set under [contract] first.
    contract: dict[str, str] = Field({}, exclude_if=is_unset)


class PilotAdvice(Shape):
    """How often the control loses to itself, and terms that an equal candidate would pass."""

    noise_floor: float
    measure: Measure
    critical_measure: Measure = "gross"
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


class ToolUse(Shape):
    """The sampled steps in which one tool was called, by which side called it."""

    tool: str
    alike: int = 0
    other_arguments: int = 0
    control_alone: int = 0
    candidate_alone: int = 0
    # Of all those, the steps that the candidate lost.
    lost: int = 0

    @property
    def steps(self) -> int:
        return self.alike + self.other_arguments + self.control_alone + self.candidate_alone


class CandidateDecision(Shape):
    name: str
    # For a route, the ids of all its models.
    model: str
    route: NamedRoute | None = Field(None, exclude_if=is_unset)
    verdict: Verdict
    reasons: list[str]
    next_step: str
    panel: list[str]
    question: str
    repeat: bool
    earlier_runs: list[EarlierRun]
    pairs: PairCounts
    pairs_by_stratum: dict[str, PairCounts]
    # Where those count tasks, the outcomes of their steps.
    steps: PairCounts | None = Field(None, exclude_if=is_unset)
    tools: list[ToolUse] = Field([], exclude_if=is_unset)
    # Of the unresolved pairs, those on which the judges disagreed.
    disputed: int = 0
    gross_loss: float
    # The share of the true losses that the judges were taken to notice, and for a switch the least
    # at which it would still stand. Both are null where no judge sat.
    judge_recall: float | None = None
    break_even_recall: float | None = None
    gates: Gates
    evidence: Evidence
    cost: Cost | None
    notices: list[Notice]
    # Null where no pair was judged.
    preference: Preference | None = None
    follow_up: FollowUp | None = None
    regressions: Regressions | None = None
    fields: Fields | None = Field(None, exclude_if=is_unset)
    known_answers: KnownAnswers | None = Field(None, exclude_if=is_unset)
    # Set in a pilot, whose verdict is always inconclusive.
    pilot: PilotAdvice | None = None

    @property
    def title(self) -> str:
        return self.route.title if self.route else self.name


class Stop(Shape):
    """Where a sequential Run ended."""

    # By stratum, the prompts that some gate read.
    read: dict[str, int]
    # With those that were under way at the end.
    started: int
    # The inconclusive candidates that only the cap stopped.
    undecided: list[str]


class RungOutcome(Rung):
    """Its verdict and its gates are null where the confirmation did not come to it."""

    verdict: Verdict | None = None
    loss: Gate | None = None
    savings: Gate | None = None


class Climb(Shape):
    """How far a confirmation got on its ladder."""

    search_id: str
    rungs: list[RungOutcome]
    # What would take it to the next rung, with its price.
    next_step: str


class Decision(Versioned):
    candidates: list[CandidateDecision]
    ladder: Climb | None = Field(None, exclude_if=is_unset)
    stop: Stop | None = Field(None, exclude_if=is_unset)
