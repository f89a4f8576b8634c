"""What a decision says of structured answers: their fields, and how often they were right."""

from pydantic import Field

from switchgate.schemas.base import Shape, is_unset
from switchgate.schemas.field_rules import FieldRule

# Stands for the labels that are too rare to be shown, or too many.
OTHER = "(other)"


class FieldCounts(Shape):
    """Pairs, by what became of one field in them."""

    name: str
    rule: FieldRule
    # Those in which some answer has it.
    pairs: int
    differs: int
    # Against the known answer. Null without one.
    control_wrong: int | None = None
    candidate_wrong: int | None = None
    # In a pilot, the rule under which the control would differ from itself less.
    suggested: FieldRule | None = Field(None, exclude_if=is_unset)


class Fields(Shape):
    # The worst first.
    listed: list[FieldCounts]
    left_out: int


class Accuracy(Shape):
    """The share of the traffic that one side answers rightly."""

    estimate: float
    lower: float
    upper: float


class Answered(Shape):
    right: int
    # Its commonest wrong answers, with how often it gave each.
    instead: dict[str, int]


class LabelCounts(Shape):
    """A row of the confusion table: the pairs with one known answer."""

    label: str
    pairs: int
    control: Answered
    candidate: Answered


class KnownAnswers(Shape):
    control: Accuracy
    candidate: Accuracy
    # That both bounds of one accuracy hold.
    confidence: float
    # Empty unless the known answers are labels.
    confusion: list[LabelCounts]
