"""The rows of a Run's Parquet files. Text stands only in those that live under text/."""

from functools import cache
from typing import Any, ClassVar, Literal, Self

import msgspec
import pyarrow as pa
from msgspec import inspect

# capped: cut by an output cap that we added, or by one that left another model no room to think.
# cut: by the request's own, or by the context.
Ending = Literal["complete", "cut", "capped", "failed"]
Vote = Literal["loss", "level", "win", "unsure"]
Outcome = Literal["loss", "level", "win", "unresolved"]
# What decided a pair's outcome.
Basis = Literal[
    "judges",
    "disputed",
    "identical",
    "differs",
    "fields_agree",
    "known_answer",
    "failed_call",
    "broke_schema",
    "failed_check",
    "output_cap",
    "no_control",
    "panel_check",
    "too_long",
]
# Losses that no judge is asked about, and that no win offsets.
FAILURES: tuple[Basis, ...] = ("failed_call", "broke_schema", "failed_check")


class Row(msgspec.Struct, frozen=True, kw_only=True):
    FILE: ClassVar[str]


class Draw(Row, frozen=True, kw_only=True):
    """A sampled record. A spare stands in for a draw of its stratum whose control call fails.

    In a sequential Run, the spares are those that lie beyond the sample of a typical full Run.
    """

    FILE = "sample.parquet"

    draw: int
    stratum: str
    category: str
    spare: bool
    record: str
    source: str
    line: int | None
    # A hash of the logged conversation or trace id. Without one, the two below find relatives.
    conversation: str | None
    messages_hash: str
    earlier_hashes: list[str]
    logged_input_tokens: int | None
    logged_output_tokens: int | None
    logged_output_bytes: int | None
    logged_latency_ms: float | None
    # Where its outcome can be written back, as the corpus has it.
    platform: str | None = None
    project_id: str | None = None
    trace_id: str | None = None
    span_id: str | None = None
    # When the logged call began, in ISO 8601.
    logged_at: str | None = None
    # In a sequential Run, its place in the order.
    place: int | None = None
    # The steps of a task have numbers in a row, and all have the task's category. The first one
    # stands for the task. A lone call is a task of one step.
    step: int = 0
    steps: int = 1

    @property
    def first(self) -> int:
        return self.draw - self.step


class Ordered(Row, frozen=True, kw_only=True):
    """A record in a sequential Run's order, which is kept as far as an extension could need it."""

    FILE = "order.parquet"

    record: str
    category: str


class DrawText(Row, frozen=True, kw_only=True):
    FILE = "text/prompts.parquet"

    draw: int
    prompt: str
    # The logged answer, kept only for observed control.
    output: str | None
    # The known answer. It is never part of a call.
    truth: str | None = None


class Replay(Row, frozen=True, kw_only=True):
    """One answer's figures. `candidate` is null for the control."""

    FILE = "replays.parquet"

    draw: int
    candidate: str | None
    ending: Ending
    fault: str | None
    answer_bytes: int
    input_tokens: int
    output_tokens: int
    # Whether the token counts are our estimate, for want of reported ones.
    estimated: bool
    # Priced at the logs' share of cache hits, billed retries included.
    usd: float | None
    # Whether the host said that it charged more than the Run's price. `usd` includes that.
    surcharged: bool = False
    # The attempts that came back empty.
    empty_attempts: int = 0
    # The fault of each attempt that failed.
    faults: list[str] = []
    # Of all its attempts, and the waits between them.
    latency_ms: float | None
    cap: int | None
    changes: list[str]
    # The model that the reply named.
    served: str | None = None


class AnswerText(Row, frozen=True, kw_only=True):
    FILE = "text/answers.parquet"

    draw: int
    candidate: str | None
    message: str | None
    # What the host said of a failed call.
    detail: str | None


class Judgment(Row, frozen=True, kw_only=True):
    """One judge's reply on one order of a pair. `candidate` is null in a panel check."""

    FILE = "judgments.parquet"

    call: str
    draw: int
    candidate: str | None
    judge: str
    control_first: bool
    # From -2, the candidate is materially worse, to 2; null when there is no readable verdict.
    score: int | None
    fault: str | None
    # The model that the reply named.
    served: str | None = None


class JudgmentText(Row, frozen=True, kw_only=True):
    FILE = "text/reasons.parquet"

    call: str
    # The judge's reason, or the whole of a reply that could not be read.
    reason: str


