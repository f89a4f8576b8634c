"""Logged values, which can have any type: parsing them, finding them and making them fit."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from typing import Any
from unicodedata import normalize

import msgspec
from dateutil import parser

from switchgate.schemas.base import Json
from switchgate.schemas.corpus import LoggedUsage
from switchgate.tasks.ingest.limits import MAX_DEPTH

TOO_DEEP = f"values are nested more than {MAX_DEPTH} levels deep"
MAX_COUNT = 10**12

_NUMBER = int, float
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,'\u2019\s])\d{3}(\1\d{3})*")
_OPENS_LIKE_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[]["{])')


def parse_json(text: bytes) -> Any:
    """The value of this UTF-8 JSON. Raises ValueError."""
    try:
        try:
            value = msgspec.json.decode(text)
        except msgspec.DecodeError:
            value = msgspec.json.decode(strict_json(json.loads(text.decode())))
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    # Counts the opening brackets, three times as fast as bytes.count.
    if len(text) - len(text.replace(b"{", b"").replace(b"[", b"")) > MAX_DEPTH:
        _check_depth(value)
    return value


def strict_json(value: object) -> bytes:
    """Loggers write NaN, and cut text in mid-emoji. Those become null and U+FFFD."""
    finite = json.loads(json.dumps(value), parse_constant=lambda _name: None)
    text = json.dumps(finite, ensure_ascii=False)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()


def _check_depth(value: object) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        inner = (each.values() if isinstance(each, dict) else as_list(each) for each in level)
        level = [item for items in inner for item in items if isinstance(item, dict | list)]
        if not level:
            return
    raise ValueError(TOO_DEEP)


def decoded(value: Any) -> Any:
    """An envelope's field, which may be JSON in a string, once or twice. Never message text."""
    while isinstance(value, str) and (value.startswith('"') or _OPENS_LIKE_JSON.match(value)):
        try:
            value = parse_json(value.encode())
        except ValueError:
            break
    return value


def is_cut(value: object) -> bool:
    """Whether a decoded field is JSON that its logger cut short."""
    return isinstance(value, str) and _OPENS_LIKE_JSON.match(value.removeprefix('"')) is not None


def at(value: Any, path: str) -> Any:
    """What a dotted path leads to, through JSON strings, lists and keys that hold dots."""
    if not isinstance(value, dict):
        value = decoded(value)
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        if not isinstance(value, dict):
            return None
    if path in value:
        return value[path]
    if not path.isascii():
        path, value = normalize("NFC", path), {normalize("NFC", k): v for k, v in value.items()}
        if path in value:
            return value[path]
    dot = -1
    while (dot := path.find(".", dot + 1)) >= 0:
        if path[:dot] in value and (found := at(value[path[:dot]], path[dot + 1 :])) is not None:
            return found
    return None


def first(value: Any, *paths: str) -> Any:
    """The first of these paths that leads to something. Exports write "" for nothing."""
    for path in paths:
        if (found := at(value, path)) not in (None, ""):
            return found
    return None


