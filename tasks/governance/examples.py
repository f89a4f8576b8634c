"""Files of examples, one JSON object a line. One wrong line refuses the whole file."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast, get_args

import msgspec
from msgspec.structs import replace

from switchgate.schemas.base import Json
from switchgate.schemas.category import category_id
from switchgate.schemas.errors import InputError, refuse_file
from switchgate.schemas.governance.example import Example, Gold, GoldPair
from switchgate.schemas.monitor_file import read_text_file
from switchgate.schemas.prompt import Prompt
from switchgate.tasks.ingest.exclusions import RULES, reasons_for
from switchgate.tasks.ingest.records.requests import has_chat_shape, read_request

MAX_BYTES = 256_000_000
MAX_EXAMPLES = 100_000
# An id goes through spreadsheets, which would run one that starts like a formula. In a sheet's
# item, @ comes before a Run's id.
ID = re.compile(r"\w[^@]{0,99}")

T = TypeVar("T")
MAX_CATEGORY = 100


def read_benchmark(path: Path) -> list[Example]:
    """Each example's category is still the file's own label."""
    seen: dict[str, int] = {}

    def read(fields: Json, line: int) -> Example:
        example = _example(_answer_apart(fields), _label(fields, "category"))
        # Equal requests are traffic too, so without ids it is their lines that tell them apart.
        example = example if "id" in fields else replace(example, id=f"line-{line}")
        _once(seen, example.id.casefold(), line, f'The id "{example.id}"')
        return example

    return _read_file(path, "benchmark", read)


def read_suite(path: Path) -> list[Example]:
    def read(fields: Json, _line: int) -> Example:
        return _example(_answer_apart(fields), _label(fields, "failure_category"))

    return _read_file(path, "regression suite", read)


def read_gold_pairs(path: Path) -> list[GoldPair]:
    ids: dict[str, int] = {}
    contents: dict[str, int] = {}

    def read(fields: Json, line: int) -> GoldPair:
        example = _example({"id": f"line-{line}"} | fields, _label(fields, "failure_category"))
        better = str(fields.get("better")).strip().lower()
        if better not in get_args(Gold):
            raise InputError('"better" must be "a", "b" or "tie".')
        pair = GoldPair(example, _answer(fields, "a"), _answer(fields, "b"), cast(Gold, better))
        _once(ids, example.id.casefold(), line, f'The id "{example.id}"')
        # Copies of an easy pair would raise the agreement and show nothing new.
        _once(contents, pair.key, line, "The same pair")
        return pair

    return _read_file(path, "calibration set", read)


def suite_line(example: Example) -> str:
    """As `read_suite` reads it."""
    prompt = example.prompt
    fields = {"id": example.id, "failure_category": example.category, "messages": prompt.messages}
    more: Json = {"tools": prompt.tools, "settings": prompt.settings, "answer": example.answer}
    more["prefill"] = prompt.messages[-1].get("role") == "assistant"
    return json.dumps(fields | {name: one for name, one in more.items() if one}, ensure_ascii=False)


def as_in_file(example: Example) -> Example:
    """As it will be read back from the suite's file, so that the two count as one example."""
    try:
        return _example(_fields(suite_line(example)), example.category)
    except InputError:
        return _example(_fields(suite_line(replace(example, answer=None))), example.category)


def _read_file(path: Path, what: str, read: Callable[[Json, int], T]) -> list[T]:
    found, faults = [], []
    for line, text in _lines(path, what):
        try:
            found.append(read(_fields(text), line))
        except InputError as fault:
            faults.append(f"{path}:{line}: {fault}")
    refuse_file(faults)
    return found


