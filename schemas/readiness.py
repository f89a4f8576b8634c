"""Readiness: separate figures for how much traffic can be replayed, and what would raise them."""

from datetime import datetime

from switchgate.schemas.base import Json, Shape
from switchgate.schemas.notice import Notice
from switchgate.schemas.privacy import Kind


class LogCoverage(Shape):
    """Each is None when there is nothing to measure."""

    structural: float | None
    trace_identity: float | None
    tool_schema: float | None
    production_output: float | None


class Advice(Shape):
    reason: str
    # Every record with this reason. `excluded` counts a record under its first reason only.
    records: int
    example: str
    means: str
    fix: str


class Miss(Shape):
    """An expectation that a part did not meet."""

    expectation: str
    description: str
    unexpected: int
    checked: int


class MalformedLine(Shape):
    source: str
    cause: str


class ModelFound(Shape):
    """The served model, or else the requested one."""

    model: str | None
    requested_as: list[str]
    records: int
    replayable: int
    filter: str | None


class SystemPromptFound(Shape):
    id: str
    opening: str | None
    records: int
    replayable: int
    filter: str


class Scope(Shape):
    records: int
    replayable: int
    # Of all the records in the corpus.
    share: float | None
    coverage: LogCoverage


class Readiness(Shape):
    classifier_version: int
    # Lines are the sum of records, duplicates, malformed, not_model_calls and filtered.
    lines: int
    records: int
    replayable: int
    excluded: dict[str, int]
    # Among the replayable: those whose logged input tokens far exceed their text.
    probably_incomplete: int = 0
    duplicates: int
    malformed: int
    not_model_calls: int
    filtered: int
    coverage: LogCoverage
    first_timestamp: datetime | None
    last_timestamp: datetime | None
    formats: dict[str, int]
    advice: list[Advice]
    malformed_lines: list[MalformedLine]
    # The most common ones, and how many there are in all.
    models: list[ModelFound]
    distinct_models: int
    system_prompts: list[SystemPromptFound]
    distinct_system_prompts: int
    warnings: list[Notice]
    scope: Scope | None = None


class CheckedLogs(Readiness):
    # The records that `check --show` asked for, each as `check --records` gives it.
    shown: list[Json] = []
    # How many records hold each kind, in the request or in the logged answer.
    personal_data: dict[Kind, int] = {}
