"""Makes a benchmark's versions: drawn, imported, topped up or refreshed. None ever changes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.act import Act
from switchgate.schemas.governance.benchmark import (
    Description,
    Origin,
    Rubric,
    Version,
)
from switchgate.schemas.governance.example import Example
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.review import MAX_NOTE
from switchgate.tasks.governance.benchmark.alignment import Traffic, alignment_check, todays_traffic
from switchgate.tasks.governance.benchmark.rubrics import keep_rubric
from switchgate.tasks.governance.benchmark.sources import ExampleSources
from switchgate.tasks.governance.benchmark.versions import (
    description_of,
    examples_folder,
    examples_of,
    find_version,
)
from switchgate.tasks.governance.examples import MAX_EXAMPLES
from switchgate.tasks.governance.journal import Journal


@dataclass(frozen=True)
class Curator:
    """One person's acts on one Monitor's benchmarks. Each returns the journal after it."""

    journal: Journal
    monitor: Monitor
    by: str

    def draw(self, name: str, size: int, rubric: Path, population: str | None) -> Journal:
        name = self._new_name(name)
        examples, about = self._sources.drawn(name, size, population)
        return self._add(name, "drawn", examples, keep_rubric(self.journal, rubric), about)

    def take_in(self, name: str, file: Path, rubric: Path, about: Description) -> Journal:
        name, examples = self._new_name(name), self._sources.imported(file)
        return self._add(name, "imported", examples, keep_rubric(self.journal, rubric), about)

    def refresh(
        self, name: str, size: int | None, rubric: Path | None, population: str | None
    ) -> Journal:
        old = self._newest(name)
        examples, about = self._sources.drawn(
            old.benchmark, old.size if size is None else size, population
        )
        kept = keep_rubric(self.journal, rubric) if rubric else old.rubric
        return self._add(old.benchmark, "refreshed", examples, kept, about)

    def top_up(self, name: str, count: int | None, file: Path | None) -> Journal:
        old = self._newest(name)
        held = examples_of(self.journal, old)
        if file:
            added, how = self._sources.from_file(held, file)
        else:
            added, how = self._sources.toward_traffic(old, held, count)
        before = description_of(self.journal, old)
        about = before.model_copy(
            update={"method": f"{before.method.rstrip('. ')}. Version {old.version + 1} {how}"}
        )
        # The gap that this closes stays on the record, and with it the review that it calls for.
        found = alignment_check(old, self._traffic(), self.monitor.policy, self.by)
        return self._add(old.benchmark, "topped up", [*held, *added], old.rubric, about, found)

    def _add(
        self,
        name: str,
        origin: Origin,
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
            note_file=journal.keep("descriptions", about.model_dump_json().encode()),
            benchmark=name,
            version=number,
            origin=origin,
            edition=earlier[-1].edition if origin == "topped up" else number,
            categories=dict(Counter(index.values()).most_common()),
            answers=sum(bool(example.answer) for example in examples),
            rubric=rubric,
            examples_file=journal.keep(examples_folder(name, number), lines),
            index_file=journal.keep("indexes", msgspec.json.encode(index)),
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

    def _traffic(self) -> Traffic:
        return todays_traffic(self.journal.home, self.monitor)

    @property
    def _sources(self) -> ExampleSources:
        return ExampleSources(self.journal, self.monitor)


def _check(examples: Sequence[Example], about: Description) -> None:
    if len(examples) > MAX_EXAMPLES:
        raise InputError(f"A benchmark may hold {MAX_EXAMPLES:,} examples at most.")
    for name, said in about:
        if not 0 < len(said.strip()) <= MAX_NOTE:
            raise InputError(f"--{name} must have 1 to {MAX_NOTE:,} characters.")
