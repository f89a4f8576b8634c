"""Drifted scores back no decision until a re-anchoring is recorded."""

from collections.abc import Sequence

from switchgate.schemas.errors import InputError, suggest
from switchgate.schemas.governance.benchmark import BenchmarkAct
from switchgate.schemas.governance.drift import (
    OVERALL,
    DriftCheck,
    Reanchoring,
)
from switchgate.schemas.governance.rubric import dimension_id
from switchgate.store.governance.journal import Journal


def suspended_dimensions(journal: Journal, name: str) -> list[str]:
    """A later check that agrees lifts nothing: asking until one does would find no drift ever."""
    suspended: set[str] = set()
    for act in journal.on(name, BenchmarkAct):
        if isinstance(act, DriftCheck) and act.found.signal:
            suspended |= {*(act.found.drifted or [OVERALL])}
        elif isinstance(act, Reanchoring):
            suspended -= {*act.dimensions}
    return sorted(suspended)


def record_reanchoring(
    journal: Journal, name: str, dimensions: Sequence[str], note: str, by: str
) -> Journal:
    """Of these dimensions, or of all that have drifted."""
    if not (suspended := suspended_dimensions(journal, name)):
        raise InputError(f"No dimension of {name} has drifted, so there is none to re-anchor.")
    named = [one if one in suspended else dimension_id(one) for one in dimensions] or suspended
    for dimension in sorted(set(named) - set(suspended)):
        raise InputError(f'"{dimension}" has not drifted. {suggest(dimension, suspended)}')
    kept = journal.keep_note(note)
    return journal.add(Reanchoring(by=by, benchmark=name, dimensions=named, note_file=kept))
