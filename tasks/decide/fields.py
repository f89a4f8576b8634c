"""How often each field of the answers differs, and in a pilot the rules that would quiet it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cache

from switchgate.schemas.answers import FieldCounts, Fields
from switchgate.schemas.field_rules import ANY, TEXT, FieldRule, Tolerance
from switchgate.schemas.prompt import read_message
from switchgate.schemas.rows import AnswerText
from switchgate.store.runs import Run
from switchgate.tasks.decide.answers import Answers, Sides
from switchgate.tasks.decide.findings import Findings
from switchgate.tasks.engine.fields import (
    TOOL,
    WHOLE,
    Compared,
    FieldRules,
    agree,
    gap,
    is_reordered,
)
from switchgate.tasks.engine.truth import Marker
from switchgate.tasks.engine.unused_rules import UnusedRules

MOST_LISTED = 30
# A rule is suggested where it fits this share of a field's differences.
MOST_DIFFERENCES = 0.8
# Numbers that are further apart, for their size, are other numbers and no rounding.
ROUNDING = Decimal("0.01")
FEWEST_WORDS_OF_PROSE = 4

Path = tuple[str, ...]
# A field, and the count of FieldCounts that a pair adds to.
Mark = tuple[Path, str]


def fields_of(findings: Findings) -> Fields | None:
    contract = findings.snapshot.contract
    if contract.compare != "json" and not contract.fields:
        return None
    answers, tally = Answers(findings), _Tally(findings)
    for sides in answers:
        tally.add(sides)
    rows = sorted(tally.rows(answers), key=_worst_first)
    # Plain labels have no fields to tell apart.
    if all(one.name == TEXT and not one.suggested for one in rows):
        return None
    return Fields(listed=rows[:MOST_LISTED], left_out=len(rows[MOST_LISTED:]))


def unused_rules_of(run: Run) -> list[str]:
    """The paths that name no field of any model's answer, nor of the logs."""
    unused = UnusedRules(run.snapshot().unconfirmed_rules)
    answers = run.reader(AnswerText) if unused.paths else ()
    for message in filter(None, (one.message for one in answers)):
        unused.see_answer(read_message(message))
    return unused.paths


def _worst_first(field: FieldCounts) -> tuple[bool, int, int, int, str]:
    is_judged = field.rule == "judge" or not (field.differs or field.candidate_wrong)
    behind = (field.candidate_wrong or 0) - (field.control_wrong or 0)
    return is_judged, -behind, -field.differs, -field.pairs, field.name


class _Tally:
    def __init__(self, findings: Findings) -> None:
        self._snapshot = snapshot = findings.snapshot
        self._rules, self._marker = FieldRules(snapshot.contract.fields), Marker(snapshot.contract)
        # Pairs, by all their marks. Most pairs of an extractor have the same.
        self._pairs = Counter[frozenset[Mark]]()
        self._rule_of: dict[Path, FieldRule] = {}
        self._cures = defaultdict[Path, list[FieldRule | None]](list)

    def add(self, sides: Sides) -> None:
        control, candidate, truth = sides
        if control is None or candidate is None:
            return
        compared = {"differs": self._rules.answers(control, candidate).fields}
        if truth:
            compared["control_wrong"] = self._marker.against(truth, control).fields
            compared["candidate_wrong"] = self._marker.against(truth, candidate).fields
        marks: set[Mark] = set()
        for count, fields in compared.items():
            self._rule_of |= {one.place.path: one.rule for one in fields}
            marks |= {(one.place.path, "pairs") for one in fields}
            marks |= {(one.place.path, count) for one in fields if not one.agrees}
        self._pairs[frozenset(marks)] += 1
        for one in compared["differs"] if self._snapshot.pilot else ():
            if one.is_fault:
                self._cures[one.place.path].append(_cure(one))

    def rows(self, answers: Answers) -> Iterator[FieldCounts]:
        """Fields whose keys cannot be shown count together, under a star."""
        holding = Counter[str]()
        for marks, pairs in self._pairs.items():
            holding.update(dict.fromkeys({key for path, _ in marks for key in path}, pairs))

        @cache
        def shown(key: str) -> str:
            return key if key in (TEXT, TOOL, WHOLE) or answers.may_name(key, holding[key]) else ANY

        names = {path: ".".join(map(shown, path)) for path in sorted(self._rule_of)}
        counts, cures = Counter[tuple[str, str]](), defaultdict[str, list[FieldRule | None]](list)
        for marks, pairs in self._pairs.items():
            counts.update(dict.fromkeys({(names[path], count) for path, count in marks}, pairs))
        for path, found in self._cures.items():
            cures[names[path]] += found
        wrong = ("control_wrong", "candidate_wrong") if self._snapshot.truth_field else ()
        for name, path in {name: path for path, name in names.items()}.items():
            # A rule on a bare star would cover the fields that do matter.
            can_name = name != ANY and path[-1] not in (TOOL, WHOLE)
            yield FieldCounts(
                name=name,
                rule=self._rule_of[path],
                suggested=self._suggested(cures[name]) if can_name else None,
                **{count: counts[name, count] for count in ("pairs", "differs", *wrong)},
            )

    def _suggested(self, cures: Sequence[FieldRule | None]) -> FieldRule | None:
        least = max(1, MOST_DIFFERENCES * len(cures))
        tolerances = [one for one in cures if isinstance(one, Tolerance)]
        if len(tolerances) >= least:
            return max(tolerances, key=lambda one: one.tolerance)
        if cures.count("casefold") >= least:
            return "casefold"
        if cures.count("unordered") >= least:
            return "unordered"
        if cures.count("judge") + cures.count("casefold") >= least:
            # No judge may be shown a known answer.
            return "ignore" if self._snapshot.truth_field else "judge"
        return None


def _cure(field: Compared) -> FieldRule | None:
    """The narrowest rule that would excuse this difference. A real disagreement has none."""
    first, second = field.first, field.second
    if is_reordered(first, second):
        return "unordered"
    if agree(first, second, "casefold"):
        return "casefold"
    if apart := gap(first, second):
        # Whole numbers are counts and ids, in which being near is no excuse.
        is_rounding = apart % 1 if apart < 10**9 else False
        if is_rounding and apart / ROUNDING <= Decimal(first).copy_abs():
            return Tolerance(tolerance=float(f"1e{(apart.next_minus()).adjusted() + 1}"))
        return None
    texts = [one for one in (first, second) if isinstance(one, str)]
    is_prose = len(texts) == 2 and max(len(one.split()) for one in texts) >= FEWEST_WORDS_OF_PROSE
    return "judge" if is_prose else None
