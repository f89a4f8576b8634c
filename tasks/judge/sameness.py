"""Whether two answers are the same: as trimmed text, or as parsed JSON values."""

import json
from decimal import Decimal

from switchgate.schemas.base import Json
from switchgate.schemas.prompt import calls_of, text_of


def same_text(first: Json, second: Json) -> bool:
    return _trimmed(first) == _trimmed(second)


def same_json(first: Json, second: Json) -> bool:
    """Key order, spacing and the order of parallel calls make no difference."""

    def parsed(answer: Json) -> tuple[str, list[tuple[str, str]]]:
        text, calls = _trimmed(answer)
        return _canonical(text), sorted((name, _canonical(given)) for name, given in calls)

    return parsed(first) == parsed(second)


def pieces_of(message: Json) -> tuple[str, list[tuple[str, str]]]:
    """All that a message says: its text or refusal, and each call's name and arguments."""
    text = text_of(message.get("content")) or text_of(message.get("refusal"))
    return text, [(str(call.get("name")), _arguments(call)) for call in calls_of(message)]


def _arguments(call: Json) -> str:
    # A custom tool takes free text, as its input.
    given = call.get("arguments", call.get("input")) or ""
    return given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)


def _trimmed(answer: Json) -> tuple[str, list[tuple[str, str]]]:
    text, calls = pieces_of(answer)
    return text.strip(), calls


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
