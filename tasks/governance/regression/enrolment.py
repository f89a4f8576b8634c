"""Adds examples to the suite, from a file or a Run's lost pairs, and erases one that must go."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from switchgate.progress import remark
from switchgate.schemas.errors import InputError, suggest
from switchgate.schemas.governance.example import Example
from switchgate.schemas.governance.regression import Enrolment, Erasure, SuiteEntry
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.prompt import read_message, read_prompt
from switchgate.schemas.rows import AnswerText, DrawText, Pair
from switchgate.store.runs import DECISION, Run, find_run
from switchgate.tasks.governance.examples import as_in_file, failure_category, read_suite
from switchgate.tasks.governance.journal import Journal
from switchgate.tasks.governance.regression.suite import (
    GatheredSuite,
    append_to_file,
    contradicts,
    enrolled,
    examples_in_file,
    folder_of,
    gather_suite,
    some_of,
)


class Addition(NamedTuple):
    file: Path | None
    run: str | None
    pairs: Collection[int]
    # For the examples that name none.
    category: str | None

    def examples(self, journal: Journal) -> tuple[list[Example], str]:
        """And where they come from, in words."""
        if self.pairs and not self.run:
            raise InputError("--pair picks among the lost pairs of a Run. Give --run too.")
        if self.category and not (self.file or self.run):
            raise InputError("--failure-category is for new examples. Give a file, or --run.")
        found, sources = [], []
        if self.file:
            found += read_suite(self.file)
            sources.append(self.file.name)
        if self.run:
            run = find_run(journal.home, self.run)
            found += _lost(run, journal.monitor, self.pairs)
            sources.append(f"Run {run.id}")
        category = failure_category(self.category) if self.category else None
        named = [replace(one, category=one.category or category) for one in found]
        return named, " and ".join(sources) or "the suite's file"


def _lost(run: Run, monitor_name: str, pairs: Collection[int]) -> list[Example]:
    """All the lost prompts, or those of these pairs, each with the control's answer."""
    if (row := run.row()).monitor != monitor_name:
        raise InputError(f"Run {run.id} is of the Monitor {row.monitor}, not of {monitor_name}.")
    if DECISION not in run.files() or row.purged_at:
        raise InputError(f"Run {run.id} is not completed, or is purged. Name another Run.")
    lost = sorted({pair.draw for pair in run.rows(Pair) if pair.outcome == "loss"})
    if not lost:
        raise InputError(f"No pair of Run {run.id} was lost, so it has no example to give.")
    if others := sorted(set(pairs) - set(lost)):
        listed = ", ".join(map(str, lost[:30]))
        raise InputError(f"Run {run.id} did not lose pair {others[0]}. It lost {listed}.")
    prompts = {text.draw: read_prompt(text.prompt) for text in run.rows(DrawText)}
    texts = run.rows(AnswerText) if AnswerText.FILE in run.files() else []
    answers = {
        one.draw: read_message(one.message) for one in texts if one.message and not one.candidate
    }
    return [
        as_in_file(Example(f"{run.id}-{draw}", prompts[draw], answers.get(draw)))
        for draw in sorted(set(pairs)) or lost
    ]


def enrol(journal: Journal, suite: GatheredSuite, source: str, by: str) -> Journal:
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
    suite: GatheredSuite, given: Sequence[Example], in_file: Iterable[Example]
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
