"""Puts placeholders such as [CARD_1] where personal data stood."""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any, TypeVar, cast

from msgspec.structs import replace

from switchgate.personal.finding import Found, found_in, texts_in
from switchgate.schemas.base import Json, digest
from switchgate.schemas.privacy import KINDS, Kind, Masked
from switchgate.schemas.prompt import Prompt
from switchgate.schemas.wording import unescaped

PLACEHOLDER = re.compile(rf"\[(?:{'|'.join(KINDS).upper()})_[0-9]+\]")

T = TypeVar("T")
Masking = Callable[[Any], Any]


class Mask:
    """One placeholder for each value in the JSON that it is made for, numbered in their order."""

    def __init__(self, *values: object) -> None:
        self._placeholders: dict[str, str] = {}
        self._numbers = Counter[Kind]()
        # The kind of each number that is known, by its first half and by its second.
        self._halves: dict[tuple[str, str], Kind] = {}
        texts = [*texts_in(values)]
        # A model that writes a placeholder itself must not seem to have given the real value.
        self._taken = {one for text in texts for one in PLACEHOLDER.findall(text)}
        found = [one for text in texts for one in found_in(text)]
        for one in sorted(found, key=lambda one: not one.is_sure):
            self._placeholder(one)

    @classmethod
    def of_pair(cls, prompt: Prompt, *answers: Json | None) -> "Mask":
        """The same in either order of the answers, so that no number tells whose one is."""
        return cls(prompt.tools, prompt.messages, sorted(answers, key=digest), prompt.settings)

    def __call__(self, value: T) -> T:
        """A copy of a text, a prompt or any JSON."""
        return cast(T, self._masked(value))

    def _masked(self, value: Any) -> Any:
        match value:
            case str():
                return self._keeping_json(value)
            case int():
                return value if (masked := self._text(str(value))) == str(value) else masked
            case list():
                return [self._masked(item) for item in value]
            case dict():
                return {self._text(key): self._masked(item) for key, item in value.items()}
            case Prompt(messages, tools, settings):
                return replace(
                    value, messages=self(messages), tools=self(tools), settings=self(settings)
                )
        return value

    def _keeping_json(self, text: str) -> str:
        """In JSON, escapes may hide a value, and a placeholder for a bare number needs quotes."""
        if (masked := self._text(plain := unescaped(text))) == plain:
            return text
        if text.lstrip().startswith(("{", "[")) and not _is_json(masked):
            with suppress(ValueError, RecursionError):
                return json.dumps(self._masked(json.loads(text)), ensure_ascii=False)
        return masked

    def _text(self, text: str) -> str:
        pieces, end = [], 0
        for one in found_in(text):
            if placeholder := self._placeholder(one):
                pieces += [text[end : one.start], placeholder]
                end = one.end
        return "".join([*pieces, text[end:]])

    def _placeholder(self, found: Found) -> str | None:
        """A card number with one wrong digit fails its test, yet gives the right one away."""
        if found.value in self._placeholders:
            return self._placeholders[found.value]
        halves = _halves_of(found.value) if found.kind in ("phone", "card", "iban") else []
        if found.is_sure:
            self._halves |= dict.fromkeys(halves, found.kind)
        near = (self._halves[half] for half in halves if half in self._halves)
        if kind := found.kind if found.is_sure else next(near, None):
            self._placeholders[found.value] = self._next(kind)
        return self._placeholders.get(found.value)

    def _next(self, kind: Kind) -> str:
        while True:
            self._numbers[kind] += 1
            if (placeholder := f"[{kind.upper()}_{self._numbers[kind]}]") not in self._taken:
                return placeholder


def for_reports(mask: Collection[Masked], *pair: Any) -> Masking:
    """What a report or a sheet does to each text of a prompt and its answers, or to a lone text."""
    if "reports" not in mask:
        return lambda value: value
    return Mask.of_pair(*pair) if pair else lambda value: Mask(value)(value)


def unnumbered(masked: str) -> str:
    """For comparing masked texts, whose numbers depend on what else was masked with them."""
    return PLACEHOLDER.sub(lambda one: one[0].rstrip("]0123456789") + "]", masked)


def _halves_of(number: str) -> list[tuple[str, str]]:
    """A little under half, so that one is whole after a digit is changed, lost, added or moved."""
    size = 7 if len(number) > 12 else 5
    return [("first", number[:size]), ("last", number[-size:])]


def _is_json(text: str) -> bool:
    with suppress(ValueError, RecursionError):
        json.loads(text)
        return True
    return False
