"""Deletes a benchmark's text."""

from switchgate.schemas.governance.benchmark import BenchmarkPurge
from switchgate.store.governance.benchmarks import (
    examples_folder,
    find_version,
    purged_versions,
)
from switchgate.store.governance.journal import Journal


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
