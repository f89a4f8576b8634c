"""The regression suite: every example ever enrolled, and whatever its file adds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.example import Example
from switchgate.schemas.governance.regression import (
    Enrolment,
    Erasure,
    SuiteEntry,
)
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.notice import Finding, warning
from switchgate.schemas.wording import counted, first_few
from switchgate.tasks.governance.examples import read_suite, suite_line
from switchgate.tasks.governance.journal import Journal, file_name


def enrolled(journal: Journal) -> dict[str, SuiteEntry]:
    """By key. A later entry for the same request corrects its id, category or answer."""
    entries: dict[str, SuiteEntry] = {}
    for act in journal.acts:
        if isinstance(act, Enrolment):
            entries |= {entry.key: entry for entry in act.entries}
        elif isinstance(act, Erasure):
            entries.pop(act.key, None)
    return entries


@dataclass(frozen=True)
class GatheredSuite:
    # By key, in the order that they came.
    examples: dict[str, Example]
    # Enrolled, and no longer in the file. They are run all the same.
    dropped: list[Example]
    # Erased, and still in the file. They are not run.
    erased: list[Example]
    # Enrolled, and given another answer or failure category by the file. The stored ones count.
    edited: list[Example]
    monitor: Monitor

    @property
    def entries(self) -> list[SuiteEntry]:
        return [entry_of(example) for example in self.examples.values()]

    def findings(self) -> Iterator[Finding]:
        """Where the suite and its file differ."""
        if self.dropped:
            said = f"The suite's file does not hold {some_of(self.dropped)}. The suite only grows, "
            said += "so the stored copy of each is run."
            yield warning("suite_dropped", "", said)
        if self.erased:
            said = f"The suite's file still holds {some_of(self.erased)}, erased and so not run. "
            yield warning("suite_erased", "", f"{said}Delete those lines.")
        if self.edited:
            file = str(self.monitor.locate(self.monitor.regression.file or ""))
            said = f"The suite's file changes the answer or category of {some_of(self.edited)}. "
            said += "The stored ones count. Undo the edit, or replace the stored answers with "
            said += f"{self.monitor.command('regression add', file)}."
            yield warning("suite_edited", "", said)


def some_of(examples: Sequence[Example]) -> str:
    return f"{counted(len(examples), 'example')} ({first_few([one.id for one in examples])})"


def gather_suite(journal: Journal, monitor: Monitor, more: Iterable[Example] = ()) -> GatheredSuite:
    """It stores nothing. An example is its request, so editing that adds one and drops none."""
    kept = [stored_example(journal, entry) for entry in enrolled(journal).values()]
    in_file, gone = examples_in_file(monitor), {act.key for act in journal.of(Erasure)}
    gone -= enrolled(journal).keys()
    examples = {one.key: _retained(one, monitor) for one in kept}
    for key, one in in_file.items():
        if key not in gone:
            examples[key] = _retained(filled(examples.get(key, one), one), monitor)
    for one in more:
        # Only an example that a person adds by name replaces a stored answer.
        held = filled(examples.get(one.key, one), one)
        examples[one.key] = _retained(replace(held, answer=one.answer or held.answer), monitor)
    return GatheredSuite(
        examples,
        dropped=[one for one in kept if monitor.regression.file and one.key not in in_file],
        erased=[one for key, one in in_file.items() if key not in examples],
        edited=[one for one in kept if contradicts(in_file.get(one.key), examples[one.key])],
        monitor=monitor,
    )


def survey_suite(journal: Journal, monitor: Monitor) -> tuple[list[SuiteEntry], list[Finding]]:
    """For showing the suite. A fault in its file is then told, and hides nothing that is stored."""
    try:
        suite = gather_suite(journal, monitor)
    except InputError as error:
        fault = Finding(code="suite_unreadable", severity="blocking", message=str(error))
        return list(enrolled(journal).values()), [fault]
    return suite.entries, list(suite.findings())


def _retained(example: Example, monitor: Monitor) -> Example:
    return replace(example, answer=None) if monitor.zero_retention else example


def contradicts(one: Example | None, other: Example) -> bool:
    """Leaving a field out contradicts nothing."""
    pairs = [(one.answer, other.answer), (one.category, other.category)] if one else []
    return any(ours and theirs and ours != theirs for ours, theirs in pairs)


def stored_example(journal: Journal, entry: SuiteEntry) -> Example:
    return msgspec.json.decode(journal.read(entry.text_file), type=Example)


def entry_of(example: Example) -> SuiteEntry:
    text = file_name(folder_of(example.key), msgspec.json.encode(example))
    return SuiteEntry(
        key=example.key, id=example.id, failure_category=example.category, text_file=text
    )


def folder_of(key: str) -> str:
    return f"suite/{key}"


def examples_in_file(monitor: Monitor) -> dict[str, Example]:
    """By key. Of two lines for one request the later counts, as `add` only ever appends."""
    if not monitor.regression.file:
        return {}
    if not (path := monitor.locate(monitor.regression.file)).exists():
        raise InputError(
            f"{path}: the regression suite's file does not exist. Correct [regression] file, or "
            f"start it with {monitor.command('regression add')}."
        )
    examples: dict[str, Example] = {}
    for one in read_suite(path):
        examples[one.key] = replace(filled(one, examples.get(one.key, one)), id=one.id)
    return examples


def append_to_file(monitor: Monitor, examples: Sequence[Example]) -> None:
    if not monitor.regression.file:
        return
    path = monitor.locate(monitor.regression.file)
    try:
        with path.open("a+b") as file:
            file.seek(max(0, file.tell() - 1))
            lines = list(_with_line_ends(file.read(1), examples))
            file.write("".join(lines).encode())
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None


def _with_line_ends(last_byte: bytes, examples: Sequence[Example]) -> Iterator[str]:
    if examples and last_byte not in (b"", b"\n"):
        yield "\n"
    yield from (f"{suite_line(example)}\n" for example in examples)


def filled(held: Example, new: Example) -> Example:
    """The new one may rename it and fill a blank. More would let an edit disarm an example."""
    return replace(new, answer=held.answer or new.answer, category=held.category or new.category)
