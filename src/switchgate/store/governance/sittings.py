"""Each judge's part in each calibration, and the failures that no later pass has cleared."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.calibration import Calibration, JudgeResult
from switchgate.schemas.model import Model
from switchgate.store.governance.journal import Journal
from switchgate.store.runs import Run


class Sitting(NamedTuple):
    """One judge's part in one calibration."""

    calibration: Calibration
    result: JudgeResult
    # The model's id and its aliases, as they were then.
    ids: frozenset[str]

    def is_of(self, ids: Collection[str]) -> bool:
        return not self.ids.isdisjoint(ids)


def sittings_in(journal: Journal) -> list[Sitting]:
    """Oldest first."""
    return [sitting for act in journal.of(Calibration) for sitting in _sittings(journal, act)]


def open_failures(sittings: Sequence[Sitting], judge: Model) -> list[Sitting]:
    """A failure follows the model under any of its ids, and only its own later pass clears it."""
    return [
        one
        for at, one in enumerate(sittings)
        if one.is_of(judge.ids)
        and not one.result.passed
        and not any(later.result.passed and later.is_of(one.ids) for later in sittings[at:])
    ]


def _sittings(journal: Journal, act: Calibration) -> list[Sitting]:
    try:
        ids = {one.name: one.ids for one in Run(journal.home, act.run_id).calibration().judges}
    except InputError:
        # The act outlives the calibration's files, and still names the model.
        ids = {}
    return [Sitting(act, one, frozenset(ids.get(one.name, [one.model]))) for one in act.judges]
