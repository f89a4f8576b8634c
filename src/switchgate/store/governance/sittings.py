"""Each judge's part in each calibration, and the failures that no later pass has cleared."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from switchgate.schemas.governance.calibration import (
    Calibration,
    CalibrationWithdrawal,
    JudgeResult,
    Marking,
)
from switchgate.schemas.model import Model
from switchgate.store.governance.journal import Journal


class Sitting(NamedTuple):
    """One judge's part in one calibration."""

    calibration: Calibration
    result: JudgeResult
    marking: Marking

    def is_of(self, ids: Collection[str]) -> bool:
        return any(id_ in ids for id_ in self.marking.ids)

    def was_set_against(self, failure: "Sitting") -> bool:
        return failure.calibration.run_id in self.marking.against and self.is_of(
            failure.marking.ids
        )


def sittings_in(journal: Journal) -> list[Sitting]:
    """Oldest first. Those of a withdrawn calibration count for nothing, and are left out."""
    sittings: list[Sitting] = []
    for act in journal.of(Calibration):
        if not withdrawal_of(journal, act.run_id):
            recorded = [Sitting(act, one, act.markings[one.name]) for one in act.judges]
            sittings += [_as_it_counts(one, sittings) for one in recorded]
    return sittings


def withdrawal_of(journal: Journal, run_id: str) -> CalibrationWithdrawal | None:
    return next((act for act in journal.of(CalibrationWithdrawal) if act.run_id == run_id), None)


def open_failures(sittings: Sequence[Sitting], judge: Model) -> list[Sitting]:
    """A failure follows the model under any of its ids, and only its own later pass clears it.

    That pass must have been set against the failure. So where the pass that cleared it is
    withdrawn, an easier one since does not take its place.
    """
    passes = [one for one in sittings if one.result.passed]
    return [
        one
        for one in sittings
        if one.is_of(judge.ids)
        and not one.result.passed
        and not any(later.was_set_against(one) for later in passes)
    ]


def barred_by(sittings: Sequence[Sitting], judge: Model) -> list[str]:
    """The calibrations that keep it from a seat, less those that only followed from others."""
    failures = open_failures(sittings, judge)
    causes = [one for one in failures if not one.marking.held_back] or failures
    return list(dict.fromkeys(one.calibration.run_id for one in causes))


def _as_it_counts(sitting: Sitting, earlier: Sequence[Sitting]) -> Sitting:
    """One that failed only on account of calibrations that have been withdrawn is a pass."""
    failures = (one for one in earlier if not one.result.passed)
    if not sitting.marking.held_back or any(map(sitting.was_set_against, failures)):
        return sitting
    result = sitting.result.model_copy(update={"passed": True, "reasons": []})
    return sitting._replace(result=result)
