"""How a copy of an erased record is known, wherever it is stored."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

import polars as pl
from upath import UPath

from switchgate.personal.finding import found_in
from switchgate.personal.marks import tombstone
from switchgate.schemas.base import digest
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.notice import Notice
from switchgate.schemas.prompt import (
    Prompt,
    last_user_text,
    read_message,
    read_prompt,
    split_system,
)
from switchgate.store.corpus import Corpus
from switchgate.store.home import Home
from switchgate.store.runs import Run
from switchgate.tasks.engine.prompt import spoken
from switchgate.tasks.erase.records import Person
from switchgate.tasks.sample.sampler import history_hashes

# A note that has so many of a message's words in a row quotes it.
QUOTED_WORDS = 5


@dataclass(frozen=True)
class Reached:
    """What one of our own extensions erased, and what it leaves to do."""

    examples: list[str] = field(default_factory=list)
    # Those that hold a copy of such an example.
    runs: list[Run] = field(default_factory=list)
    # People's notes, any of which may quote a user, and the pages that are made from notes.
    notes: list[UPath] = field(default_factory=list)
    pages: list[UPath] = field(default_factory=list)
    unreached: list[Notice] = field(default_factory=list)


@dataclass(frozen=True)
class Traces:
    """It is read while the records are still in the corpus."""

    corpus: Corpus
    monitor: Monitor
    # The `row`, `key`, `fingerprint`, `source`, `source_id` and `batch_id` of each record.
    records: pl.DataFrame
    tombstones: frozenset[str]
    # One of these is set, unless an interrupted erasure is only being finished.
    person: Person | None = None
    oldest: datetime | None = None

    @property
    def home(self) -> Home:
        return self.corpus.home

    @cached_property
    def keys(self) -> set[str]:
        return set(self.records["key"])

    @cached_property
    def conversations(self) -> set[str]:
        """As a sample and a benchmark hold them."""
        return {digest(id_)[:16] for id_ in self.person.conversations} if self.person else set()

    @cached_property
    def requests(self) -> set[str]:
        """The hash of each record's messages."""
        prompts = self.corpus.each_row(self.records["row"].to_list(), ["prompt"])
        return {request_hash(read_prompt(one["prompt"])) for _, one in prompts if one["prompt"]}

    def theirs(self, prompts: Sequence[Prompt]) -> set[str]:
        """The hashes of those that only erased records asked. Many ask "Where is my order?"."""
        asked = {request_hash(one): last_user_text(one.messages) for one in prompts}
        earlier = {hash_ for hash_ in asked if tombstone("request", hash_) in self.tombstones}
        if not (found := asked.keys() & self.requests if asked else set()):
            return earlier
        is_alike = pl.col("last_user").is_in([asked[hash_] for hash_ in found])
        others = self.corpus.scan().filter(is_alike, ~pl.col("key").is_in(self.keys))
        staying = others.select(pl.col("prompt").drop_nulls().unique()).collect()["prompt"]
        return earlier | (found - {request_hash(read_prompt(one)) for one in staying})

    def texts(self) -> Iterator[str]:
        """All that was said in the records, but for their system prompts."""
        rows = self.records["row"].to_list()
        for _, one in self.corpus.each_row(rows, ["prompt", "last_user", "output"]):
            turns = split_system(read_prompt(one["prompt"]).messages)[1] if one["prompt"] else []
            answers = [read_message(one["output"])] if one["output"] else []
            yield from (one["last_user"] or "", *map(spoken, turns + answers))

    def quoting(self, notes: Sequence[UPath]) -> list[UPath]:
        said = {path: _phrases(path.read_bytes().decode(errors="replace")) for path in notes}
        wanted = set[str]().union(*said.values())
        texts = self.texts() if wanted else ()
        quoted = {phrase for text in texts for phrase in _phrases(text) & wanted}
        return [path for path, phrases in said.items() if not phrases.isdisjoint(quoted)]


def request_hash(prompt: Prompt) -> str:
    return history_hashes(prompt)[-1]


def _phrases(text: str) -> set[str]:
    """Each run of words that would be a quotation, and each personal value."""
    words = re.findall(r"\w+", text.casefold())
    runs = zip(*(words[at:] for at in range(QUOTED_WORDS)), strict=False)
    return {*map(" ".join, runs), *(one.value for one in found_in(text) if one.is_sure)}
