"""Where a version's new examples come from: today's traffic, or a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.benchmark import Description, Version
from switchgate.schemas.governance.example import Example
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.wording import counted
from switchgate.store.governance.journal import Journal
from switchgate.store.runs import seed_for
from switchgate.tasks.classify.categories import categorizer
from switchgate.tasks.governance.benchmark.alignment import (
    require_traffic,
)
from switchgate.tasks.governance.benchmark.picking import Picker, shortfall
from switchgate.tasks.governance.example_files import MAX_EXAMPLES, read_benchmark


@dataclass(frozen=True)
class Sources:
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
        category_of = categorizer(self.monitor)
        return [replace(one, category=category_of(one.category, one.last_user)) for one in examples]

    def _dice(self, name: str, seed: int) -> str:
        """Under a seed fixed in the file, a refresh or a Run would else draw the same records."""
        return f"{seed} {name}@{len(self.journal.on(name, Version)) + 1}"

    def _picker(self, held: Sequence[Example]) -> Picker:
        picker = Picker(self.journal.home, self.monitor, held)
        require_traffic(picker.traffic, self.monitor)
        return picker
