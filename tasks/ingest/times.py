"""Times as logs and spreadsheets spell them. One without a zone is UTC."""

import re
from datetime import UTC, datetime, timedelta

from dateutil import parser

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
MAX_SPREADSHEET_DAYS = 100_000
# In the year 5138. A larger number counts thousandths, millionths or billionths of a second.
MAX_SECONDS = 10**11
MAX_SPELLING = 80


def read_time(value: object) -> datetime | None:
    """The moment, or None when the value is no time or could be two, as 01/02/2026 could."""
    try:
        if isinstance(value, str):
            moment = _from_text(value.strip())
        elif isinstance(value, int | float):
            moment = _from_number(value)
        else:
            return None
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, ArithmeticError):
        return None


def _from_number(number: float) -> datetime:
    if not 0 < number < MAX_SECONDS * 10**9:
        raise ValueError(number)
    if number < MAX_SPREADSHEET_DAYS:
        return SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    per_second = next(scale for scale in (1, 10**3, 10**6, 10**9) if number < MAX_SECONDS * scale)
    return EPOCH + timedelta(microseconds=number * 10**6 // per_second)


def _from_text(text: str) -> datetime:
    # Eight digits are a date, such as 20260531.
    if text.replace(".", "", 1).isdecimal() and not (len(text) == 8 and text.isdecimal()):
        return _from_number(int(text) if text.isdecimal() else float(text))
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _from_spelling(text)


def _from_spelling(text: str) -> datetime:
    """Parsed twice, with other assumptions each time. Only what rests on none of them stands."""
    if len(text) > MAX_SPELLING:
        raise ValueError(text)
    # JavaScript's "GMT+0100 (Central European Time)", whose sign dateutil would turn round.
    text = re.sub(r"(GMT|UTC)(?=[+-])| \(.*\)$", "", text)
    year_first, dotted = re.match(r"\d{4}", text), re.match(r"\d\d?\.\d\d?\.", text)
    one = parser.parse(text, default=EPOCH, dayfirst=bool(dotted), tzinfos=_zone)
    other = parser.parse(text, default=SPREADSHEET_EPOCH, dayfirst=not year_first, tzinfos=_zone)
    if one != other:
        raise ValueError(text)
    return one


def _zone(name: str | None, offset: int | None) -> int:
    if name and offset is None:
        raise ValueError(f"{name} names more than one zone")
    return offset or 0