def as_dict(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def dicts(value: Any) -> list[Json]:
    return [item for item in as_list(value) if isinstance(item, dict)]


def as_text(value: object) -> str:
    """Text as it is, nothing as "", and anything else as its JSON."""
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def as_name(value: object) -> str | None:
    """An id, a model or a label."""
    if isinstance(value, str):
        return value.strip() or None
    return json.dumps(value) if value is not None and isinstance(value, _NUMBER) else None


def as_count(*parts: Any) -> int | None:
    """The sum of those parts that are counts, as numbers or as text. None when none is."""
    total = None
    for part in parts:
        if isinstance(part, str):
            with suppress(ValueError):
                part = float(part)
        if isinstance(part, _NUMBER) and 0 <= part < MAX_COUNT:
            total = (total or 0) + int(part)
    return total


def ungrouped(whole: Any) -> Any:
    """A whole number as a spreadsheet may spell it, such as 1,234 or 1.234, as plain digits."""
    found = _GROUPED.fullmatch(whole.strip()) if isinstance(whole, str) else None
    if not found:
        return whole
    # 150.000 may as well be 150 with three decimals.
    return None if found[0].partition(".")[2] == "000" else found[0].replace(found[1], "")


def as_usage(
    read: object, cached: object, written: object, cache_written: object = None
) -> LoggedUsage | None:
    """Platforms write zeros where they were told nothing."""
    usage = LoggedUsage(
        as_count(read), as_count(cached), as_count(written), as_count(cache_written)
    )
    return usage if usage.input or usage.output else None


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


def snake_keys(value: Any) -> Json:
    """The fields that are not null, under one spelling of their names. Values are left alone."""
    return {snake_case(name): item for name, item in as_dict(value).items() if item is not None}


def short_hash(content: bytes) -> str:
    return sha256(content).hexdigest()[:32]


def without(fields: Json, *names: str) -> Json:
    return {name: value for name, value in fields.items() if name not in names}


# Times as logs and spreadsheets spell them. One without a zone is UTC.

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
MAX_SPREADSHEET_DAYS = 100_000
# In the year 5138. A larger number counts thousandths, millionths or billionths of a second.
MAX_SECONDS = 10**11
MAX_SPELLING = 80


def read_time(value: object, *, day_first: bool | None = None) -> datetime | None:
    """The moment, or None when the value is no time or could be two, as 01/02/2026 could."""
    try:
        if isinstance(value, str):
            moment = _from_text(value.strip(), day_first)
        elif isinstance(value, int | float):
            moment = _from_number(value)
        else:
            return None
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, ArithmeticError):
        return None


def day_is_first(value: object) -> bool | None:
    """Of a date such as 13/1/2026, which can only be read one way. None for anything else."""
    found = re.match(r"\s*(\d\d?)[/-](\d\d?)(/\d\d|-\d{4})", as_text(value))
    one, other = (int(found[1]) > 12, int(found[2]) > 12) if found else (False, False)
    return one if one != other else None


def _from_number(number: float) -> datetime:
    if not 0 < number < MAX_SECONDS * 10**9:
        raise ValueError(number)
    if number < MAX_SPREADSHEET_DAYS:
        return SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    per_second = next(scale for scale in (1, 10**3, 10**6, 10**9) if number < MAX_SECONDS * scale)
    return EPOCH + timedelta(microseconds=number * 10**6 // per_second)


def _from_text(text: str, day_first: bool | None) -> datetime:
    # Eight digits are a date, such as 20260531.
    if text.replace(".", "", 1).isdecimal() and not (len(text) == 8 and text.isdecimal()):
        return _from_number(int(text) if text.isdecimal() else float(text))
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _from_spelling(text, day_first)


def _from_spelling(text: str, day_first: bool | None) -> datetime:
    """Parsed twice, with other assumptions each time. Only what rests on none of them stands."""
    if len(text) > MAX_SPELLING:
        raise ValueError(text)
    # JavaScript's "GMT+0100 (Central European Time)", whose sign dateutil would turn round.
    text = re.sub(r"(GMT|UTC)(?=[+-])| \(.*\)$", "", text)
    year_first, dotted = re.match(r"\d{4}", text), re.match(r"\d\d?\.\d\d?\.", text)
    orders = (bool(dotted), not year_first) if day_first is None else (day_first, day_first)
    one = parser.parse(text, default=EPOCH, dayfirst=orders[0], tzinfos=_zone)
    other = parser.parse(text, default=SPREADSHEET_EPOCH, dayfirst=orders[1], tzinfos=_zone)
    if one != other:
        raise ValueError(text)
    return one


def _zone(name: str | None, offset: int | None) -> int:
    if name and offset is None:
        raise ValueError(f"{name} names more than one zone")
    return offset or 0
