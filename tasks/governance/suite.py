"""The regression suite: every example ever enrolled, and whatever its file adds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from switchgate.schemas.acts import Enrolment, Erasure, SuiteEntry
from switchgate.schemas.errors import InputError, suggest
from switchgate.schemas.example import Example
from switchgate.schemas.finding import Finding
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.wording import counted, first_few
from switchgate.store.journal import Journal, file_name
from switchgate.tasks.governance.example_files import read_suite, suite_line
from switchgate.tasks.governance.state import enrolled


@dataclass(frozen=True)
class Gathered:
    # By key, in the order that they came.
    examples: dict[str, Example]
    # Enrolled, and no longer in the file. They are run all the same.
    dropped: list[Example]
    # Erased, and still in the file. They are not run.
    erased: list[Example]

    @property
    def entries(self) -> list[SuiteEntry]:
        return [_entry(example) for example in self.examples.values()]

    def findings(self) -> Iterator[Finding]:
        """Where the suite and its file differ."""
        if self.dropped:
            said = f"The suite's file does not hold {some_of(self.dropped)}. The suite only grows, "
            said += "so the stored copy of each is run."
            yield Finding(code="suite_dropped", severity="warning", message=said)
        if self.erased:
            said = f"The suite's file still holds {some_of(self.erased)}, erased and so not run. "
            yield Finding(
                code="suite_erased", severity="warning", message=f"{said}Delete those lines."
            )


def some_of(examples: Sequence[Example]) -> str:
    return f"{counted(len(examples), 'example')} ({first_few([one.id for one in examples])})"


def gather_suite(journal: Journal, monitor: Monitor, more: Iterable[Example] = ()) -> Gathered:
    """It stores nothing. An example is its request, so editing that adds one and drops none."""
    kept = [_stored(journal, entry) for entry in enrolled(journal).values()]
    in_file, gone = _in_file(monitor), {act.key for act in journal.of(Erasure)}
    gone -= enrolled(journal).keys()
    examples: dict[str, Example] = {}
    for example in (*kept, *(one for one in in_file if one.key not in gone), *more):
        examples[example.key] = _merged(examples.get(example.key), example, monitor)
    listed = {example.key for example in in_file}
    return Gathered(
        examples,
        dropped=[one for one in kept if monitor.regression.file and one.key not in listed],
        erased=[one for one in in_file if one.key not in examples],
    )


def survey_suite(journal: Journal, monitor: Monitor) -> tuple[list[SuiteEntry], list[Finding]]:
    """For showing the suite. A fault in its file is then told, and hides nothing that is stored."""
    try:
        suite = gather_suite(journal, monitor)
    except InputError as error:
        fault = Finding(code="suite_unreadable", severity="blocking", message=str(error))
        return list(enrolled(journal).values()), [fault]
    return suite.entries, list(suite.findings())


def enrol(journal: Journal, suite: Gathered, source: str, by: str) -> Journal:
    """Store the examples that are new or corrected, so that no edit of the file can drop them."""
    before = enrolled(journal)
    if not (changed := [one for one in suite.entries if before.get(one.key) != one]):
        return journal
    for entry in changed:
        journal.keep(_folder(entry.key), msgspec.json.encode(suite.examples[entry.key]))
    journal = journal.add(
        Enrolment(by=by, source=source, entries=changed), whatever_came_since=True
    )
    for entry in changed:
        # The text that is replaced may hold an answer that zero retention has since ruled out.
        if (old := before.get(entry.key)) and old.text != entry.text:
            journal.forget(old.text)
    return journal


def add_examples(
    journal: Journal, monitor: Monitor, examples: Sequence[Example], source: str, by: str
) -> Journal:
    """Enrol these and all that the suite's file holds, and write the new ones to that file."""
    _append(monitor, [])
    before = gather_suite(journal, monitor).examples
    suite = gather_suite(journal, monitor, examples)
    _append(monitor, [one for key, one in suite.examples.items() if before.get(key) != one])
    return enrol(journal, suite, source, by)


def erase_example(journal: Journal, name: str, note: str, by: str) -> Journal:
    """For text that may not be kept. Every later report and record says that it was done."""
    entries = enrolled(journal).values()
    found = [entry for entry in entries if name in (entry.id, entry.key)]
    if not found:
        advice = suggest(name, [entry.id for entry in entries])
        raise InputError(f'The regression suite has no example "{name}". {advice}')
    if len(found) > 1:
        keys = ", ".join(entry.key for entry in found)
        raise InputError(f'Several examples have the id "{name}". Name one by its key: {keys}.')
    (entry,) = found
    journal = journal.add(Erasure(by=by, key=entry.key, id=entry.id, note=journal.keep_note(note)))
    journal.forget(_folder(entry.key))
    return journal


def _in_file(monitor: Monitor) -> list[Example]:
    if not monitor.regression.file:
        return []
    if not (path := monitor.locate(monitor.regression.file)).exists():
        raise InputError(
            f"{path}: the regression suite's file does not exist. Correct [regression] file, or "
            f"start it with {monitor.command('regression add')}."
        )
    return read_suite(path)


def _append(monitor: Monitor, examples: Sequence[Example]) -> None:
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


def _merged(old: Example | None, new: Example, monitor: Monitor) -> Example:
    """The later word counts, but leaving a field out removes nothing."""
    old = old or new
    answer = None if monitor.zero_retention else new.answer or old.answer
    return replace(new, answer=answer, category=new.category or old.category)


def _stored(journal: Journal, entry: SuiteEntry) -> Example:
    return msgspec.json.decode(journal.read(entry.text), type=Example)


def _entry(example: Example) -> SuiteEntry:
    text = file_name(_folder(example.key), msgspec.json.encode(example))
    return SuiteEntry(key=example.key, id=example.id, failure_category=example.category, text=text)


def _folder(key: str) -> str:
    return f"suite/{key}"
