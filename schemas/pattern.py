"""A user's regular expression, which may take only time in proportion to the text it searches."""

import re
from time import thread_time
from unicodedata import normalize

import regex

from switchgate.schemas.errors import InputError

# A search is allowed a millisecond, and for each character a time that grows with the pattern:
# about ten times what a list of words takes. Whatever it takes beyond that comes out of a spare.
SECONDS_PER_SEARCH = 1e-3
SECONDS_PER_CHARACTER, AND_PER_PATTERN_CHARACTER = 4e-7, 5e-9
SPARE_SECONDS = 2.0

# A search tries every start, so this finds nothing more, and makes the time quadratic.
_NEEDLESS_START = re.compile(r"\A((?:\(\?[a-z]+\))*)\.\*\??(?![+{?*])")


class UserPattern:
    def __init__(self, pattern: str, rule: str, flags: int = 0) -> None:
        """`rule` is its key in the Monitor file."""
        self._rule, self._spare = rule, SPARE_SECONDS
        self._rate = SECONDS_PER_CHARACTER + len(pattern) * AND_PER_PATTERN_CHARACTER
        self._as_written = regex.compile(_NEEDLESS_START.sub(r"\1", pattern), flags)
        self._composed = regex.compile(normalize("NFC", self._as_written.pattern), flags)

    def is_in(self, text: str) -> bool:
        """An accent matches whether it is one character or two."""
        if self._search(self._as_written, text):
            return True
        composed = normalize("NFC", text)
        differs = composed != text or self._composed.pattern != self._as_written.pattern
        return differs and self._search(self._composed, composed)

    def _search(self, pattern: "regex.Pattern[str]", text: str) -> bool:
        allowed = self._spare + SECONDS_PER_SEARCH + len(text) * self._rate
        started = thread_time()
        try:
            found = pattern.search(text, timeout=allowed, concurrent=False)
        except TimeoutError:
            raise InputError(
                f"{self._rule} takes too long on a text of {len(text):,} characters. A repeat "
                r"inside a repeat, as in (\w+\s?)+, or several .* in a row can do that. Write it "
                r"more simply, as in [\w\s]+ or a list of words."
            ) from None
        self._spare = min(SPARE_SECONDS, max(0, allowed - (thread_time() - started)))
        return found is not None
