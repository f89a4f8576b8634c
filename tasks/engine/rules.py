"""The rules that settle a pair without judges.

An answer can fail, be the same as the control's, or break the request's own JSON schema and tools
or the team's own checks.
"""

import json
from collections.abc import Callable
from copy import deepcopy
from decimal import Decimal
from functools import partial
from typing import Any

import msgspec
from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable

from switchgate.gateway.calls import Answer
from switchgate.providers.variant import as_variant
from switchgate.schemas.base import Json
from switchgate.schemas.extension import AnswerCheck
from switchgate.schemas.model import Model
from switchgate.schemas.outside_code import call_outside, name_of
from switchgate.schemas.prompt import Prompt, calls_of, chat_request, pieces_of, text_of
from switchgate.schemas.rows import Basis, Outcome
from switchgate.schemas.snapshot import Snapshot

# Whether an answer to a prompt fails.
Check = Callable[[Prompt, Json], bool]


class Rules:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        # Each with the basis of the loss that it finds.
        self._checks: list[tuple[Basis, Check]] = [("broke_schema", breaks_request)]
        self._checks += [
            ("failed_check", partial(_fails, one)) for one in snapshot.extended().answer_checks
        ]

    def ruling(
        self, prompt: Prompt, candidate: Model, control: Answer, challenger: Answer
    ) -> tuple[Outcome, Basis] | None:
        """None where judges must say."""
        # A failure counts whatever became of the control's answer.
        if challenger.ending == "failed":
            return "loss", "failed_call"
        if challenger.ending == "capped":
            return "unresolved", "output_cap"
        theirs, ours = control.message or {}, challenger.message or {}
        compare, is_whole = self._snapshot.contract.compare, control.ending != "capped"
        if is_whole and (same_json if compare == "json" else same_text)(theirs, ours):
            return "level", "identical"
        to_control, to_candidate = (
            as_variant(one, prompt) for one in (self._snapshot.control, candidate)
        )
        for basis, fails in self._checks:
            if fails(to_candidate, ours) and not (is_whole and fails(to_control, theirs)):
                return "loss", basis
        if not is_whole:
            return "unresolved", "output_cap"
        return None if compare == "judges" else ("loss", "differs")


def same_text(first: Json, second: Json) -> bool:
    return _trimmed(first) == _trimmed(second)


def same_json(first: Json, second: Json) -> bool:
    """Key order, spacing and the order of parallel calls make no difference."""

    def parsed(answer: Json) -> tuple[str, list[tuple[str, str]]]:
        text, calls = _trimmed(answer)
        return _canonical(text), sorted((name, _canonical(given)) for name, given in calls)

    return parsed(first) == parsed(second)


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


def _fails(check: AnswerCheck, prompt: Prompt, answer: Json) -> bool:
    request = chat_request(prompt.messages, prompt.tools, prompt.settings)
    return not call_outside(f"The answer check {name_of(check)}", check, request, deepcopy(answer))


def breaks_request(prompt: Prompt, answer: Json) -> bool:
    if calls := calls_of(answer):
        return any(_breaks_tools(prompt, call) for call in calls)
    wanted = prompt.settings.get("response_format")
    if not isinstance(wanted, dict) or wanted.get("type") not in ("json_object", "json_schema"):
        return False
    schema = (wanted.get("json_schema") or {}).get("schema")
    return not _fits(text_of(answer.get("content")), schema)


def _breaks_tools(prompt: Prompt, call: Json) -> bool:
    offered = [*prompt.tools, *(prompt.settings.get("functions") or [])]
    tools = [tool.get("function") or tool.get("custom") or tool for tool in offered]
    if not tools:
        # The log lost the definitions, so there is nothing to hold the call to.
        return False
    tool = next((tool for tool in tools if tool.get("name") == call.get("name")), None)
    if tool is None:
        return True
    return "parameters" in tool and not _fits(call.get("arguments") or "{}", tool["parameters"])


def _fits(text: object, schema: object) -> bool:
    try:
        value: Any = msgspec.json.decode(text) if isinstance(text, str) else text
    except (msgspec.DecodeError, RecursionError):
        return False
    if not isinstance(schema, dict):
        return True
    kind = validator_for(schema, default=Draft202012Validator)
    try:
        kind.check_schema(schema)
        # With an empty registry, a $ref to a URL is never fetched.
        return bool(kind(schema, registry=Registry()).is_valid(value))
    except (SchemaError, Unresolvable, RecursionError):
        # A schema that cannot be applied convicts no answer. The judges still see the pair.
        return True
