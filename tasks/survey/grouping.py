"""Tells the versions of one templated prompt from different prompts that have text in common.

Texts are taken as one template until a slot of it shows that they are not: it holds instructions,
and no name, date or retrieved passage. They are then parted by what that slot holds, and each part
is looked at again.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from switchgate.tasks.survey.template import WORD, Template, shared_by

# With fewer versions than this, a difference is more likely another prompt than a filling.
MANY_VERSIONS = 5
# A name or a plan has at most this many ordinary words.
VALUE_WORDS = 2
MOST_PHRASE_WORDS = 15
SHORT_PROMPT_WORDS = 30
# It takes this many fixed words for free text to be a template's filling.
LEAST_FIXED_WORDS = 4
PHRASE_WORDS, EDGE_WORDS = 3, 10
# Text that this share of the calls have in a slot is a prompt of their own.
OWN_PROMPT_SHARE = 0.15
# So are up to this many texts, if they are used for longer than a conversation lasts.
MOST_OWN_PROMPTS, LEAST_CALLS_EACH = 40, 10

_MATERIAL = (
    r"(?:context|kontext|document|dokument|passage|source|excerpt|extract|article|knowledge|result"
    r"|reference|snippet|chunk|retriev|transcript|history|memory|memories|profile|\bdocs?\b|\bfaq)"
)
# As in "Context:", "<documents>" or "## Sources", and perhaps the number of the first.
_MATERIAL_LABEL = re.compile(rf"{_MATERIAL}[^.!?]{{0,40}}[:>\n][^.!?]{{0,20}}\Z", re.IGNORECASE)
_LEADS_IN = re.compile(rf"(?:{_MATERIAL}.{{0,60}}|[:>=\"`\[{{#-]\s*)\Z", re.IGNORECASE | re.DOTALL)
_VALUE_LABEL = re.compile(r"[:=]\W*\Z")
_SECOND_SENTENCE = re.compile(r"(?:[.!?]\s|[\u3002\n])\W*\w")
_TASK_LABEL = re.compile(r"(?:task|instruction|role|job|goal|rule|guideline)s?\W*\Z", re.IGNORECASE)
_NAME_PARTICLES = frozenset({"al", "bin", "da", "de", "del", "der", "di", "la", "van", "von"})


class Version(NamedTuple):
    text: str
    calls: int


# Some versions of a group, by their places in it.
Part = list[int]


def templates_of(versions: Sequence[Version]) -> Iterator[tuple[Template, list[Version]]]:
    """Each template with its versions. A text that is like no other is a template without slots."""
    waiting = [list(versions)] if versions else []
    while waiting:
        group = waiting.pop()
        template = shared_by([version.text for version in group])
        if parts := next(filter(None, _partings(template, group)), None):
            waiting += ([group[place] for place in part] for part in parts)
        else:
            yield template, group


def _partings(template: Template, group: list[Version]) -> Iterator[list[Part] | None]:
    for place, fillings in enumerate(template.slots(version.text for version in group)):
        slot = _Slot(template, place, fillings, [version.calls for version in group])
        is_filled = slot.holds_values() or slot.holds_phrases() or slot.holds_material()
        yield None if is_filled else slot.parts()


class _Slot:
    def __init__(
        self, template: Template, place: int, fillings: Sequence[str], calls: list[int]
    ) -> None:
        self.template, self.fillings, self.calls = template, fillings, calls
        self.before = " ".join(template.pieces[: place + 1])[-200:]
        self.is_enclosed = len(WORD.findall(" ".join(template.pieces[place + 1 :]))) >= PHRASE_WORDS
        self.words = [_ordinary_words(filling) for filling in fillings]
        self.branches = _branches(self.words)
        self.recurring = [part for part in self.branches if self._calls_of(part) > 1]

    def holds_values(self) -> bool:
        """Whether it holds such things as names, dates and ids."""
        if len(set(self.fillings)) == 1:
            return True
        common = set.intersection(*map(set, self.words))
        most = max(sum(word not in common for word in words) for words in self.words)
        if not self.template.words or most > VALUE_WORDS:
            return False
        if _VALUE_LABEL.search(self.before):
            return True
        opens_sentence = re.search(r"[.!?]\s+\Z", self.before)
        if opens_sentence and most and self._is_few(set(map(tuple, self.words))):
            return False
        if len(self.fillings) >= MANY_VERSIONS or self.template.words >= SHORT_PROMPT_WORDS:
            return True
        # "You are a poet" and "You are a lawyer" are two prompts.
        has_digits = all(re.search(r"\d", filling) for filling in self.fillings)
        return not most and (has_digits or not opens_sentence)

    def holds_phrases(self) -> bool:
        """Whether it holds a few words within a line, such as a product or a ticket's subject."""
        longest = max(map(len, self.words))
        if longest > min(MOST_PHRASE_WORDS, self.template.words) or _TASK_LABEL.search(self.before):
            return False
        if _VALUE_LABEL.search(self.before):
            return len(self.fillings) >= MANY_VERSIONS
        is_inline = re.search(r"[\w,] \Z", self.before)
        return bool(is_inline) and self.is_enclosed and not self._is_few(self.branches)

    def holds_material(self) -> bool:
        """Whether it holds text that is given to the model to read, such as retrieved passages."""
        if _MATERIAL_LABEL.search(self.before):
            return not self._ends_in_instructions()
        if self.template.words < LEAST_FIXED_WORDS:
            return False
        shares = [self._calls_of(part) / sum(self.calls) for part in self.recurring]
        largest, is_few = max(shares, default=0), self._is_few(self.branches)
        if _LEADS_IN.search(self.before) and not _TASK_LABEL.search(self.before):
            is_pool = len(self.branches) > 2 and self.is_enclosed
            return largest < 0.5 if is_pool or not is_few else not largest
        count = len(self.branches)
        are_lasting = count <= MOST_OWN_PROMPTS and sum(self.calls) >= LEAST_CALLS_EACH * count
        if is_few or are_lasting or largest >= OWN_PROMPT_SHARE:
            return False
        # Many prompts open with the same sentence, and that alone makes no template of them.
        fixed = " ".join(self.template.pieces).strip()
        return bool(_SECOND_SENTENCE.search(fixed)) or sum(shares) < 0.5

    def parts(self) -> list[Part]:
        """Each branch that recurs, and the other versions together for another look."""
        places = range(len(self.words))
        # Names and dates stay together, whatever else is in the slot.
        values = [place for place in places if len(self.words[place]) <= VALUE_WORDS]
        if 0 < len(values) < len(places):
            return [values, sorted(set(places).difference(values))]
        if not self.recurring:
            return self.branches
        others = [part[0] for part in self.branches if self._calls_of(part) == 1]
        return [*self.recurring, *filter(None, [others])]

    def _ends_in_instructions(self) -> bool:
        """Whether passages of all kinds are followed by one of a few texts."""
        openings = (
            {tuple(self.words[place][:EDGE_WORDS]) for place in part} for part in self.branches
        )
        return self._is_few(self.branches) and all(len(found) > 2 for found in openings)

    def _calls_of(self, part: Part) -> int:
        return sum(self.calls[place] for place in part)

    @staticmethod
    def _is_few(things: set[tuple[str, ...]] | list[Part]) -> bool:
        return len(things) < MANY_VERSIONS


