"""Where a version's new examples come from: today's traffic, by category, or a file."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path

import polars as pl
from msgspec.structs import replace

from switchgate.schemas.base import digest
from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.benchmark import Description, Version
from switchgate.schemas.governance.example import Example
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.policy import Policy
from switchgate.schemas.prompt import read_message, read_prompt
from switchgate.schemas.wording import counted
from switchgate.stats.allocation import apportion
from switchgate.store.home import Home
from switchgate.store.runs import seed_for
from switchgate.store.scope import REPLAYABLE
from switchgate.tasks.classify.categories import Classifier, classify_corpus, rules_of
from switchgate.tasks.governance.benchmark.alignment import (
    Traffic,
    gaps_of,
    recent_records,
    require_traffic,
)
from switchgate.tasks.governance.examples import MAX_EXAMPLES, read_benchmark
from switchgate.tasks.governance.journal import Journal

COLUMNS = ["prompt", "output", "conversation_id", "trace_id"]
DRAWN_ID = "e" + pl.col("fingerprint").str.head(12)
# A top-up also fills a category that is this far under its share of the traffic.
SHORT_BY = 0.05
# It adds at most so many times the benchmark's size. Past that, a refresh is the better cure.
MOST_GROWTH = 3


class Picker:
    """Over the replayable records that are not among the examples already held."""

    def __init__(self, home: Home, monitor: Monitor, held: Sequence[Example] = ()) -> None:
        self._corpus, self._held = classify_corpus(home, monitor), held
        named = recent_records(self._corpus, monitor).select(
            "row", "category", id=DRAWN_ID, replayable=REPLAYABLE
        )
        records, ids = named.collect(), [example.id for example in held]
        self.traffic: Traffic = dict(records.group_by("category").len().iter_rows())
        free = records.filter("replayable", ~pl.col("id").is_in(ids)).sort("id", "category", "row")
        self._free = free.unique("id", keep="first", maintain_order=True)

    @property
    def available(self) -> int:
        return self._free.height

    def pick(self, count: int, seed: str, among: Sequence[str] = ()) -> list[Example]:
        """So that the categories, or those named, come nearest to their shares of the traffic."""
        weights = {id_: self.traffic[id_] for id_ in among or self.traffic}
        have = Counter(example.category or "" for example in self._held)
        room = dict(self._free.group_by("category").len().iter_rows())
        places = list(self._places(apportion(count, weights, have, room), seed))
        rows = self._corpus.read_rows([row for row, _, _ in places], COLUMNS)
        return [_example(rows[row], category, id_) for row, category, id_ in places]

    def _places(self, sizes: Mapping[str, int], seed: str) -> Iterator[tuple[int, str, str]]:
        frames = self._free.select("row", "category", "id").partition_by("category", as_dict=True)
        for category, size in sorted(sizes.items()):
            frame = frames[(category,)]
            chosen = random.Random(f"{seed} {category}").sample(range(frame.height), size)
            yield from frame[chosen].rows()


def shortfall(version: Version, traffic: Traffic, policy: Policy) -> tuple[int, list[str]]:
    """How many examples bring the short categories to production's shares, and which those are.

    What is added thins out the others, so some may become short in turn.
    """
    whole, size = sum(traffic.values()), version.size
    shares = {id_: count / whole for id_, count in traffic.items()}
    have = Counter(version.categories)
    short, goal = {gap.category for gap in gaps_of(version, traffic, policy)}, size
    while True:
        short |= {id_ for id_, share in shares.items() if share - have[id_] / goal > SHORT_BY}
        rest = size - sum(have[id_] for id_ in short)
        rest_share = (whole - sum(traffic[id_] for id_ in short)) / whole
        needed = ceil(round(rest / rest_share, 9)) if rest_share else size * (1 + MOST_GROWTH)
        if (needed := min(needed, size * (1 + MOST_GROWTH))) <= goal:
            return goal - size, sorted(short)
        goal = needed


def _example(record: Mapping[str, str], category: str, id_: str) -> Example:
    conversation = record["conversation_id"] or record["trace_id"]
    answer = read_message(record["output"]) if record["output"] else None
    prompt = read_prompt(record["prompt"])
    return Example(id_, prompt, answer, category, conversation and digest(conversation)[:16])


@dataclass(frozen=True)
class ExampleSources:
    journal: Journal
    monitor: Monitor

    def drawn(
        self, name: str, size: int, population: str | None
    ) -> tuple[list[Example], Description]:
        if not 0 < size <= MAX_EXAMPLES:
            raise InputError(f"--size must be from 1 to {MAX_EXAMPLES:,}.")
        monitor, picker, seed = self.monitor, self._picker([]), seed_for(self.monitor)
        if picker.available < size:
            raise InputError(
                f"Today's traffic has {counted(picker.available, 'replayable record')}, and the "
                f"benchmark needs {size:,}. Ingest more, or give a smaller --size."
            )
        days, records = monitor.policy.traffic_days, sum(picker.traffic.values())
        return picker.pick(size, self._dice(name, seed)), Description(
            population=population or f"The traffic in scope of {monitor.name}.",
            sources=f"The corpus: {counted(records, 'record')} of its latest {days} days.",
            method=f"At random within each category, by its share of the traffic (seed {seed}).",
        )

    def toward_traffic(
        self, old: Version, held: list[Example], count: int | None
    ) -> tuple[list[Example], str]:
        picker, seed = self._picker(held), seed_for(self.monitor)
        needed, short = shortfall(old, picker.traffic, self.monitor.policy)
        if count is None and not needed:
            raise InputError(
                f"No category of {old.label} is short of its share of the traffic. "
                "To enlarge it all the same, give --add N."
            )
        dice = self._dice(old.benchmark, seed)
        added = picker.pick(needed, dice, short) if count is None else picker.pick(count, dice)
        if not added:
            raise InputError(
                f"Today's traffic has no further replayable record of {', '.join(short) or 'any'}. "
                "Ingest more, or give examples of your own with --file."
            )
        return added, f"added {len(added):,} from the corpus, toward its shares (seed {seed})."

    def from_file(self, held: list[Example], file: Path) -> tuple[list[Example], str]:
        ids, added = {example.id.casefold() for example in held}, self.imported(file)
        if taken := [example.id for example in added if example.id.casefold() in ids]:
            raise InputError(
                f'{file}: the benchmark has an example "{taken[0]}". Give it a new id.'
            )
        return added, f"added {len(added):,} from {file.name}."

    def imported(self, file: Path) -> list[Example]:
        """They are categorized by the same rules as the traffic, so that the two compare."""
        if not (examples := read_benchmark(file)):
            raise InputError(f"{file} holds no example. Write one JSON object on each line.")
        home, asked = self.journal.home, [one.last_user for one in examples]
        classifier = Classifier(home, rules_of(home, self.monitor))
        ids = classifier.categories([one.category for one in examples], asked)
        return [replace(one, category=id_) for one, id_ in zip(examples, ids, strict=True)]

    def _dice(self, name: str, seed: int) -> str:
        """Under a seed fixed in the file, a refresh or a Run would else draw the same records."""
        return f"{seed} {name}@{len(self.journal.on(name, Version)) + 1}"

    def _picker(self, held: Sequence[Example]) -> Picker:
        picker = Picker(self.journal.home, self.monitor, held)
        require_traffic(picker.traffic, self.monitor)
        return picker
