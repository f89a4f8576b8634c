"""Takes the copies of erased records out of benchmarks and the suite. All other examples stay."""

from collections.abc import Iterator, Sequence

import msgspec

from switchgate.personal.marks import tombstone
from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.benchmark import BenchmarkPurge, ExampleErasure, Version
from switchgate.schemas.governance.example import Example
from switchgate.schemas.governance.regression import Erasure
from switchgate.schemas.notice import Notice
from switchgate.schemas.prompt import read_prompt
from switchgate.schemas.rows import Draw, GoldText, SuitePrompt
from switchgate.schemas.tables import login_name
from switchgate.store.runs import ANY_KIND, Run, list_runs
from switchgate.store.tombstones import add_tombstones
from switchgate.tasks.erase.traces import Reached, Traces, request_hash
from switchgate.tasks.governance.benchmark.sources import DRAWN_ID
from switchgate.tasks.governance.benchmark.versions import (
    examples_file,
    examples_folder,
    examples_of,
    purged_versions,
)
from switchgate.tasks.governance.journal import Journal, open_journal
from switchgate.tasks.governance.record.document import record_paths
from switchgate.tasks.governance.regression.suite import (
    enrolled,
    examples_in_file,
    folder_of,
    some_of,
    stored_example,
)


def erase_examples(traces: Traces) -> Reached:
    """A damaged file here must not keep the records themselves from being erased."""
    try:
        return _erase(traces)
    except InputError as error:
        message = f"Benchmarks, the suite and their Runs were not searched. {error}"
        return Reached(unreached=[Notice(code="governance_unreadable", message=message)])


def _erase(traces: Traces) -> Reached:
    journal = open_journal(traces.home, traces.monitor.name)
    in_file, unread = _suite_file(traces)
    suite = in_file | {key: stored_example(journal, one) for key, one in enrolled(journal).items()}
    versions = {
        version.label: (version, examples_of(journal, version)) for version in _kept(journal)
    }
    of_suite = _theirs(traces, [*suite.values()])
    of_versions = {label: _theirs(traces, held) for label, (_, held) in versions.items()}
    every = [*of_suite, *(one for found in of_versions.values() for one in found)]
    # By these, a Run that cannot be purged now is still known when the examples are gone.
    marks = {tombstone("request", request_hash(one.prompt)) for one in every}
    if marks - traces.tombstones:
        add_tombstones(traces.home, traces.monitor.name, marks)
    runs = [
        run
        for run in list_runs(traces.home, journal.monitor, ANY_KIND)
        if _holds(run, traces, marks)
    ]

    gone = {act.key for act in journal.of(Erasure)} - enrolled(journal).keys()
    new = [one for one in of_suite if one.key not in gone]
    why = "It was erased with a person's records." if traces.person else "It was past retain."
    acts = [
        *(
            Erasure(by=_by(traces), key=one.key, id=one.id, note_file=journal.keep_note(why))
            for one in new
        ),
        *(
            _without(journal, *versions[label], found, _by(traces))
            for label, found in of_versions.items()
            if found
        ),
    ]
    journal = journal.add(*acts, whatever_came_since=True) if acts else journal
    _forget_erased(journal)
    return Reached(
        examples=[
            *(f"{one.id} of {label}" for label, found in of_versions.items() for one in found),
            *(f"{one.id} of the suite" for one in new),
        ],
        runs=runs,
        notes=journal.files("notes"),
        pages=record_paths(journal),
        unreached=[
            *unread,
            *_still_in_file(traces, [one for one in of_suite if one.key in in_file]),
        ],
    )


def _by(traces: Traces) -> str:
    return login_name() if traces.person else "the audit"


def _kept(journal: Journal) -> list[Version]:
    versions = journal.of(Version)
    return [one for one in versions if one.version not in purged_versions(journal, one.benchmark)]


def _theirs(traces: Traces, examples: Sequence[Example]) -> list[Example]:
    """One that was drawn is known by its record, and any other by its messages."""
    drawn = set(traces.records.select(id=DRAWN_ID)["id"])
    requests = traces.theirs([one.prompt for one in examples])
    return [
        one
        for one in examples
        if one.id in drawn
        or one.conversation in traces.conversations
        or request_hash(one.prompt) in requests
    ]


def _holds(run: Run, traces: Traces, marks: set[str]) -> bool:
    """Whether it took an erased example, or its calibration set has an erased request."""
    files = run.files()
    if run.row().purged_at:
        return False
    prompts = (
        [read_prompt(one.prompt) for one in run.rows(SuitePrompt)]
        if SuitePrompt.FILE in files
        else []
    )
    prompts += (
        [read_prompt(one.prompt) for one in run.rows(GoldText)] if GoldText.FILE in files else []
    )
    draws = run.rows(Draw) if Draw.FILE in files else []
    hashes = [
        *map(request_hash, prompts),
        *(one.messages_hash for one in draws if one.line is None),
    ]
    taken = {tombstone("request", hash_) for hash_ in hashes}
    return bool(taken & marks or taken & traces.tombstones or traces.theirs(prompts))


def _without(
    journal: Journal, version: Version, held: list[Example], erased: list[Example], by: str
) -> ExampleErasure | BenchmarkPurge:
    name, number, ids = version.benchmark, version.version, {one.id for one in erased}
    if not (rest := [one for one in held if one.id not in ids]):
        return BenchmarkPurge(by=by, benchmark=name, version=number)
    file = journal.keep(examples_folder(name, number), msgspec.json.Encoder().encode_lines(rest))
    return ExampleErasure(
        by=by, benchmark=name, version=number, ids=sorted(ids), examples_file=file
    )


def _forget_erased(journal: Journal) -> None:
    """By the journal alone, so that it also finishes what was interrupted."""
    for key in {act.key for act in journal.of(Erasure)} - enrolled(journal).keys():
        journal.forget(folder_of(key))
    for purge in journal.of(BenchmarkPurge):
        journal.forget(examples_folder(purge.benchmark, purge.version))
    for version in _kept(journal):
        folder = examples_folder(version.benchmark, version.version)
        for path in journal.files(folder):
            if f"{folder}/{path.name}" != examples_file(journal, version):
                path.unlink(missing_ok=True)


def _suite_file(traces: Traces) -> tuple[dict[str, Example], list[Notice]]:
    try:
        return examples_in_file(traces.monitor), []
    except InputError as error:
        return {}, [
            Notice(code="suite_file", message=f"The suite's file was not searched. {error}")
        ]


def _still_in_file(traces: Traces, examples: Sequence[Example]) -> Iterator[Notice]:
    if examples:
        message = f"The suite's file {traces.monitor.regression.file} holds {some_of(examples)}. "
        message += "Delete those lines, and mind your repository's history."
        yield Notice(code="suite_file", message=message)
