"""A survey: each use of a model in some logs, with what it costs and what would cost less."""

from datetime import date, datetime
from typing import Literal

from switchgate.schemas.base import Shape
from switchgate.schemas.notice import Notice

# "fixed" is one text, and "template" the versions of one. "varied" is all that follows no pattern.
PromptKind = Literal["none", "fixed", "template", "varied"]


class UsePrompt(Shape):
    kind: PromptKind
    # The text, with {…} wherever its versions differ. Null for "none" and "varied".
    pattern: str | None
    # How many different texts the calls had.
    versions: int


class Alternative(Shape):
    """A cheaper model, priced on a use's own tokens. Nothing is known of its answers."""

    # As a Monitor names it: "host:model".
    name: str
    model: str
    usd: float
    monthly_usd: float | None
    # As a share of the use's cost.
    savings: float
    context_tokens: int
    # The day on which its price is announced to rise.
    dearer_from: date | None


class Week(Shape):
    # Its Monday, in UTC.
    start: date
    calls: int
    usd: float | None


class Use(Shape):
    """One model with one system prompt."""

    # Its place in the survey, from 1, by which `init --use` takes it.
    number: int
    # The served model, or else the requested one. Null where the log names neither.
    model: str | None
    requested_as: list[str]
    system_prompt: UsePrompt
    calls: int
    replayable: int
    replayable_share: float
    # Input includes the cached tokens. Both include the estimates.
    input_tokens: int
    output_tokens: int
    cached_share: float
    # The calls whose log lacks a token count, which was estimated from their text.
    estimated_calls: int
    # The input and output of the longest call.
    most_tokens: int
    uses_tools: bool
    # Whether many of its calls are later steps of a task.
    is_agent: bool
    # At today's list price of the host `priced_at`. Null where no price is known.
    usd: float | None
    priced_at: str | None
    # Null where the logs' times cannot tell.
    monthly_calls: int | None
    monthly_usd: float | None
    median_latency_ms: float | None
    p95_latency_ms: float | None
    # As its maker has announced, and the model that answers its id from then on, if any does.
    shutdown: date | None
    rerouted_to: str | None
    shortlist: list[Alternative]
    weeks: list[Week]
    # The keys of a Monitor's [traffic] that keep this use, and the calls of others that they keep.
    filter: dict[str, str]
    filter_also_keeps: int


class Survey(Shape):
    calls: int
    # Of the uses whose price is known. Null where none is.
    usd: float | None
    # Null too where much of that is spent by calls without a time.
    monthly_usd: float | None
    first_timestamp: datetime | None
    last_timestamp: datetime | None
    # The day of the prices.
    priced_on: date
    # Dearest first. Those without a price come last, by their tokens.
    uses: list[Use]
    warnings: list[Notice]