class PanelCheck(Row, frozen=True, kw_only=True):
    FILE = "checks.parquet"

    panel: list[str]
    pairs: int
    caught: int


class Pair(Row, frozen=True, kw_only=True):
    FILE = "pairs.parquet"

    draw: int
    candidate: str
    outcome: Outcome
    basis: Basis
    # In panel order. Vote rule 1 leaves judge 3 out when the first two agree.
    votes: list[Vote] = []
    # The sum of all the judges' scores: below zero leans to the control.
    lean: int = 0
    # Whether either answer imitates the judge prompt's markers or a verdict.
    imitation: bool = False
    # The tools that each side called, and those that both called but not alike.
    control_tools: list[str] = []
    candidate_tools: list[str] = []
    other_arguments: list[str] = []
    # Whether each side gave the known answer. Null without one, or where that cannot be told.
    control_right: bool | None = None
    candidate_right: bool | None = None


class UnreadPair(Pair, frozen=True, kw_only=True):
    """One that a sequential Run bought and no gate read. An extension may come to it."""

    FILE = "unread-pairs.parquet"


class PairFigures(msgspec.Struct, frozen=True, kw_only=True):
    """A pair, or a whole task, with the figures of both sides. It is derived, and has no file."""

    draw: int
    candidate: str
    category: str
    outcome: Outcome
    basis: Basis
    # A side's figures are None where it was not asked.
    control_output_tokens: int | None
    control_latency_ms: float | None
    control_usd: float | None
    candidate_answered: bool
    # Why its call failed, and whether its answer ran into an output cap that we added.
    candidate_fault: str | None
    candidate_capped: bool
    candidate_output_tokens: int | None
    candidate_latency_ms: float | None
    candidate_usd: float | None
    steps: int = 1
    # A task's outcome depends on the measure, and a critical category may have another.
    critical_outcome: Outcome | None = None

    @classmethod
    def of(cls, pair: Pair, draw: Draw, control: Replay | None, ours: Replay | None) -> Self:
        return cls(
            draw=pair.draw,
            candidate=pair.candidate,
            category=draw.category,
            outcome=pair.outcome,
            basis=pair.basis,
            control_output_tokens=control.output_tokens if control else None,
            control_latency_ms=control.latency_ms if control else None,
            control_usd=control.usd if control else None,
            candidate_answered=ours is not None and ours.ending != "failed",
            candidate_fault=ours.fault if ours else None,
            candidate_capped=ours is not None and ours.ending == "capped",
            candidate_output_tokens=ours.output_tokens if ours else None,
            candidate_latency_ms=ours.latency_ms if ours else None,
            candidate_usd=ours.usd if ours else None,
        )


class SuitePrompt(Row, frozen=True, kw_only=True):
    """An example of the regression suite. Its replays have the draws 3n, 3n + 1 and 3n + 2."""

    FILE = "text/suite-prompts.parquet"

    example: int
    prompt: str
    # The recorded answer, which zero retention never stores.
    answer: str | None


class SuiteAnswer(AnswerText, frozen=True, kw_only=True):
    FILE = "text/suite-answers.parquet"


class SuiteReason(JudgmentText, frozen=True, kw_only=True):
    FILE = "text/suite-reasons.parquet"


class SuiteJudgment(Judgment, frozen=True, kw_only=True):
    FILE = "suite-judgments.parquet"


class SuitePair(Pair, frozen=True, kw_only=True):
    FILE = "suite-pairs.parquet"


class GoldItem(Row, frozen=True, kw_only=True):
    """A pair of a calibration set. Judgments take answer a for the control's."""

    FILE = "set.parquet"

    draw: int
    id: str
    key: str
    better: Literal["a", "b", "tie"]
    failure_category: str | None


class GoldText(Row, frozen=True, kw_only=True):
    FILE = "text/set.parquet"

    draw: int
    prompt: str
    a: str
    b: str


@cache
def arrow_schema(row: type[msgspec.Struct]) -> pa.Schema:
    fields = msgspec.structs.fields(row)
    return pa.schema([(field.name, _arrow(inspect.type_info(field.type))) for field in fields])


def _arrow(kind: inspect.Type) -> Any:
    match kind:
        case inspect.UnionType(types=(first, *_)):
            return _arrow(first)
        case inspect.ListType(item_type=item):
            return pa.list_(_arrow(item))
        case inspect.IntType():
            return pa.int64()
        case inspect.FloatType():
            return pa.float64()
        case inspect.BoolType():
            return pa.bool_()
    return pa.string()
