"""How figures and other people's text are written in messages and reports."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from itertools import accumulate

# Control characters, the marks that reorder text, and halves of surrogate pairs.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
LAYOUT = "\t\r\n"
# The marks that give a stretch of text its own direction: isolates, and the older embeddings.
# The last of each kind ends the stretch.
DIRECTION_MARKS = ("\u2066\u2067\u2068\u2069", "\u202a\u202b\u202c")
JSON_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\[\\/]")
JSON_START = re.compile(r'\s*[\[{][\s\[{]*"')


def printable(text: str, keep: str = "\n") -> str:
    """The text, with whatever a screen would obey spelled out as an escape."""
    return UNPRINTABLE.sub(lambda one: one[0] if one[0] in keep else ascii(one[0])[1:-1], text)


def readable(text: str) -> str:
    """For a page or a cell. Direction marks that come in pairs reach no other text, and stay."""
    paired = (marks for marks in DIRECTION_MARKS if marks[-1] in text and _paired(text, marks))
    return printable(text, keep=LAYOUT + "".join(paired))


def _paired(text: str, marks: str) -> bool:
    depths = list(accumulate(-1 if one == marks[-1] else 1 for one in text if one in marks))
    return min(depths) == depths[-1] == 0


def unescaped(text: str) -> str:
    """JSON, even if it was cut off, with each letter as itself. Its numbers stay as written."""

    def respelled(escape: re.Match[str]) -> str:
        written = json.dumps(json.loads(f'"{escape[0]}"'), ensure_ascii=False)[1:-1]
        # Half of a surrogate pair is no letter.
        return written.encode(errors="backslashreplace").decode()

    return JSON_ESCAPE.sub(respelled, text) if "\\" in text and JSON_START.match(text) else text


def percent(share: float | None) -> str:
    """A share to one decimal. It never rounds to 0% or 100%, which would read as none or all."""
    if share is None:
        return "n/a"
    if 0 < share < 0.0005:
        return "<0.1%"
    if 0.9995 <= share < 1:
        return ">99.9%"
    return f"{share * 100:z.1f}".removesuffix(".0") + "%"


def dollars(amount: float) -> str:
    sign, size = "-" if amount < 0 else "", abs(amount)
    decimals = 4 if size < 0.1 and round(size, 2) != size else 2 if size < 1000 else 0
    return f"{sign}${size:,.{decimals}f}"


def lower_first(name: str) -> str:
    """A name as it stands inside a sentence. An abbreviation keeps its capitals."""
    return name if name[:2].isupper() else name[:1].lower() + name[1:]


def by_cause(faults: Mapping[str, int]) -> str:
    return ", ".join(f"{fault.replace('_', ' ')} {count}" for fault, count in faults.items())


def first_few(names: list[str], most: int = 5) -> str:
    return ", ".join(names[:most] + ["..."] * (len(names) > most))


def day(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def moment(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
