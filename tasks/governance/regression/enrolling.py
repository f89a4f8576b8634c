"""Stores the suite's examples, and erases one whose text may not be kept."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec

from switchgate.progress import remark
from switchgate.schemas.errors import InputError, suggest
from switchgate.schemas.governance.example import Example
from switchgate.schemas.governance.regression import Enrolment, Erasure, SuiteEntry
from switchgate.schemas.monitor import Monitor
from switchgate.store.governance.journal import Journal
from switchgate.store.governance.suite import enrolled
from switchgate.tasks.governance.regression.suite import (
    Gathered,
    contradicts,
    folder_of,
    gather_suite,
    some_of,
)
from switchgate.tasks.governance.regression.suite_file import append_to_file, examples_in_file


def enrol(journal: Journal, suite: Gathered, source: str, by: str) -> Journal:
    """Store the examples that are new or corrected, so that no edit of the file can drop them."""
    before = enrolled(journal)
    if not (changed := [one for one in suite.entries if before.get(one.key) != one]):
        return journal
    for entry in changed:
        journal.keep(folder_of(entry.key), msgspec.json.encode(suite.examples[entry.key]))
    journal = journal.add(
        Enrolment(by=by, source=source, entries=changed), whatever_came_since=True
    )
    if suite.monitor.zero_retention:
        _forget_earlier_texts(journal, changed)
    return journal


def _forget_earlier_texts(journal: Journal, entries: Sequence[SuiteEntry]) -> None:
    """Any of them may hold an answer that zero retention has since ruled out."""
    current = {entry.key: entry.text_file for entry in entries}
    for old in (entry for act in journal.of(Enrolment) for entry in act.entries):
        if current.get(old.key, old.text_file) != old.text_file:
            journal.forget(old.text_file)


def add_examples(
    journal: Journal, monitor: Monitor, examples: Sequence[Example], source: str, by: str
) -> Journal:
    """Enrol these and all that the suite's file holds, and write the new ones to that file."""
    # This starts the file if there is none, and refuses before anything is stored if it cannot.
    append_to_file(monitor, [])
    in_file, before = examples_in_file(monitor), gather_suite(journal, monitor).examples
    after = (suite := gather_suite(journal, monitor, examples)).examples
    changed = [one for key, one in after.items() if before.get(key) != one]
    append_to_file(monitor, [one for one in changed if in_file.get(one.key) != one])
    replaced = [one for one in changed if contradicts(before.get(one.key), one)]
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
    journal = journal.add(
        Erasure(by=by, key=entry.key, id=entry.id, note_file=journal.keep_note(note))
    )
    journal.forget(folder_of(entry.key))
    return journal