def _lines(path: Path, what: str) -> Iterator[tuple[int, str]]:
    text = read_text_file(path, what, max_bytes=MAX_BYTES)
    lines = [(number, one) for number, one in enumerate(text.split("\n"), 1) if one.strip()]
    if len(lines) > MAX_EXAMPLES:
        raise InputError(f"{path}: a {what} may hold {MAX_EXAMPLES:,} examples at most.")
    if lines and lines[0][1].strip().startswith("["):
        raise InputError(
            f"{path}:{lines[0][0]}: this is a JSON list. Write one object a line, as "
            "`jq -c '.[]'` does."
        )
    return iter(lines)


def _fields(text: str) -> Json:
    try:
        fields = msgspec.json.decode(text.strip().removeprefix("\ufeff"), type=Json)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"This is no JSON object ({error}). Write one on each line.") from None
    named = ((re.sub(r"[ -]", "_", name.strip().lower()), one) for name, one in fields.items())
    return {name: one for name, one in named if one is not None}


def _answer_apart(fields: Json) -> Json:
    """Training files end a conversation with its answer. Replayed, every model would pass it."""
    messages = fields.get("messages")
    if not isinstance(messages, list) or not messages or fields.keys() & {"answer", "prefill"}:
        return fields
    last = _in_lower_case(messages[-1])
    is_answer = isinstance(last, dict) and last.get("role") == "assistant"
    return fields | {"messages": messages[:-1], "answer": last} if is_answer else fields


def _example(fields: Json, category: str | None) -> Example:
    answer = _answer(fields, "answer") if fields.get("answer") else None
    example = Example("", _prompt(fields), answer, category)
    id_ = str(fields.get("id", f"ex-{example.key[:8]}")).strip()
    if not ID.fullmatch(id_) or not id_.isprintable():
        raise InputError(
            "An id starts with a letter or digit, and has up to 100 characters but no @."
        )
    return replace(example, id=id_)


def _prompt(fields: Json) -> Prompt:
    settings, messages = fields.get("settings", {}), fields.get("messages")
    if not isinstance(messages, list) or not messages or not isinstance(settings, dict):
        raise InputError(
            'It needs "messages", a list such as [{"role": "user", "content": "..."}], '
            'and any "settings" must be an object.'
        )
    body = settings | {"messages": list(map(_in_lower_case, messages))}
    request = read_request(body | {"tools": fields.get("tools", [])}, as_sent=True)
    for reason in reasons_for(request):
        raise InputError(f"Its messages cannot be sent again ({reason}): {RULES[reason].means}")
    return Prompt(request.messages, request.tools, request.settings)


def _in_lower_case(message: Any) -> Any:
    if not isinstance(message, dict):
        return message
    fields = {name.lower(): one for name, one in message.items()}
    return fields | {"role": str(fields["role"]).strip().lower()} if "role" in fields else fields


def _answer(fields: Json, name: str) -> Json:
    given = _in_lower_case(fields.get(name))
    message = {"content": given} if isinstance(given, str) else given
    if isinstance(message, dict) and message.keys() & {"content", "tool_calls", "function_call"}:
        message = message | {"role": "assistant"}
        if has_chat_shape(message):
            return cast(Json, message)
    raise InputError(f'"{name}" must be the answer\'s text, or an assistant message.')


def _label(fields: Json, name: str) -> str | None:
    given = fields.get(name, "")
    if type(given) not in (str, int):
        raise InputError(f'"{name}" must be a name, or null.')
    # Tables that were turned into JSON spell a missing value in these ways.
    is_missing = str(given).strip().lower() in ("", "null", "none", "nan", "n/a")
    return None if is_missing else failure_category(str(given))


def _once(seen: dict[str, int], key: str, line: int, what: str) -> None:
    if (first := seen.setdefault(key, line)) != line:
        raise InputError(f"{what} stands on line {first} too. Keep one.")


def failure_category(name: str) -> str:
    found = category_id(name)
    if not 0 < len(found) <= MAX_CATEGORY or not found.isprintable():
        raise InputError(f"A failure category must have 1 to {MAX_CATEGORY} printable characters.")
    return found
