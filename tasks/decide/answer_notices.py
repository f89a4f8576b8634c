"""What a verdict on fields or known answers would mislead without."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from switchgate.schemas.answers import Fields, KnownAnswers
from switchgate.schemas.field_rules import as_written
from switchgate.schemas.notice import Notice
from switchgate.schemas.wording import first_few, percent
from switchgate.tasks.decide.findings import Findings
from switchgate.tasks.engine.unused_rules import nearest

DOUBTFUL_ACCURACY = 0.5
CHECK_TRUTH = (
    "Compare a few answers with the known ones. If they differ only in form, correct truth_field, "
    "or set rules under [contract.fields]."
)


class Slip(NamedTuple):
    """A fault in how the answers were compared, which rules out a switch."""

    cause: str
    fix: str


def slips_in(findings: Findings, fields: Fields | None) -> Iterator[Slip]:
    for path in findings.unused_rules:
        name = nearest(path, [one.name for one in fields.listed] if fields else [])
        advice = f' Did you mean "{name}"?' if name else ""
        yield Slip(
            f'The rule for "{path}" names no field of any answer.{advice}',
            f'Correct the rule for "{path}" under [contract.fields], or take it out.',
        )
    if findings.control_is_never_right:
        cause = "The control gave the known answer to no prompt, so no wrong answer could lose."
        yield Slip(cause, CHECK_TRUTH)


def doubts_on(known: KnownAnswers | None) -> Iterator[Notice]:
    if known and 0 < known.control.estimate < DOUBTFUL_ACCURACY:
        yield Notice(
            code="control_often_wrong",
            message=f"The control is right on only {percent(known.control.estimate)} of the "
            f"traffic, and only there can a pair be lost. {CHECK_TRUTH}",
        )


def faulty_fields(fields: Fields | None) -> list[str]:
    """A reason for a verdict that losses stand in the way of, if they lie in some fields."""
    counts = {
        one.name: one.differs if one.candidate_wrong is None else one.candidate_wrong
        for one in (fields.listed if fields else ())
        if one.rule != "judge"
    }
    if not (named := [f"{name} ({count:,})" for name, count in counts.items() if count]):
        return []
    is_known = fields is not None and fields.listed[0].candidate_wrong is not None
    what = "that it gets wrong" if is_known else "that differ"
    return [f"The fields {what}, with their pairs: {first_few(named)}."]


def advise_rules(fields: Fields | None) -> str | None:
    """After a pilot. Rules concede less than a wider margin does, so they come first."""
    rules = [
        f"{_as_key(one.name)} = {as_written(one.suggested)}"
        for one in (fields.listed if fields else ())
        if one.suggested
    ]
    if not rules:
        return None
    return (
        "The control differs from itself in ways that field rules can allow for. If those do not "
        f"matter to you, set {', '.join(f'`{one}`' for one in rules)} under [contract.fields], and "
        "run the pilot again."
    )


def _as_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False)
