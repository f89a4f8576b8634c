"""A JSON schema as Anthropic and Bedrock can enforce it, in the form of Anthropic's own SDK.

They take only closed objects and few constraints. The others move into descriptions.
"""

from switchgate.providers.draft import Draft
from switchgate.schemas.base import Json

PRIMITIVES = (str, int, float, bool, type(None))
UNIONS = {"anyOf": "anyOf", "oneOf": "anyOf", "allOf": "allOf"}
DEFINITIONS = ("$defs", "definitions")
# For each type, the constraints that the host enforces, with the values that it takes for each.
ENFORCED: dict[tuple[str, str], tuple[object, ...]] = {
    ("string", "format"): (
        *("date-time", "time", "date", "duration", "email"),
        *("hostname", "uri", "ipv4", "ipv6", "uuid"),
    ),
    ("array", "minItems"): (0, 1),
}


def answer_schema(draft: Draft, response_format: Json | None) -> object:
    schema = ((response_format or {}).get("json_schema") or {}).get("schema")
    return _noted(draft, schema, "the answer's schema") if schema else None


def tool_schema(draft: Draft, function: Json) -> object:
    """Only a strict tool's schema is enforced, so any other goes as it is."""
    schema = {"type": "object"} | (function.get("parameters") or {})
    return _noted(draft, schema, "a strict tool's schema") if function.get("strict") else schema


def _noted(draft: Draft, schema: object, what: str) -> object:
    if (fitted := _closed(schema)) != schema:
        draft.note(f"fitted {what} to the host")
    return fitted


def _closed(schema: object) -> object:
    if not isinstance(schema, dict):
        return schema
    rest = {name: value for name, value in schema.items() if name != "$schema"}
    closed: Json = {name: _each_closed(rest.pop(name)) for name in DEFINITIONS if name in rest}
    closed |= _taken(rest, "description")
    if "$ref" in rest:
        return closed | _taken(rest, "$ref")
    closed |= _taken(rest, "title") | _kind(rest)
    closed |= _of_its_type(rest, closed.get("type"))
    if rest:
        listed = "{" + ", ".join(f"{name}: {value}" for name, value in rest.items()) + "}"
        closed["description"] = "\n\n".join(filter(None, [closed.get("description"), listed]))
    return closed


def _kind(rest: Json) -> Json:
    """The host refuses a list of types beside an enum, so values or a union stand alone."""
    given = _taken(rest, "type") or ({"type": "object"} if "properties" in rest else {})
    kind: Json = {}
    if rest.get("enum") and all(isinstance(value, PRIMITIVES) for value in rest["enum"]):
        kind |= _taken(rest, "enum")
    if isinstance(rest.get("const", {}), PRIMITIVES):
        kind |= _taken(rest, "const")
    for name, written in UNIONS.items():
        if name in rest:
            kind[written] = [_closed(inner) for inner in rest.pop(name)]
    return kind or given


def _of_its_type(rest: Json, kind: object) -> Json:
    types = kind if isinstance(kind, list) else [kind]
    closed: Json = {}
    if "object" in types:
        rest.pop("additionalProperties", None)
        closed = {"properties": _each_closed(rest.pop("properties", {}))} | _taken(rest, "required")
        closed["additionalProperties"] = False
    if "array" in types and "items" in rest:
        closed["items"] = _closed(rest.pop("items"))
    for (owner, name), values in ENFORCED.items():
        if owner in types and rest.get(name) in values:
            closed |= _taken(rest, name)
    return closed


def _each_closed(schemas: Json) -> Json:
    return {name: _closed(inner) for name, inner in schemas.items()}


def _taken(rest: Json, name: str) -> Json:
    return {name: rest.pop(name)} if name in rest else {}
