"""An answer set against the known one."""

from typing import Any

import msgspec

from switchgate.schemas.base import Json
from switchgate.schemas.contract import Contract
from switchgate.schemas.prompt import pieces_of
from switchgate.tasks.engine.fields import (
    TOOL,
    Compared,
    Comparison,
    FieldRules,
    Place,
    Prose,
    is_nested,
    parsed,
    parts_of,
)


class Marker:
    def __init__(self, contract: Contract) -> None:
        self._rules, self._is_exact = FieldRules(contract.fields), contract.compare == "exact"

    def against(self, truth: str, answer: Json) -> Comparison:
        """A known answer stands for the text, or for the arguments of an answer's one call."""
        known, (given, calls), tool = parsed(truth), parts_of(answer), None
        if message := as_message(truth):
            return self._rules.answers(message, answer)
        if calls[1:]:
            return Comparison([Compared(Place().inside(TOOL), "exact", known, calls, False)], None)
        if calls:
            ((tool, given),) = calls
        elif self._is_exact and not is_nested(given):
            given = Prose(pieces_of(answer)[0].strip())
        if not is_nested(known):
            known = self._in_form_of(given, truth, Place(tool))
        return self._rules.whole(known, given, tool)

    def _in_form_of(self, given: Any, truth: str, place: Place) -> Any:
        """A log keeps a label bare, where a model may give it in quotes or as its one field."""
        if isinstance(given, dict):
            counting = [key for key in given if self._rules.rule_at(place.inside(key)) != "ignore"]
            if len(counting) == 1:
                (key,) = counting
                return {key: self._in_form_of(given[key], truth, place.inside(key))}
        return type(given)(truth) if isinstance(given, str) else parsed(truth)


def as_message(truth: str) -> Json | None:
    """The known answer, where the log holds it as a whole assistant message."""
    known = parsed(truth)
    if not isinstance(known, dict) or known.get("role") != "assistant":
        return None
    try:
        message: Json = msgspec.json.decode(truth)
        pieces_of(message)
    except (msgspec.DecodeError, AttributeError, TypeError):
        # It only looks like one.
        return None
    return message if message.keys() & {"content", "tool_calls"} else None
