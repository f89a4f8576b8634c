"""Draws a stratum's records in their seeded order. Only those that are drawn are read."""

import hashlib
import os
import random
import weakref
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from statistics import fmean
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple, Self

import msgspec
import polars as pl
from msgspec.structs import replace

from switchgate.providers.draft import Unsendable
from switchgate.providers.requests import write_request
from switchgate.providers.variant import as_variant
from switchgate.schemas.base import Json, digest
from switchgate.schemas.model import Model
from switchgate.schemas.prompt import Prompt, calls_of, read_prompt, text_of
from switchgate.schemas.rows import Draw, DrawText
from switchgate.store.corpus import Corpus
from switchgate.tasks.sample.strata import Frame

COLUMNS = [
    *("key", "source", "line", "conversation_id", "trace_id", "prompt"),
    *("input_tokens", "output_tokens", "output_bytes", "latency_ms"),
    *("platform", "project_id", "span_id", "timestamp"),
]
# Each record read costs the unpacking of its row group, so only a few spares are read early.
READ_AHEAD = 5
# How far past its need a stratum is searched, for conversations and for records set aside.
SEARCH_DEPTH = 20
TEXT_IN_MEMORY = 16_000_000


class Pick(NamedTuple):
    """A drawn record. Its number is given when the whole sample is known."""

    draw: Draw
    # Where its text lies in the buffer.
    text: slice
    # Where it is a task's first step, the others.
    later: Sequence["Pick"] = ()


class TextBuffer:
    """The drawn records' text. Past a few megabytes it moves to a file that has no name."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(TEXT_IN_MEMORY)  # noqa: SIM115 (it lasts as long as this)
        weakref.finalize(self, self._file.close)
        # The places of the sample's texts, in the order of its draws.
        self.drawn: list[slice] = []

    def add(self, prompt: str, output: str | None, truth: str | None) -> slice:
        start = self._file.seek(0, os.SEEK_END)
        return slice(
            start, start + self._file.write(msgspec.msgpack.encode([prompt, output, truth]))
        )

    def numbered(self, pick: Pick, **fields: Any) -> list[Draw]:
        """Give a pick and its later steps the next numbers of the sample, and these fields."""
        start, steps = len(self.drawn), [pick, *pick.later]
        self.drawn += [one.text for one in steps]
        return [
            replace(one.draw, draw=start + step, step=step, steps=len(steps), **fields)
            for step, one in enumerate(steps)
        ]

    def __iter__(self) -> Iterator[DrawText]:
        for draw, place in enumerate(self.drawn):
            self._file.seek(place.start)
            prompt, output, truth = msgspec.msgpack.decode(
                self._file.read(place.stop - place.start)
            )
            yield DrawText(draw=draw, prompt=prompt, output=output, truth=truth)


class RecordReader:
    """Reads drawn records from the corpus, one at a time."""

    def __init__(
        self,
        corpus: Corpus,
        models: Sequence[Model],
        tasks: pl.DataFrame | None,
        *,
        with_answers: bool,
        with_truth: bool,
    ) -> None:
        """`tasks` has the `row` of each one's first step, and the rows of all its `steps`."""
        self._corpus, self._models, self._tasks = corpus, models, tasks
        self._columns = COLUMNS + ["output"] * with_answers + ["truth"] * with_truth
        self.texts = TextBuffer()
        # By row. The lanes of a sequential Run overlap, and a record is read once for all.
        self._read: dict[int, Pick | str] = {}

    def read(self, stratum: str, categories: Mapping[int, str]) -> list[Pick | str]:
        """For each of these rows in turn, its pick or the reason that it is set aside."""
        unread = [row for row in categories if row not in self._read]
        steps = {row: [row] for row in unread}
        if self._tasks is not None:
            steps = dict(self._tasks.filter(pl.col("row").is_in(unread)).rows())
        category_of = {step: categories[row] for row in steps for step in steps[row]}
        records = self._corpus.each_row([*category_of], self._columns) if unread else ()
        picks = {row: self._pick(record, stratum, category_of[row]) for row, record in records}
        self._read |= {row: _as_task([picks[step] for step in steps[row]]) for row in steps}
        return [self._read[row] for row in categories]

    def _pick(self, record: Json, stratum: str, category: str) -> Pick | str:
        prompt = read_prompt(record["prompt"])
        if reason := why_unsendable(prompt, self._models):
            return reason
        *earlier, whole = history_hashes(prompt)
        conversation = record["conversation_id"] or record["trace_id"]
        draw = Draw(
            draw=0,
            stratum=stratum,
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
        text = self.texts.add(record["prompt"], record.get("output"), record.get("truth"))
        return Pick(draw, text)


def _as_task(steps: Sequence[Pick | str]) -> Pick | str:
    """One step that cannot be sent sets the whole task aside."""
    if reason := next((one for one in steps if isinstance(one, str)), None):
        return reason
    first, *later = (one for one in steps if isinstance(one, Pick))
    return first._replace(later=later)


def mean_steps(draws: Sequence[Draw]) -> float:
    return fmean([one.steps for one in draws if not one.spare and not one.step] or [1])


def seeded_order(seed: int, stratum: str, records: int, depth: int) -> list[int]:
    """The places of a stratum's first `depth` records, each as likely as any other."""
    return random.Random(f"{seed} {stratum}").sample(range(records), min(depth, records))


class Sampler:
    def __init__(self, reader: RecordReader, id_: str, order: pl.DataFrame, records: int) -> None:
        """`order` has the `row` and `category` of the first of so many records."""
        self._reader, self._id, self._size = reader, id_, records
        self._unread: list[tuple[int, str]] = order.select("row", "category").rows()
        # Each record read so far: its pick, or the reason that it is set aside.
        self._read: list[Pick | str] = []

    @classmethod
    def shuffled(cls, reader: RecordReader, id_: str, frame: Frame, seed: int, depth: int) -> Self:
        records = frame.drawable.height
        return cls(reader, id_, frame.drawable[seeded_order(seed, id_, records, depth)], records)

    @property
    def available(self) -> int:
        """The records that can be drawn, as far as is known."""
        picks = len(self._picks())
        unsendable = len(self._read) - picks
        return picks if unsendable and not self._unread else self._size - unsendable

    def take(self, count: int) -> list[Pick]:
        """The first `count` records that every model's host can take; fewer if they run out."""
        while self._unread and (missing := count - len(self._picks())) > 0:
            batch = missing + READ_AHEAD
            places, self._unread = self._unread[:batch], self._unread[batch:]
            self._read += self._reader.read(self._id, dict(places))
        return self._picks()[:count]

    def set_aside(self, count: int) -> Counter[str]:
        """Why records were passed over on the way to the first `count`."""
        taken = accumulate(isinstance(one, Pick) for one in self._read)
        passed = zip(self._read, taken, strict=True)
        return Counter(one for one, ahead in passed if isinstance(one, str) and ahead < count)

    def unsendable_records(self) -> float:
        """In the whole stratum, at the rate among those that were read."""
        return self._size * (1 - len(self._picks()) / len(self._read)) if self._read else 0

    def _picks(self) -> list[Pick]:
        return [one for one in self._read if isinstance(one, Pick)]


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
