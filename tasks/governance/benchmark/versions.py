"""A benchmark's stored versions: finding one, reading its examples, and purging their text."""

import msgspec

from switchgate.schemas.errors import InputError, suggest
from switchgate.schemas.governance.benchmark import (
    BenchmarkPurge,
    Description,
    ExampleErasure,
    Version,
)
from switchgate.schemas.governance.example import Example
from switchgate.tasks.governance.journal import Journal


def benchmark_names(journal: Journal) -> list[str]:
    return list(dict.fromkeys(version.benchmark for version in journal.of(Version)))


def find_version(journal: Journal, label: str) -> Version:
    """NAME stands for the newest version, and NAME@2 for the second."""
    name, _, number = label.strip().lower().partition("@")
    if not (versions := journal.on(name, Version)):
        known = benchmark_names(journal)
        advice = suggest(name, known) if known else "Make one with `switchgate benchmark draw`."
        raise InputError(f'{journal.monitor} has no benchmark "{name}". {advice}')
    found = [one for one in versions if number.removeprefix("v") in ("", str(one.version))]
    if not found:
        raise InputError(f'{name} has no version "{number}". Its newest is {versions[-1].label}.')
    return found[-1]


def purged_versions(journal: Journal, name: str) -> list[int]:
    return sorted({act.version for act in journal.on(name, BenchmarkPurge)})


def examples_folder(name: str, version: int) -> str:
    return f"benchmarks/{name}/{version}"


def examples_of(journal: Journal, version: Version) -> list[Example]:
    if version.version in purged_versions(journal, version.benchmark):
        raise InputError(
            f"The text of {version.label} was purged. Draw a new version with "
            "`switchgate benchmark refresh`."
        )
    return msgspec.json.Decoder(Example).decode_lines(journal.read(examples_file(journal, version)))


def erasures_of(journal: Journal, version: Version) -> list[ExampleErasure]:
    acts = journal.on(version.benchmark, ExampleErasure)
    return [act for act in acts if act.version == version.version]


def examples_file(journal: Journal, version: Version) -> str:
    erasures = erasures_of(journal, version)
    return erasures[-1].examples_file if erasures else version.examples_file


def index_of(journal: Journal, version: Version) -> dict[str, str]:
    """Each example's category, by its id."""
    return msgspec.json.decode(journal.read(version.index_file), type=dict[str, str])


def description_of(journal: Journal, version: Version) -> Description:
    return Description.model_validate_json(journal.read(version.note_file or ""))


def purge_benchmark(journal: Journal, label: str, by: str) -> Journal:
    """The text of that version, or of all. Their figures, ids and scores stay."""
    found = find_version(journal, label)
    name, gone = found.benchmark, purged_versions(journal, found.benchmark)
    numbers = [found.version] if "@" in label else range(1, found.version + 1)
    acts = [BenchmarkPurge(by=by, benchmark=name, version=one) for one in numbers]
    journal = journal.add(*(act for act in acts if act.version not in gone))
    for number in numbers:
        journal.forget(examples_folder(name, number))
    return journal
