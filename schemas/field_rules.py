"""The rules of [contract.fields]: how each field of a JSON answer or a tool call is compared."""

import json
from collections.abc import Iterator
from math import isfinite
from typing import Literal, get_args

from switchgate.schemas.base import Shape
from switchgate.schemas.errors import suggest

RuleName = Literal["exact", "ignore", "unordered", "casefold", "judge"]
MOST_RULES = 200
# In a path, any item of a list or any key of an object.
ANY = "*"
# The name of an answer's text where that is no JSON object or list, as beside a tool call.
TEXT = "(text)"


class Tolerance(Shape):
    tolerance: float


FieldRule = RuleName | Tolerance


def read_rules(table: object) -> dict[str, FieldRule]:
    """By dotted path. TOML makes nested tables of a path that is not in quotes."""
    if not isinstance(table, dict):
        raise ValueError('should be a table, such as { summary = "ignore" }')
    rules: dict[str, FieldRule] = {}
    for path, written in _flattened(table, ""):
        if not all(path.split(".")) or "[" in path:
            raise ValueError(f'names "{path}", which is no path. Write one as "items.*.price"')
        if path in rules:
            raise ValueError(f'has two rules for "{path}". Keep one')
        rules[path] = _rule(path, written)
    if len(rules) > MOST_RULES:
        raise ValueError(f"may hold {MOST_RULES} rules at most. One on an object covers its fields")
    return rules


def as_written(rule: FieldRule) -> str:
    """As the Monitor file has it."""
    return json.dumps(rule) if isinstance(rule, str) else f"{{ tolerance = {rule.tolerance!r} }}"


def _flattened(table: dict[str, object], prefix: str) -> Iterator[tuple[str, object]]:
    for key, value in table.items():
        if isinstance(value, dict) and value and _gap(value) is None:
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _gap(written: object) -> float | None:
    if isinstance(written, Tolerance):
        return written.tolerance
    gap = written.get("tolerance") if isinstance(written, dict) and len(written) == 1 else None
    return gap if isinstance(gap, int | float) and not isinstance(gap, bool) else None


def _rule(path: str, written: object) -> FieldRule:
    if (gap := _gap(written)) is not None:
        if not isfinite(gap) or gap < 0:
            raise ValueError(f'gives "{path}" a tolerance that is not a number of 0 or more')
        return Tolerance(tolerance=gap)
    names: tuple[RuleName, ...] = get_args(RuleName)
    if name := next((one for one in names if one == str(written).lower()), None):
        return name
    advice = suggest(str(written), names)
    raise ValueError(
        f'has no known rule for "{path}". {advice} For a number, write {{ tolerance = 0.01 }}'
    )
