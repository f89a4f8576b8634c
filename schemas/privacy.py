"""Personal data: its kinds, where it is masked, and what an erasure did."""

from collections.abc import Mapping
from typing import Literal, get_args

from pydantic import field_validator

from switchgate.schemas.base import Shape
from switchgate.schemas.notice import Notice
from switchgate.schemas.wording import counted, first_few

Kind = Literal["email", "phone", "card", "iban", "key"]
KINDS: tuple[Kind, ...] = get_args(Kind)
Masked = Literal["judges", "reports", "corpus"]

NOT_LOOKED_FOR = "Names and postal addresses are not looked for."
_NAMES: dict[Kind, str] = {
    "email": "an e-mail address",
    "phone": "a phone number",
    "card": "a card number",
    "iban": "an IBAN",
    "key": "an API key",
}


class Privacy(Shape):
    mask: list[Masked] = []

    @field_validator("mask", mode="before")
    @classmethod
    def _as_a_list(cls, given: object) -> object:
        return [given] if isinstance(given, str) else given


def holding(counts: Mapping[Kind, int], noun: str) -> str:
    """As in "12 records with an e-mail address, 3 with a card number". Empty where none is."""
    found = [(counts[kind], name) for kind, name in _NAMES.items() if counts.get(kind)]
    return ", ".join(
        f"{f'{count:,}' if place else counted(count, noun)} with {name}"
        for place, (count, name) in enumerate(found)
    )


class Erased(Shape):
    monitor: str
    records: int = 0
    # The Runs, searches and calibrations whose text was purged.
    runs: list[str] = []
    # Each by its id, with its benchmark or the suite.
    examples: list[str] = []
    notes: int = 0
    # Each copy that may be left.
    unreached: list[Notice] = []

    def in_words(self) -> str:
        """Empty where nothing was."""
        said = {
            counted(self.records, "record"): self.records,
            f"the text of {counted(len(self.runs), 'Run')} ({first_few(self.runs)})": self.runs,
            f"{counted(len(self.examples), 'example')} ({first_few(self.examples)})": self.examples,
            counted(self.notes, "note"): self.notes,
        }
        listed = "; ".join(words for words, any_ in said.items() if any_)
        return listed and f"Erased {listed}."
