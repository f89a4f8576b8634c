"""Makes a benchmark's versions: drawn, imported, topped up or refreshed. None ever changes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.act import Act
from switchgate.schemas.governance.benchmark import BenchmarkPurge, Description, Version
from switchgate.schemas.governance.example import Example
from switchgate.schemas.governance.rubric import Rubric
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.review import MAX_NOTE
from switchgate.schemas.wording import counted
from switchgate.store.governance.benchmarks import (
    description_of,
    examples_folder,
    examples_of,
    find_version,
    purged_versions,
)
from switchgate.store.governance.journal import Journal
from switchgate.store.runs import seed_for
from switchgate.tasks.classify.assignment import categorizer
from switchgate.tasks.governance.benchmark.alignment import alignment_check, todays_traffic
from switchgate.tasks.governance.benchmark.picking import Picker, shortfall
from switchgate.tasks.governance.benchmark.rubrics import keep_rubric
from switchgate.tasks.governance.example_files import MAX_EXAMPLES, read_benchmark


@dataclass(frozen=True)
class Curator:
    """One person's acts on one Monitor's benchmarks. Each returns the journal after it."""

    journal: Journal
    monitor: Monitor
    by: str

    def draw(self, name: str, size: int, rubric: Path, population: str | None) -> Journal:
        name = self._new_name(name)
        examples, about = self._drawn(name, size, population)
        return self._add(name, "drawn", examples, keep_rubric(self.journal, rubric), about)

    def take_in(self, name: str, file: Path, rubric: Path, about: Description) -> Journal:
        name, examples = self._new_name(name), self._imported(file)
        return self._add(name, "imported", examples, keep_rubric(self.journal, rubric), about)

    def refresh(
        self, name: str, size: int | None, rubric: Path | None, population: str | None
    ) -> Journal:
        old = self._newest(name)
        examples, about = self._drawn(old.benchmark, old.size if size is None else size, population)
        kept = keep_rubric(self.journal, rubric) if rubric else old.rubric
        return self._add(old.benchmark, "refreshed", examples, kept, about)

    def top_up(self, name: str, count: int | None, file: Path | None) -> Journal:
        old = self._newest(name)
        held = examples_of(self.journal, old)
        added, how = self._from_file(held, file) if file else self._toward_traffic(old, held, count)
        before = description_of(self.journal, old)
        about = before.model_copy(
            update={"method": f"{before.method.rstrip('. ')}. Version {old.version + 1} {how}"}
        )
        # The gap that this closes stays on the record, and with it the review that it calls for.
        found = alignment_check(old, self._traffic(), self.monitor.policy, self.by)
        return self._add(old.benchmark, "topped up", [*held, *added], old.rubric, about, found)

    def align(self, label: str) -> Journal:
        version, traffic = find_version(self.journal, label), self._traffic()
        if not traffic:
            raise self._no_traffic()
        return self.journal.add(alignment_check(version, traffic, self.monitor.policy, self.by))

    def purge(self, label: str) -> Journal:
        """The text of that version, or of all. Their figures, ids and scores stay."""
        found = find_version(self.journal, label)
        name, gone = found.benchmark, purged_versions(self.journal, found.benchmark)
        numbers = [found.version] if "@" in label else range(1, found.version + 1)
        acts = [BenchmarkPurge(by=self.by, benchmark=name, version=one) for one in numbers]
        journal = self.journal.add(*(act for act in acts if act.version not in gone))
        for number in numbers:
            journal.forget(examples_folder(name, number))
        return journal

    def _drawn(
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

    def _toward_traffic(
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

    def _from_file(self, held: list[Example], file: Path) -> tuple[list[Example], str]:
        ids, added = {example.id.casefold() for example in held}, self._imported(file)
        if taken := [example.id for example in added if example.id.casefold() in ids]:
            raise InputError(
                f'{file}: the benchmark has an example "{taken[0]}". Give it a new id.'
            )
        return added, f"added {len(added):,} from {file.name}."

    def _imported(self, file: Path) -> list[Example]:
        """They are categorized by the same rules as the traffic, so that the two compare."""
        if not (examples := read_benchmark(file)):
            raise InputError(f"{file} holds no example. Write one JSON object on each line.")
        category_of = categorizer(self.monitor)
        return [replace(one, category=category_of(one.category, one.last_user)) for one in examples]

    def _add(
        self,
        name: str,
        origin: Literal["drawn", "imported", "topped up", "refreshed"],
        examples: Sequence[Example],
        rubric: Rubric,
        about: Description,
        *before: Act,
    ) -> Journal:
        _check(examples, about)
        if self.monitor.zero_retention:
            examples = [replace(example, answer=None) for example in examples]
        journal, earlier = self.journal, self.journal.on(name, Version)
        number, index = len(earlier) + 1, {one.id: one.category or "" for one in examples}
        lines = msgspec.json.Encoder().encode_lines(examples)
        version = Version(
            by=self.by,
            note=journal.keep("descriptions", about.model_dump_json().encode()),
            benchmark=name,
            version=number,
            origin=origin,
            edition=earlier[-1].edition if origin == "topped up" else number,
            categories=dict(Counter(index.values()).most_common()),
            answers=sum(bool(example.answer) for example in examples),
            rubric=rubric,
            examples=journal.keep(examples_folder(name, number), lines),
            index=journal.keep("indexes", msgspec.json.encode(index)),
        )
        traffic, policy = self._traffic(), self.monitor.policy
        after = [alignment_check(version, traffic, policy, self.by)] if traffic else []
        return journal.add(*before, version, *after)

    def _new_name(self, name: str) -> str:
        if not re.fullmatch(r"\w[\w.-]{0,63}", name := name.strip().lower()):
            raise InputError(
                "A benchmark's name must be up to 64 letters, digits, dots and dashes."
            )
        if self.journal.on(name, Version):
            raise InputError(
                f"The benchmark {name} exists, and never changes. Choose another name, or add a "
                "version with `switchgate benchmark top-up` or `refresh`."
            )
        return name

    def _newest(self, label: str) -> Version:
        named = find_version(self.journal, label)
        if named != (newest := find_version(self.journal, named.benchmark)):
            raise InputError(f"A new version follows the newest, which is {newest.label}.")
        return newest

    def _dice(self, name: str, seed: int) -> str:
        """Under a seed fixed in the file, a refresh or a Run would else draw the same records."""
        return f"{seed} {name}@{len(self.journal.on(name, Version)) + 1}"

    def _picker(self, held: Sequence[Example]) -> Picker:
        if not (picker := Picker(self.journal.home, self.monitor, held)).traffic:
            raise self._no_traffic()
        return picker

    def _traffic(self) -> dict[str, int]:
        return dict(todays_traffic(self.journal.home, self.monitor))

    def _no_traffic(self) -> InputError:
        ingest = self.monitor.command("ingest")
        return InputError(f"{self.monitor.name} has no traffic in scope. Store some with {ingest}.")


def _check(examples: Sequence[Example], about: Description) -> None:
    if len(examples) > MAX_EXAMPLES:
        raise InputError(f"A benchmark may hold {MAX_EXAMPLES:,} examples at most.")
    for name, said in about:
        if not 0 < len(said.strip()) <= MAX_NOTE:
            raise InputError(f"--{name} must have 1 to {MAX_NOTE:,} characters.")
