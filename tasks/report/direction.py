"""Text that runs right to left, as HTML in which the code that it holds keeps its order."""

import re
from collections.abc import Callable

from markupsafe import Markup, escape

from switchgate.schemas.wording import JSON_START, LAYOUT, printable, readable

# The blocks of Hebrew, Arabic and the other scripts that are written from the right.
RTL = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
HAS_RTL = re.compile(f"[{RTL}]")
FENCED = r"^[ \t]*+(?P<fence>`{3,}+|~{3,}+)[^`\n]*+$(?s:.*?)(?:^[ \t]*+(?P=fence).*\n?|\Z)"
LINE_WITHOUT_RTL = rf"^(?=.*\S)[^{RTL}\n]++$\n?"
LEFT_TO_RIGHT = re.compile(rf"(?P<lines>{FENCED}|{LINE_WITHOUT_RTL})|`[^`\n]++`", re.MULTILINE)
EVERY_LINE = re.compile("(?P<lines>.+)", re.DOTALL)
QUOTED = r"""(?P<open>["'])(?P<words>(?:\\.|(?!(?P=open)).)*+)(?P<close>(?P=open)?)"""
WORDS_IN_CODE = re.compile(rf"{QUOTED}|[{RTL}](?:[ \u200c]*+[{RTL}])*+")


def as_prose(text: str) -> Markup:
    if not HAS_RTL.search(text):
        return escape(readable(text))
    pattern = EVERY_LINE if JSON_START.match(text) else LEFT_TO_RIGHT
    return _marked_up(text, pattern, _left_to_right, readable)


def as_code(text: str) -> Markup:
    """Side by side, two right-to-left strings would change places, so each is set apart."""
    if not HAS_RTL.search(text):
        return escape(_spelled_out(text))
    return _marked_up(text, WORDS_IN_CODE, _set_apart, _spelled_out)


def _spelled_out(code: str) -> str:
    return printable(code, keep=LAYOUT)


def _left_to_right(found: re.Match[str]) -> Markup:
    tag = '<span dir="ltr" class="lines">' if found["lines"] else '<span dir="ltr">'
    return Markup(f"{tag}{as_code(found[0])}</span>")


def _set_apart(found: re.Match[str]) -> Markup:
    if not HAS_RTL.search(found[0]):
        return escape(_spelled_out(found[0]))
    words = readable(found["words"] or found[0])
    return Markup("{}<bdi>{}</bdi>{}").format(found["open"] or "", words, found["close"] or "")


def _marked_up(
    text: str,
    pattern: re.Pattern[str],
    mark: Callable[[re.Match[str]], Markup],
    between: Callable[[str], str],
) -> Markup:
    pieces, end = [], 0
    for found in pattern.finditer(text):
        pieces += [between(text[end : found.start()]), mark(found)]
        end = found.end()
    return Markup().join([*pieces, between(text[end:])])
