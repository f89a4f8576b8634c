"""The regression suite's examples, and the incidents that it must cover."""

from typing import Literal

from switchgate.schemas.base import Shape
from switchgate.schemas.governance.act import Act


class SuiteEntry(Shape):
    key: str
    id: str
    failure_category: str | None
    text_file: str


class Enrolment(Act):
    source: str
    entries: list[SuiteEntry]


class Erasure(Act):
    key: str
    id: str


class Incident(Act):
    failure_category: str


class Withdrawal(Act):
    incident: int


class IncidentState(Shape):
    # Its place among the Monitor's incidents.
    number: int
    incident: Incident
    examples: int
    status: Literal["covered", "uncovered", "withdrawn"]


class SuiteState(Shape):
    entries: list[SuiteEntry]
    erased: list[Erasure]
    incidents: list[IncidentState]
