"""One stratum's records in their seeded order. Text is read only for those that are dealt."""

import hashlib
import random
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from switchgate.providers.draft import Unsendable
from switchgate.providers.requests import write_request
from switchgate.providers.variant import as_variant
from switchgate.schemas.base import Json, digest
from switchgate.schemas.model import Model
from switchgate.schemas.prompt import Prompt, calls_of, read_prompt, text_of
from switchgate.schemas.rows import Draw
from switchgate.store.corpus import Corpus
from switchgate.tasks.sample.strata import Frame

COLUMNS = [
    *("key", "source", "line", "conversation_id", "trace_id", "prompt"),
    *("input_tokens", "output_tokens", "output_bytes", "latency_ms"),
    *("platform", "project_id", "span_id", "timestamp"),
]
# Each record read costs the unpacking of its row group, so only a few spares are read early.
READ_AHEAD = 5


class Card(NamedTuple):
    """A drawn record. Its number is given when the whole sample is known."""

    draw: Draw
    prompt: str
    # Its place in the corpus.
    row: int


def seeded_order(seed: int, stratum: str, records: int, depth: int) -> list[int]:
    """The places of a stratum's first `depth` records, each as likely as any other."""
    return random.Random(f"{seed} {stratum}").sample(range(records), min(depth, records))


class Deck:
    def __init__(
        self, corpus: Corpus, id_: str, frame: Frame, seed: int, depth: int, models: Sequence[Model]
    ) -> None:
        self._corpus, self._id, self._models = corpus, id_, models
        self._size = frame.drawable.height
        order = seeded_order(seed, id_, self._size, depth)
        self._unread: list[tuple[int, str]] = frame.drawable[order].rows()
        # Each record read so far: its card, or the reason that it is set aside.
        self._read: list[Card | str] = []

    @property
    def available(self) -> int:
        """The records that can be drawn, as far as is known."""
        cards = len(self._cards())
        unsendable = len(self._read) - cards
        return cards if unsendable and not self._unread else self._size - unsendable

    def deal(self, count: int) -> list[Card]:
        """The first `count` records that every model's host can take; fewer if they run out."""
        while self._unread and (missing := count - len(self._cards())) > 0:
            batch = missing + READ_AHEAD
            places, self._unread = self._unread[:batch], self._unread[batch:]
            rows = self._corpus.read_rows([row for row, _ in places], COLUMNS)
            self._read += [self._card(row, rows[row], category) for row, category in places]
        return self._cards()[:count]

    def set_aside(self, count: int) -> Counter[str]:
        """Why records were passed over on the way to the first `count`."""
        dealt = accumulate(isinstance(one, Card) for one in self._read)
        passed = zip(self._read, dealt, strict=True)
        return Counter(one for one, ahead in passed if isinstance(one, str) and ahead < count)

    def unsendable_records(self) -> float:
        """In the whole stratum, at the rate among those that were read."""
        return self._size * (1 - len(self._cards()) / len(self._read)) if self._read else 0

    def _cards(self) -> list[Card]:
        return [one for one in self._read if isinstance(one, Card)]

    def _card(self, row: int, record: Json, category: str) -> Card | str:
        prompt = read_prompt(record["prompt"])
        if reason := why_unsendable(prompt, self._models):
            return reason
        *earlier, whole = history_hashes(prompt)
        conversation = record["conversation_id"] or record["trace_id"]
        draw = Draw(
            draw=0,
            stratum=self._id,
            category=category,
            spare=False,
            record=record["key"],
            source=record["source"],
            line=record["line"],
            conversation=conversation and digest(conversation)[:16],
            messages_hash=whole,
            earlier_hashes=earlier,
            logged_input_tokens=record["input_tokens"],
            logged_output_tokens=record["output_tokens"],
            logged_output_bytes=record["output_bytes"],
            logged_latency_ms=record["latency_ms"],
            platform=record["platform"],
            project_id=record["project_id"],
            trace_id=record["trace_id"],
            span_id=record["span_id"],
            logged_at=record["timestamp"] and record["timestamp"].isoformat(),
        )
        return Card(draw, record["prompt"], row)


def why_unsendable(prompt: Prompt, models: Sequence[Model]) -> str | None:
    for model in models:
        try:
            write_request(model, as_variant(model, prompt))
        except Unsendable as reason:
            return f"{reason} ({model.name})"
    return None


def history_hashes(prompt: Prompt) -> list[str]:
    """One for the conversation up to each message, by what was said and not how it was packed."""
    running, hashes = hashlib.sha256(), []
    for message in prompt.messages:
        said = (message.get("role"), text_of(message.get("content")), calls_of(message))
        running.update(digest(said).encode())
        hashes.append(running.hexdigest()[:16])
    return hashes