def _ordinary_words(text: str) -> list[str]:
    """Without numbers, ids, addresses and names. A long text is known by its two ends."""
    ends = text if len(text) < 20_000 else f"{text[:10_000]} {text[-10_000:]}"
    words = (word for word in WORD.findall(ends) if word not in _NAME_PARTICLES)
    return [word for word in words if not word.istitle() and word.replace("'", "").isalpha()]


def _branches(fillings: list[list[str]]) -> list[Part]:
    """Fillings belong together when they open or close with a phrase that no other has."""
    owners: dict[str, Part] = defaultdict(list)
    for place, words in enumerate(fillings):
        for phrase in _edge_phrases(words):
            owners[phrase].append(place)
    texts = [f" {' '.join(words)} " for words in fillings]
    left, branches = set(range(len(fillings))), []
    for phrase, part in sorted(owners.items(), key=lambda item: (-len(item[1]), item[0])):
        if 1 < len(part) < len(fillings) and left.issuperset(part):
            others = (texts[place] for place in set(range(len(texts))).difference(part))
            if phrase.count(" ") <= PHRASE_WORDS or not any(phrase in text for text in others):
                branches.append(part)
                left.difference_update(part)
    return branches + [[place] for place in sorted(left)]


def _edge_phrases(words: list[str]) -> set[str]:
    starts = range(max(1, len(words) - PHRASE_WORDS + 1))
    at_edges = {*starts[:EDGE_WORDS], *starts[-EDGE_WORDS:]}
    return {f" {' '.join(words[start : start + PHRASE_WORDS])} " for start in at_edges}
