"""Messages that a table's cell holds as text: as JSON, or as pandas prints them."""

import ast
import re
import warnings
from typing import Any

from switchgate.tasks.ingest.dialects import read_as
from switchgate.tasks.ingest.dialects.base import Blocked, blocks_of
from switchgate.tasks.ingest.exclusions import fault_of_text
from switchgate.tasks.ingest.limits import MIB
from switchgate.tasks.ingest.values import as_dict, decoded, parse_json, strict_json

_OPENS_A_VALUE = re.compile(r"""\s*"?(\[*\s*\{|\[+\s*[(\[])\s*\\?["']""")
_NAMES_A_ROLE = re.compile(
    r"""(["'](role|from)\\?["']\s*:\s*|[(\[])\\?["'](system|developer|user|human|assistant|ai|gpt)\b"""
    r"""|["'](choices|lc)\\?["']\s*:"""
)
_NAMES_A_PART = re.compile(r"""["']type\\?["']\s*:\s*\\?["'](text|image|input_|file|document)""")
# Outside its strings, NumPy's print of a list has no commas, and wraps inner lists in array().
_NUMPY = re.compile(
    r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")|(?<=\})(\s+)(?=\{)|\barray(?=\()|,\s*dtype=\w+"""
)
# Python's parser takes a hundred times the memory of its text.
MAX_PRINTED = 4 * MIB


def messages_in(cell: str) -> Any:
    """The messages or the body that a cell holds, as JSON or as pandas prints them.

    None for any other text, and Blocked where they are cut short or cannot be parsed.
    """
    if not (_OPENS_A_VALUE.match(cell) and _NAMES_A_ROLE.search(cell)):
        return None
    value = decoded(cell)
    if isinstance(value, str) and (value := _unprinted(cell)) is None:
        return Blocked(fault_of_text(cell) or "flattened")
    turns = as_dict(value).get("messages") or value
    is_reply = isinstance(as_dict(value).get("choices"), list)
    return value if is_reply or all(map(_is_turn, blocks_of(turns))) else None


def parts_in(cell: Any) -> list[Any] | None:
    """The parts of one turn, such as a text and an image, if that is all that a cell holds."""
    if isinstance(cell, str) and _OPENS_A_VALUE.match(cell) and _NAMES_A_PART.search(cell):
        cell = value if isinstance(value := decoded(cell), list) else _unprinted(cell)
    return cell if isinstance(cell, list) and all(map(_is_part, cell)) else None


def _is_part(item: Any) -> bool:
    """A form's fields have a type too."""
    names = as_dict(item).keys()
    has_content = "type" in names and names & {"text", "image_url", "source", "input_audio", "file"}
    return bool(has_content) and read_as("block", item) is not None


def parsed_if_printed(logged: Any) -> Any:
    """A field that is to hold messages or a body, and so may be their print in a table."""
    held = messages_in(logged) if isinstance(logged, str) else None
    return held if isinstance(held, list | dict) else logged


def _is_turn(item: Any) -> bool:
    """A record of some user with their role is none."""
    match item:
        case ["system" | "user" | "human" | "assistant" | "ai", str()]:
            return True
        case [_, *_]:
            return all(map(_is_turn, item))
    says = as_dict(item).keys() & {"content", "parts", "value", "kwargs", "data", "tool_calls"}
    return bool(says) and read_as("message", item) is not None


def _unprinted(text: str) -> Any:
    if len(text) > MAX_PRINTED:
        return None
    literal = _NUMPY.sub(lambda found: found[1] or ("," if found[2] else ""), text.strip())
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse_json(strict_json(ast.literal_eval(literal)))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None
