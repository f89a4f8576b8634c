"""Two answers compared field by field, under the contract's rules."""

import json
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import zip_longest
from typing import Any, NamedTuple

import msgspec

from switchgate.schemas.base import Json
from switchgate.schemas.field_rules import ANY, TEXT, FieldRule, Tolerance
from switchgate.schemas.prompt import pieces_of

# An answer that is nested more deeply is compared as text.
MOST_LEVELS = 64
# The best pairing of two lists compares each item of one with each item of the other.
MOST_PAIRED = 100
# Differences that no rule can excuse: other tools were called, or one answer is of another kind.
TOOL, WHOLE = "(tool)", "(whole answer)"

MISSING: Any = object()
_ENCODER = msgspec.json.Encoder(decimal_format="number")


class Prose(str):
    """Text that is no JSON. It never equals a JSON string."""


class Place(NamedTuple):
    """Where a value stands: in the text or in a call of some tool, by keys and list positions."""

    tool: str | None = None
    steps: tuple[str | int, ...] = ()

    def inside(self, step: str | int) -> "Place":
        # A rule has no other way to spell a key that holds dots.
        steps = step.split(".") if isinstance(step, str) else [step]
        return Place(self.tool, (*self.steps, *steps))

    @property
    def path(self) -> tuple[str, ...]:
        """As a rule would name it."""
        steps = tuple(ANY if isinstance(step, int) else step for step in self.steps)
        return (self.tool, *steps) if self.tool else steps or (TEXT,)

    def is_named_by(self, parts: Sequence[str]) -> bool:
        """A path into a call's arguments may begin with the name of its tool."""
        if parts[0] == self.tool and _matches(parts[1:], self.steps):
            return True
        return _matches(parts, self.steps)


def _matches(parts: Sequence[str], steps: Sequence[str | int]) -> bool:
    if len(parts) != len(steps):
        return False
    return all(part in (ANY, str(step)) for part, step in zip(parts, steps, strict=True))


class Compared(NamedTuple):
    """One field of two answers."""

    place: Place
    rule: FieldRule
    first: Any
    second: Any
    agrees: bool

    @property
    def is_fault(self) -> bool:
        """Whether it differs in a way that no judge is asked about."""
        return not self.agrees and self.rule != "judge"


class Comparison(NamedTuple):
    # Without those that are ignored.
    fields: list[Compared]
    # The first value, with the second's "judge" fields in place of its own.
    blend: Any

    @property
    def agrees(self) -> bool:
        return all(one.agrees for one in self.fields)

    @property
    def faults(self) -> int:
        return sum(one.is_fault for one in self.fields)


class FieldRules:
    def __init__(self, rules: Mapping[str, FieldRule]) -> None:
        self._of_text = rules.get(TEXT, "exact")
        split = [(path.split("."), rule) for path, rule in rules.items() if path != TEXT]
        # The one with the most names comes first, and then the one whose names come earliest.
        self._rules = sorted(
            split, key=lambda one: (one[0].count(ANY) - len(one[0]), [p == ANY for p in one[0]])
        )

    def rule_at(self, place: Place, outer: FieldRule = "exact") -> FieldRule:
        """Without a rule of its own, a field has that of what holds it."""
        return next((rule for parts, rule in self._rules if place.is_named_by(parts)), outer)

    def answers(self, first: Json, second: Json) -> Comparison:
        """Its blend is a text and a list of calls. The order of parallel calls does not count."""
        (text, calls), (other_text, other_calls) = parts_of(first), parts_of(second)
        if sorted(name for name, _ in calls) != sorted(name for name, _ in other_calls):
            return Comparison([Compared(Place().inside(TOOL), "exact", first, second, False)], None)
        said = self.whole(text, other_text)
        fields, blended = [] if calls and text == other_text == "" else said.fields, []
        for tool in dict.fromkeys(name for name, _ in calls):
            ours = [given for name, given in calls if name == tool]
            theirs = [given for name, given in other_calls if name == tool]
            place = Place(tool)
            for each in self._in_any_order(ours, theirs, place, self.rule_at(place)):
                fields += each.fields
                blended.append((tool, each.blend))
        return Comparison(fields, (said.blend, blended))

    def whole(self, first: Any, second: Any, tool: str | None = None) -> Comparison:
        """Two texts, or the arguments of two calls."""
        place = Place(tool)
        if not (tool or is_nested(first) or is_nested(second)):
            return self._values(first, second, place, self._of_text)
        if type(first) is not type(second):
            return Comparison([Compared(place.inside(WHOLE), "exact", first, second, False)], None)
        return self._values(first, second, place, self.rule_at(place))

    def _field(self, first: Any, second: Any, place: Place, outer: FieldRule) -> Comparison:
        return self._values(first, second, place, self.rule_at(place, outer), outer)

    def _values(
        self, first: Any, second: Any, place: Place, rule: FieldRule, outer: FieldRule = "exact"
    ) -> Comparison:
        if type(first) is not type(second) or not is_nested(first) or not (first or second):
            return self._as_one(first, second, place, rule)
        # Order is a matter of one list, and not of the lists inside it.
        inner = rule if rule != "unordered" else outer
        if isinstance(first, dict):
            found = {
                key: self._field(
                    first.get(key, MISSING), second.get(key, MISSING), place.inside(key), inner
                )
                for key in first | second
            }
            blend = {key: one.blend for key, one in found.items() if one.blend is not MISSING}
            return Comparison([field for one in found.values() for field in one.fields], blend)
        if rule == "unordered":
            item = place.inside(0)
            return _listed(self._in_any_order(first, second, item, self.rule_at(item, inner)))
        pairs = enumerate(zip_longest(first, second, fillvalue=MISSING))
        items = _listed([self._field(*pair, place.inside(at), inner) for at, pair in pairs])
        if items.faults and is_reordered(first, second):
            return Comparison([Compared(place, "exact", first, second, False)], first)
        return items

    def _as_one(self, first: Any, second: Any, place: Place, rule: FieldRule) -> Comparison:
        field = Compared(place, rule, first, second, agree(first, second, rule))
        if rule not in ("ignore", "judge") or field.agrees:
            return Comparison([field] * (rule != "ignore"), first)
        # What only one side has may hold a field with a stricter rule of its own.
        inside = [
            one
            for value in (first, second)
            if is_nested(value)
            for one in self._values(value, type(value)(), place, "ignore").fields
        ]
        fields = [field, *inside] if rule == "judge" else inside
        return Comparison(fields, second if fields else first)

    def _in_any_order(
        self, first: list[Any], second: list[Any], place: Place, rule: FieldRule
    ) -> list[Comparison]:
        """Each item with the partner that leaves the fewest differences in all."""
        quick = [self._values(*pair, place, rule) for pair in _equals_first(first, second)]
        if all(one.agrees for one in quick) or not 1 < len(quick) <= MOST_PAIRED:
            return quick
        # It is slow to import, and most commands never come here.
        from scipy.optimize import linear_sum_assignment

        ours, theirs = zip(*zip_longest(first, second, fillvalue=MISSING), strict=True)
        tried = [[self._values(one, other, place, rule) for other in theirs] for one in ours]
        fault = 1 + sum(len(one.fields) for row in tried for one in row)
        costs = [
            [fault * one.faults + sum(not field.agrees for field in one.fields) for one in row]
            for row in tried
        ]
        return [tried[row][at] for row, at in zip(*linear_sum_assignment(costs), strict=True)]


