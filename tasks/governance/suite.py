"""The regression suite: every example ever enrolled, and whatever its file adds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import msgspec
from msgspec.structs import replace

from switchgate.progress import remark
from switchgate.schemas.acts import Enrolment, Erasure, SuiteEntry
from switchgate.schemas.errors import InputError, suggest
from switchgate.schemas.example import Example
from switchgate.schemas.finding import Finding
from switchgate.schemas.governance import Governance
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.wording import counted, first_few
from switchgate.store.journal import Journal, file_name
from switchgate.store.suite import enrolled
from switchgate.tasks.governance.example_files import read_suite, suite_line
from switchgate.tasks.governance.state import governance_of


@dataclass(frozen=True)
class Gathered:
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
        if self.edited:
            file = str(self.monitor.locate(self.monitor.regression.file or ""))
            said = f"The suite's file changes the answer or category of {some_of(self.edited)}. "
            said += "The stored ones count. Undo the edit, or replace the stored answers with "
            said += f"{self.monitor.command('regression add', file)}."
            yield Finding(code="suite_edited", severity="warning", message=said)


def some_of(examples: Sequence[Example]) -> str:
    return f"{counted(len(examples), 'example')} ({first_few([one.id for one in examples])})"


def gather_suite(journal: Journal, monitor: Monitor, more: Iterable[Example] = ()) -> Gathered:
    """It stores nothing. An example is its request, so editing that adds one and drops none."""
    kept = [_stored(journal, entry) for entry in enrolled(journal).values()]
    in_file, gone = _in_file(monitor), {act.key for act in journal.of(Erasure)}
    gone -= enrolled(journal).keys()
    examples = {one.key: _retained(one, monitor) for one in kept}
    for key, one in in_file.items():
        if key not in gone:
            examples[key] = _retained(_filled(examples.get(key, one), one), monitor)
    for one in more:
        # Only an example that a person adds by name replaces a stored answer.
        held = _filled(examples.get(one.key, one), one)
        examples[one.key] = _retained(replace(held, answer=one.answer or held.answer), monitor)
    return Gathered(
        examples,
        dropped=[one for one in kept if monitor.regression.file and one.key not in in_file],
        erased=[one for key, one in in_file.items() if key not in examples],
        edited=[one for one in kept if _contradicts(in_file.get(one.key), examples[one.key])],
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


def survey_governance(journal: Journal, monitor: Monitor, at: datetime | None = None) -> Governance:
    """For showing it: with the suite as a Run would take it, and the findings on its file."""
    entries, of_file = survey_suite(journal, monitor)
    state = governance_of(journal, monitor, entries, at)
    state.findings["regression"].extend(of_file)
    return state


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
    if suite.monitor.zero_retention:
        _forget_earlier_texts(journal, changed)
    return journal


def _forget_earlier_texts(journal: Journal, entries: Sequence[SuiteEntry]) -> None:
    """Any of them may hold an answer that zero retention has since ruled out."""
    current = {entry.key: entry.text for entry in entries}
    for old in (entry for act in journal.of(Enrolment) for entry in act.entries):
        if current.get(old.key, old.text) != old.text:
            journal.forget(old.text)


def add_examples(
    journal: Journal, monitor: Monitor, examples: Sequence[Example], source: str, by: str
) -> Journal:
    """Enrol these and all that the suite's file holds, and write the new ones to that file."""
    _append(monitor, [])
    in_file, before = _in_file(monitor), gather_suite(journal, monitor).examples
    after = (suite := gather_suite(journal, monitor, examples)).examples
    changed = [one for key, one in after.items() if before.get(key) != one]
    _append(monitor, [one for one in changed if in_file.get(one.key) != one])
    replaced = [one for one in changed if _contradicts(before.get(one.key), one)]
    if replaced:
        source += f", replacing the answer of {some_of(replaced)}"
    journal = enrol(journal, suite, source, by)
    if replaced:
        remark(f"Replaced the answer of {some_of(replaced)}. The earlier text stays stored.")
    for said in _not_taken(suite, examples, in_file.values()):
        remark(said)
    return journal


def _not_taken(
    suite: Gathered, given: Sequence[Example], in_file: Iterable[Example]
) -> Iterator[str]:
    held = suite.examples
    if other := [one for one in given if one.category not in (None, held[one.key].category)]:
        yield (
            f"The suite already has {some_of(other)} under another failure category, which is "
            "kept. To cover a category, add new examples of it."
        )
    answered = {one.key: one for one in (*in_file, *given) if one.answer and one.key in held}
    if answered and suite.monitor.zero_retention:
        yield (
            f"Zero retention keeps no answer, so none is stored for "
            f"{some_of([*answered.values()])}. The control's fresh answers count instead."
        )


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


def _in_file(monitor: Monitor) -> dict[str, Example]:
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
        examples[one.key] = replace(_filled(one, examples.get(one.key, one)), id=one.id)
    return examples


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


def _filled(held: Example, new: Example) -> Example:
    """The new one may rename it and fill a blank. More would let an edit disarm an example."""
    return replace(new, answer=held.answer or new.answer, category=held.category or new.category)


def _retained(example: Example, monitor: Monitor) -> Example:
    return replace(example, answer=None) if monitor.zero_retention else example


def _contradicts(one: Example | None, other: Example) -> bool:
    """Leaving a field out contradicts nothing."""
    pairs = [(one.answer, other.answer), (one.category, other.category)] if one else []
    return any(ours and theirs and ours != theirs for ours, theirs in pairs)


def _stored(journal: Journal, entry: SuiteEntry) -> Example:
    return msgspec.json.decode(journal.read(entry.text), type=Example)


def _entry(example: Example) -> SuiteEntry:
    text = file_name(_folder(example.key), msgspec.json.encode(example))
    return SuiteEntry(key=example.key, id=example.id, failure_category=example.category, text=text)


def _folder(key: str) -> str:
    return f"suite/{key}"
