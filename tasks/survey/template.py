"""A template: the fixed pieces that some texts share, in order, with a slot between each two."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import takewhile

SLOT = "{…}"
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_CJK = "\u3040-\u30ff\u3400-\u9fff"
# A date, an address or an id is one word.
WORD = re.compile(rf"[{_CJK}]|[^\W{_CJK}]+(?:[-:/.@+'][^\W{_CJK}]+)*")
_TOKEN = re.compile(rf"\s*(?:{WORD.pattern}|\S)|\s+")
_CALENDAR = (
    r"(?:(?:Jan|Febr?)(?:uary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Oct(?:ober)?"
    r"|(?:Sept?|Nov|Dec)(?:ember)?|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|[AP]M|\d[\w:/-]*)\b"
)
_DATE_BEFORE_SLOT = re.compile(rf"(?<![\w-])(?:{_CALENDAR},? ?){{1,5}}\Z")
_DATE_AFTER_SLOT = re.compile(rf"\A(?:,? {_CALENDAR}){{1,5}}")
_ISO_DATE = re.compile(r"\b\d{4}-\d\d-\d\d(?:T[\d:.+Z-]*[\dZ])?\b")

# Shorter runs of tokens are shared by chance.
LEAST_TOKENS = 3
# Between two long fillings, so are runs of fewer words than this.
LEAST_WORDS_AMID_TEXT = 6
LONG_FILLING = 100
# A search among more tokens than this would take seconds, so it keeps to both ends.
MOST_SEARCHED = 4000
# A short pattern keeps this many characters of each end of a piece, and this many inner pieces.
KEPT_CHARACTERS = 32
KEPT_PIECES = 3


@dataclass(frozen=True)
class Template:
    # The first is empty where the text opens with a slot, and the last where it ends with one.
    pieces: tuple[str, ...]

    def __str__(self) -> str:
        return SLOT.join(self.pieces)

    @property
    def size(self) -> int:
        return sum(map(len, self.pieces))

    @property
    def words(self) -> int:
        return len(WORD.findall(" ".join(self.pieces)))

    def fillings(self, text: str) -> list[str] | None:
        """What the text has in each slot, or None if it is no version of this template."""
        if len(self.pieces) == 1:
            return [] if text == self.pieces[0] else None
        first, *inner, last = self.pieces
        start, end, found = len(first), len(text) - len(last), []
        if start > end or not (text.startswith(first) and text.endswith(last)):
            return None
        for piece in inner:
            if (place := text.find(piece, start, end)) < 0:
                return None
            found.append(text[start:place])
            start = place + len(piece)
        return [*found, text[start:end]]

    def slots(self, texts: Iterable[str]) -> list[tuple[str, ...]]:
        """For each slot, its filling in each of these versions."""
        return list(zip(*(self.fillings(text) or [] for text in texts), strict=True))

    def regex(self) -> str:
        """It never goes back over a piece, so its time is linear however many there are."""
        first, *others = map(_escaped, self.pieces)
        inner = "".join(f"(?>.*?{piece})" for piece in others[:-1])
        return rf"\A{first}{inner}{'.*' + others[-1] if others else ''}\Z"

    def short_regex(self, example: str) -> str:
        """One for a person to read. It gives the middle of a long piece by its length alone."""
        # A piece that recurs would make a failing match try each of its places.
        once = [piece for piece in self.pieces[1:-1] if example.count(piece) == 1]
        kept = sorted(once, key=len)[-KEPT_PIECES:]
        inner = [piece for piece in once if piece in kept]
        pieces = [self.pieces[0], *inner, self.pieces[-1]] if self.pieces[1:] else self.pieces
        return rf"\A{'.*'.join(map(_shortened, pieces))}\Z".removesuffix(r".*\Z")


def _escaped(text: str) -> str:
    """Unlike re.escape, this leaves spaces readable, and keeps the pattern on one line."""
    text = re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _shortened(piece: str) -> str:
    if (middle := len(piece) - 2 * KEPT_CHARACTERS) < KEPT_CHARACTERS:
        return _escaped(piece)
    return f"{_escaped(piece[:KEPT_CHARACTERS])}.{{{middle}}}{_escaped(piece[-KEPT_CHARACTERS:])}"


def shared_by(texts: Sequence[str]) -> Template:
    """The template of which all these texts are versions. It may be a single slot."""
    shortest, *others = sorted(texts, key=len)
    template = Template((shortest,))
    for text in others:
        if template.fillings(text) is None:
            template = _narrowed(template, text)
    return _tidied(template, texts) if others else template


def _narrowed(template: Template, text: str) -> Template:
    """What of the template this text has too. An empty token stands for a slot."""
    ours = [token for piece in template.pieces for token in [*_TOKEN.findall(piece), ""]][:-1]
    theirs = _TOKEN.findall(text)
    head = shared_start(ours, theirs)
    tail = shared_start(ours[head:][::-1], theirs[head:][::-1])
    inner = _shared_runs(ours[head : len(ours) - tail], theirs[head : len(theirs) - tail])
    return Template(("".join(ours[:head]), *inner, "".join(ours[len(ours) - tail :])))


def shared_start(ours: Sequence[str], theirs: Sequence[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, ours, theirs)))


def _shared_runs(ours: list[str], theirs: list[str]) -> list[str]:
    ours, theirs = _both_ends(ours, ""), _both_ends(theirs, "\0gap")
    blocks = SequenceMatcher(None, ours, theirs).get_matching_blocks()
    runs = (ours[block.a : block.a + block.size] for block in blocks)
    # A label, such as "Name:", is short and still no chance.
    return ["".join(run) for run in runs if len(run) >= LEAST_TOKENS or run[1:] in ([":"], ["="])]


def _both_ends(tokens: list[str], gap: str) -> list[str]:
    if len(tokens) <= 2 * MOST_SEARCHED:
        return tokens
    return [*tokens[:MOST_SEARCHED], gap, *tokens[-MOST_SEARCHED:]]


def _tidied(template: Template, texts: Sequence[str]) -> Template:
    """Without what these texts share only by chance, or only for now."""
    is_long = [max(map(len, slot)) > LONG_FILLING for slot in template.slots(texts)]
    first, *inner, last = template.pieces
    meant = (
        piece
        for place, piece in enumerate(inner)
        if not (is_long[place] and is_long[place + 1])
        or len(WORD.findall(piece)) >= LEAST_WORDS_AMID_TEXT
        or re.match(r"\s*\n", piece)
    )
    return _without_dates(_fitted(Template((first, *meant, last)), texts))


def _fitted(template: Template, texts: Sequence[str]) -> Template:
    """A piece takes the white space that follows it, and gives a passage back its full stop."""
    pieces = list(template.pieces)
    for place, slot in enumerate(template.slots(texts)):
        opening = slot[0][: shared_start(min(slot), max(slot))]
        pieces[place] += opening.removesuffix(opening.lstrip())
        if max(map(len, slot)) > LONG_FILLING:
            pieces[place + 1] = pieces[place + 1].lstrip(".!?")
    return Template(tuple(pieces))


def _without_dates(template: Template) -> Template:
    """Logs of one month share its name, which next month's calls will not have."""
    pieces = list(template.pieces)
    for place in range(1, len(pieces)):
        pieces[place - 1] = _DATE_BEFORE_SLOT.sub("", pieces[place - 1])
        pieces[place] = _DATE_AFTER_SLOT.sub("", pieces[place])
    first, *inner, last = (part for piece in pieces for part in _ISO_DATE.split(piece))
    return Template((first, *filter(str.strip, inner), last))