def _listed(items: list[Comparison]) -> Comparison:
    fields = [field for one in items for field in one.fields]
    return Comparison(fields, [one.blend for one in items if one.blend is not MISSING])


def _equals_first(first: list[Any], second: list[Any]) -> Iterator[tuple[Any, Any]]:
    """Equal items go together, and the rest in sorted order."""
    waiting: dict[str, list[Any]] = {}
    for item in sorted(second, key=_canonical):
        waiting.setdefault(_canonical(item), []).append(item)
    left = []
    for item in sorted(first, key=_canonical):
        if equals := waiting.get(_canonical(item)):
            yield item, equals.pop()
        else:
            left.append(item)
    others = (item for items in waiting.values() for item in items)
    yield from zip_longest(left, others, fillvalue=MISSING)


def agree(first: Any, second: Any, rule: FieldRule) -> bool:
    if type(first) is type(second) and first == second:
        return True
    if isinstance(rule, Tolerance):
        apart = gap(first, second)
        return apart is not None and apart <= Decimal(repr(rule.tolerance))
    is_text = isinstance(first, str) and type(first) is type(second)
    return rule == "casefold" and is_text and first.casefold() == second.casefold()


def gap(first: Any, second: Any) -> Decimal | None:
    """Between two numbers, or two strings that each hold one."""
    if type(first) is not type(second) or not isinstance(first, Decimal | str):
        return None
    try:
        apart = abs(Decimal(first) - Decimal(second))
    except (ArithmeticError, ValueError):
        return None
    return apart if apart.is_finite() else None


def is_nested(value: Any) -> bool:
    return isinstance(value, dict | list)


def is_reordered(first: Any, second: Any) -> bool:
    if not (isinstance(first, list) and isinstance(second, list)):
        return False
    return sorted(map(_canonical, first)) == sorted(map(_canonical, second))


def _canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=_number)


def _number(number: Decimal) -> Json:
    """By exact digits and scale, so 1.0 equals 1, and neither "1" nor true."""
    sign, digits, exponent = number.as_tuple()
    figures = "".join(map(str, digits)).rstrip("0")
    return {"\0number": [sign, int(exponent) + len(digits), figures] if figures else 0}


def parts_of(answer: Json) -> tuple[Any, list[tuple[str, Any]]]:
    """Its text, and each call's name and arguments, as values."""
    text, calls = pieces_of(answer)
    return parsed(text), [(name, parsed(given)) for name, given in calls]


def parsed(text: str) -> Any:
    try:
        value = json.loads(text, parse_float=Decimal, parse_int=Decimal, parse_constant=Prose)
    except (ValueError, ArithmeticError, RecursionError):
        return Prose(text.strip())
    level = [value]
    for _ in range(MOST_LEVELS):
        level = [item for one in level for _, item in _items(one) if is_nested(item)]
        if not level:
            return value
    return Prose(text.strip())


def places_in(value: Any, place: Place) -> Iterator[Place]:
    """Those of the value and of all that it holds."""
    yield place
    for step, item in _items(value):
        yield from places_in(item, place.inside(step))


def _items(value: Any) -> Iterator[tuple[str | int, Any]]:
    if isinstance(value, dict):
        yield from value.items()
    elif isinstance(value, list):
        yield from enumerate(value)


def as_answer(blend: Any) -> Json:
    """The assistant message that a blend of two answers stands for."""
    text, calls = blend
    written = [{"function": {"name": name, "arguments": _written(given)}} for name, given in calls]
    return {"role": "assistant", "content": _written(text), "tool_calls": written}


def _written(value: Any) -> str:
    if isinstance(value, Prose):
        return str(value)
    return _ENCODER.encode(_plain(value)).decode()


def _plain(value: Any) -> Any:
    """Models write NaN, and halves of surrogate pairs. The encoder takes neither."""
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
