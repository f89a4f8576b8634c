"""Whether two answers are the same: as trimmed text, or as parsed JSON values."""

import json
from decimal import Decimal

from switchgate.schemas.base import Json
from switchgate.schemas.prompt import calls_of, text_of


def same_text(first: Json, second: Json) -> bool:
    return _pieces(first) == _pieces(second)


def same_json(first: Json, second: Json) -> bool:
    """Key order, spacing and the order of parallel calls make no difference."""

    def parsed(answer: Json) -> tuple[str, list[tuple[str, str]]]:
        text, calls = _pieces(answer)
        return _canonical(text), sorted((name, _canonical(given)) for name, given in calls)

    return parsed(first) == parsed(second)


def _pieces(answer: Json) -> tuple[str, list[tuple[str, str]]]:
    calls = [(str(call.get("name")), str(call.get("arguments") or "")) for call in calls_of(answer)]
    return text_of(answer.get("content")).strip(), calls


def _canonical(text: str) -> str:
    try:
        value = json.loads(text, parse_float=Decimal, parse_int=Decimal)
        # Numbers go by exact digits and scale, so 1.0 equals 1, and neither "1" nor true.
        return json.dumps(value, sort_keys=True, default=_number)
    except (ValueError, ArithmeticError, RecursionError):
        return f"not JSON: {text}"


def _number(number: Decimal) -> Json:
    sign, digits, exponent = number.as_tuple()
    figures = "".join(map(str, digits)).rstrip("0")
    scale = int(exponent) + len(digits)
    return {"\0number": [sign, figures, scale] if figures else 0}
