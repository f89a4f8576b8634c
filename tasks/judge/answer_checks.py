"""Holds an answer to the request's own JSON schema and tools, and to the team's own checks."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

import msgspec
from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable

from switchgate.schemas.base import Json
from switchgate.schemas.extension import AnswerCheck
from switchgate.schemas.outside_code import call_outside, name_of
from switchgate.schemas.prompt import Prompt, calls_of, chat_request, text_of
from switchgate.schemas.rows import Basis
from switchgate.schemas.snapshot import Snapshot

# Whether an answer to a prompt fails.
Check = Callable[[Prompt, Json], bool]


def checks_of(snapshot: Snapshot) -> list[tuple[Basis, Check]]:
    """Each with the basis of the loss that it finds."""
    extended = snapshot.extended()
    outside: list[tuple[Basis, Check]] = [
        ("failed_check", partial(_fails, check)) for check in extended.answer_checks
    ]
    return [("broke_schema", breaks_request), *outside]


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
