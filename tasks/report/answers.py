"""A decision's fields and known answers, as sentences and tables. First rows hold headings."""

from collections.abc import Iterator
from typing import NamedTuple

from switchgate.schemas.answers import Accuracy, Answered, FieldCounts, Fields
from switchgate.schemas.decision import CandidateDecision
from switchgate.schemas.wording import counted, percent

MOST_ROWS = 30


class Table(NamedTuple):
    title: str
    legend: str
    rows: list[list[str]]


def accuracies(candidate: CandidateDecision, control: str) -> str | None:
    if not (known := candidate.known_answers):
        return None
    moved = "moved " if candidate.route and candidate.route.kept else ""
    return (
        f"Against the known answers, {control} is right on {_with_bounds(known.control)} of the "
        f"{moved}traffic, and {candidate.name} on {_with_bounds(known.candidate)}. The bounds "
        f"have {percent(known.confidence)} confidence."
    )


def _with_bounds(one: Accuracy) -> str:
    return f"{percent(one.estimate)} ({percent(one.lower)} to {percent(one.upper)})"


def tables(candidate: CandidateDecision, control: str) -> Iterator[Table]:
    if candidate.fields and candidate.fields.listed:
        yield _fields(candidate.fields, control, candidate.name)
    if candidate.known_answers and (labels := candidate.known_answers.confusion):
        sides = control, candidate.name
        headings = ["Known answer", "Pairs", *(f"{one} is right" for one in sides)]
        rows = [
            [one.label, *(f"{n:,}" for n in (one.pairs, one.control.right, one.candidate.right))]
            + [_instead(side, one.pairs) for side in (one.control, one.candidate)]
            for one in labels[:MOST_ROWS]
        ]
        yield Table(
            "Confusion of labels",
            f"Where {candidate.name} falls furthest behind comes first."
            + _more(len(labels[MOST_ROWS:]), "label"),
            [[*headings, *(f"{one} says instead" for one in sides)], *rows],
        )


def _instead(side: Answered, pairs: int) -> str:
    said = [f"{label} ({count:,})" for label, count in side.instead.items()]
    return ", ".join(said + ["..."] * (side.right + sum(side.instead.values()) < pairs))


def _fields(fields: Fields, control: str, candidate: str) -> Table:
    rows = [_field(one, control, candidate) for one in fields.listed]
    legend = "Counts are of pairs with two whole answers. Ignored fields are left out."
    return Table(
        "Fields",
        legend + _more(fields.left_out, "field"),
        [[*rows[0]], *([*row.values()] for row in rows)],
    )


def _field(one: FieldCounts, control: str, candidate: str) -> dict[str, str]:
    rule = one.rule if isinstance(one.rule, str) else f"within {one.rule.tolerance:g}"
    counts = {
        "The two differ": one.differs,
        f"{control} is wrong": one.control_wrong,
        f"{candidate} is wrong": one.candidate_wrong,
    }
    return {"Field": one.name, "Rule": rule, "Pairs": f"{one.pairs:,}"} | {
        heading: f"{count:,} ({percent(count / one.pairs)})"
        for heading, count in counts.items()
        if count is not None
    }


def _more(count: int, noun: str) -> str:
    return f" The table lacks {counted(count, f'further {noun}')}." if count else ""
