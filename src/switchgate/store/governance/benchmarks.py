"""Reading a benchmark's versions and their examples."""

import msgspec

from switchgate.schemas.errors import InputError, suggest
from switchgate.schemas.governance.benchmark import BenchmarkPurge, Description, Version
from switchgate.schemas.governance.example import Example
from switchgate.store.governance.journal import Journal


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
    return msgspec.json.Decoder(Example).decode_lines(journal.read(version.examples_file))


def index_of(journal: Journal, version: Version) -> dict[str, str]:
    """Each example's category, by its id."""
    return msgspec.json.decode(journal.read(version.index_file), type=dict[str, str])


def description_of(journal: Journal, version: Version) -> Description:
    return Description.model_validate_json(journal.read(version.note_file or ""))
