"""Each side's accuracy against the known answers, and which labels it takes for which."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import cache
from math import fsum
from typing import NamedTuple

from switchgate.schemas.answers import OTHER, Accuracy, Answered, KnownAnswers, LabelCounts
from switchgate.schemas.base import Json
from switchgate.stats.bounds import lower, upper
from switchgate.stats.tally import size_of
from switchgate.tasks.decide.answers import Answers
from switchgate.tasks.decide.findings import Findings
from switchgate.tasks.engine.fields import Comparison, parsed
from switchgate.tasks.engine.truth import Marker

MOST_LABELS, MOST_INSTEAD = 100, 4
NO_ANSWER = "(no answer)"


class Labelled(NamedTuple):
    """A pair's known label, and each side's where that is wrong."""

    known: str
    control: str | None
    candidate: str | None


def known_answers_of(findings: Findings) -> KnownAnswers | None:
    control = _accuracy(findings, {one.draw: one.control_right for one in findings.pairs})
    candidate = _accuracy(findings, {one.draw: one.candidate_right for one in findings.pairs})
    if not (control and candidate):
        return None
    return KnownAnswers(
        control=control,
        candidate=candidate,
        confidence=1 - findings.snapshot.contract.alpha,
        confusion=_confusion(findings),
    )


def _accuracy(findings: Findings, is_right: Mapping[int, bool | None]) -> Accuracy | None:
    weights = {pair.draw: findings.weight_of(pair) for pair in findings.pairs}
    if not (marked := fsum(weights[draw] for draw in is_right if is_right[draw] is not None)):
        return None
    rate = fsum(weights[draw] for draw in is_right if is_right[draw]) / marked
    size, error = size_of(findings.overall) * marked, findings.snapshot.contract.alpha / 2
    return Accuracy(estimate=rate, lower=lower(rate, size, error), upper=upper(rate, size, error))


def _confusion(findings: Findings) -> list[LabelCounts]:
    """Known answers are labels where most of them are names that may be shown."""
    answers = Answers(findings)
    pairs = list(_labelled(answers, Marker(findings.snapshot.contract)))
    known = Counter(one.known for one in pairs)

    @cache
    def shown(label: str) -> str:
        return label if label == NO_ANSWER or answers.may_name(label, known[label]) else OTHER

    commonest = sorted(known, key=lambda label: (-known[label], label))[:MOST_LABELS]
    listed = {label for label in commonest if shown(label) != OTHER}
    if 2 * sum(known[label] for label in listed) <= len(pairs):
        return []
    by_label = defaultdict(list)
    for one in pairs:
        wrong = (None if label is None else shown(label) for label in one[1:])
        by_label[one.known if one.known in listed else OTHER].append(tuple(wrong))
    rows = [
        LabelCounts(
            label=label,
            pairs=len(given),
            control=_answered([control for control, _ in given]),
            candidate=_answered([candidate for _, candidate in given]),
        )
        for label, given in by_label.items()
    ]
    return sorted(
        rows,
        key=lambda one: (one.candidate.right - one.control.right, -one.pairs, one.label),
    )


def _answered(given: list[str | None]) -> Answered:
    wrong = Counter(sorted(label for label in given if label is not None))
    return Answered(right=given.count(None), instead=dict(wrong.most_common(MOST_INSTEAD)))


def _labelled(answers: Answers, marker: Marker) -> Iterator[Labelled]:
    def instead(truth: str, answer: Json | None) -> str | None:
        return NO_ANSWER if answer is None else _wrong_label(marker.against(truth, answer))

    for control, candidate, truth in answers:
        if truth:
            yield Labelled(_known_label(truth), instead(truth, control), instead(truth, candidate))


def _known_label(truth: str) -> str:
    """A bare one, or the one field of an object."""
    known = parsed(truth)
    if isinstance(known, dict):
        return _as_label(next(iter(known.values()))) if len(known) == 1 else OTHER
    return OTHER if isinstance(known, list) else truth


def _wrong_label(found: Comparison) -> str | None:
    if found.agrees:
        return None
    return _as_label(found.fields[0].second) if len(found.fields) == 1 else OTHER


def _as_label(value: object) -> str:
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    return str(value) if isinstance(value, str | Decimal) else OTHER
