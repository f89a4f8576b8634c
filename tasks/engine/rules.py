"""The rules that settle a pair without judges.

An answer can fail, be the same as the control's, or break the request's own JSON schema and tools
or the team's own checks. Then it is set against a known answer, or the control's field by field.
"""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

import msgspec
from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for
from msgspec.structs import replace
from referencing import Registry
from referencing.exceptions import Unresolvable

from switchgate.gateway.calls import Answer
from switchgate.providers.variant import as_variant
from switchgate.schemas.base import Json
from switchgate.schemas.extension import AnswerCheck
from switchgate.schemas.model import Model
from switchgate.schemas.outside_code import call_outside, name_of
from switchgate.schemas.prompt import Prompt, calls_of, chat_request, pieces_of, text_of
from switchgate.schemas.rows import Basis, Outcome, Pair
from switchgate.schemas.snapshot import Snapshot
from switchgate.tasks.engine.fields import FieldRules, as_answer
from switchgate.tasks.engine.truth import Marker

# Whether an answer to a prompt fails.
Check = Callable[[Prompt, Json], bool]
# By whether the control, and the candidate, gave the known answer.
BY_TRUTH: dict[tuple[bool, bool], tuple[Outcome, Basis]] = {
    (True, True): ("level", "known_answer"),
    (True, False): ("loss", "known_answer"),
    (False, True): ("win", "known_answer"),
    (False, False): ("level", "known_answer"),
}


class Rules:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._fields, self._marker = FieldRules(snapshot.contract.fields), Marker(snapshot.contract)
        # Each with the basis of the loss that it finds.
        self._checks: list[tuple[Basis, Check]] = [("broke_schema", breaks_request)]
        self._checks += [
            ("failed_check", partial(_fails, one)) for one in snapshot.extended().answer_checks
        ]

    def ruling(
        self,
        prompt: Prompt,
        candidate: Model,
        control: Answer,
        challenger: Answer,
        truth: str | None = None,
    ) -> tuple[Outcome, Basis] | None:
        """None where judges must say."""
        # A failure counts whatever became of the control's answer.
        if challenger.ending == "failed":
            return "loss", "failed_call"
        if challenger.ending == "capped":
            return "unresolved", "output_cap"
        theirs, ours = control.message or {}, challenger.message or {}
        compare, is_whole = self._snapshot.contract.compare, control.ending != "capped"
        if is_whole and SAME[compare](theirs, ours):
            return "level", "identical"
        to_control, to_candidate = (
            as_variant(one, prompt) for one in (self._snapshot.control, candidate)
        )
        for basis, fails in self._checks:
            if fails(to_candidate, ours) and not (is_whole and fails(to_control, theirs)):
                return "loss", basis
        if not is_whole:
            return "unresolved", "output_cap"
        if truth:
            return BY_TRUTH[self._rights(truth, control, challenger)]
        return self._by_fields(theirs, ours) if compare != "exact" else ("loss", "differs")

    def marked(self, pair: Pair, truth: str, control: Answer, challenger: Answer) -> Pair:
        """With whether each side gave the known answer. One that our cap cut has no mark."""
        sides = control, challenger
        theirs, ours = (
            None if one.ending == "capped" else is_right
            for one, is_right in zip(sides, self._rights(truth, *sides), strict=True)
        )
        return replace(pair, control_right=theirs, candidate_right=ours)

    def for_judges(self, control: Json, challenger: Json) -> list[Json]:
        """Under field rules the two differ only in their "judge" fields, so no other can sway."""
        if self._snapshot.contract.compare == "judges":
            return [control, challenger]
        blends = (self._fields.answers(control, one).blend for one in (control, challenger))
        return list(map(as_answer, blends))

    def _rights(self, truth: str, control: Answer, challenger: Answer) -> tuple[bool, bool]:
        """Known arguments name no tool, so a control that has them right says which is meant."""
        theirs, ours = (
            one.message is not None and self._marker.against(truth, one.message).agrees
            for one in (control, challenger)
        )
        return theirs, ours and not (theirs and _tools(control) != _tools(challenger))

    def _by_fields(self, control: Json, challenger: Json) -> tuple[Outcome, Basis] | None:
        contract = self._snapshot.contract
        if contract.compare == "judges" and not contract.fields:
            return None
        found = self._fields.answers(control, challenger)
        if found.agrees:
            return "level", "fields_agree"
        return ("loss", "differs") if found.faults and contract.compare == "json" else None


def _tools(answer: Answer) -> list[str]:
    return sorted(name for name, _ in pieces_of(answer.message or {})[1])


def same_text(first: Json, second: Json) -> bool:
    return _trimmed(first) == _trimmed(second)


def _trimmed(answer: Json) -> tuple[str, list[tuple[str, str]]]:
    text, calls = pieces_of(answer)
    return text.strip(), calls


def same_json(first: Json, second: Json) -> bool:
    """Key order, spacing and the order of parallel calls make no difference."""
    return FieldRules({}).answers(first, second).agrees


def same_calls(first: Json, second: Json) -> bool:
    """The same text, beside calls that are equal as JSON."""
    return _trimmed(first)[0] == _trimmed(second)[0] and same_json(first, second)


SAME = {"exact": same_text, "json": same_json, "judges": same_calls}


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
