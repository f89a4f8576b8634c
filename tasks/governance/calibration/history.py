"""Each judge's part in each calibration, and the failures that no later pass has cleared.

A calibration whose set was wrong is withdrawn, as no corrected set could clear its failures.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.calibration import (
    Calibration,
    CalibrationWithdrawal,
    JudgeResult,
    Marking,
)
from switchgate.schemas.governance.calibration_run import CalibrationTerms
from switchgate.schemas.model import Model
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.wording import day, first_few
from switchgate.store.runs import CALIBRATION, Run
from switchgate.tasks.governance.journal import Journal


class JudgeRecord(NamedTuple):
    """One judge's part in one calibration."""

    calibration: Calibration
    result: JudgeResult
    marking: Marking

    def is_of(self, ids: Collection[str]) -> bool:
        return any(id_ in ids for id_ in self.marking.ids)

    def was_set_against(self, failure: "JudgeRecord") -> bool:
        return failure.calibration.run_id in self.marking.against and self.is_of(
            failure.marking.ids
        )


def terms_of(run: Run) -> CalibrationTerms:
    """What the snapshot is to a Run. Only the calibration's gate writes it."""
    return run.document(CALIBRATION, CalibrationTerms)


def judge_records(journal: Journal) -> list[JudgeRecord]:
    """Oldest first. Those of a withdrawn calibration count for nothing, and are left out."""
    records: list[JudgeRecord] = []
    for act in journal.of(Calibration):
        if not withdrawal_of(journal, act.run_id):
            recorded = [JudgeRecord(act, one, act.markings[one.name]) for one in act.judges]
            records += [_as_it_counts(one, records) for one in recorded]
    return records


def withdrawal_of(journal: Journal, run_id: str) -> CalibrationWithdrawal | None:
    return next((act for act in journal.of(CalibrationWithdrawal) if act.run_id == run_id), None)


def open_failures(records: Sequence[JudgeRecord], judge: Model) -> list[JudgeRecord]:
    """A failure follows the model under any of its ids, and only its own later pass clears it.

    That pass must have been set against the failure. So where the pass that cleared it is
    withdrawn, an easier one since does not take its place.
    """
    passes = [one for one in records if one.result.passed]
    return [
        one
        for one in records
        if one.is_of(judge.ids)
        and not one.result.passed
        and not any(later.was_set_against(one) for later in passes)
    ]


def barred_by(records: Sequence[JudgeRecord], judge: Model) -> list[str]:
    """The calibrations that keep it from a seat, less those that only followed from others."""
    failures = open_failures(records, judge)
    causes = [one for one in failures if not one.marking.held_back] or failures
    return list(dict.fromkeys(one.calibration.run_id for one in causes))


def _as_it_counts(record: JudgeRecord, earlier: Sequence[JudgeRecord]) -> JudgeRecord:
    """One that failed only on account of calibrations that have been withdrawn is a pass."""
    failures = (one for one in earlier if not one.result.passed)
    if not record.marking.held_back or any(map(record.was_set_against, failures)):
        return record
    result = record.result.model_copy(update={"passed": True, "reasons": []})
    return record._replace(result=result)


def withdraw_calibration(journal: Journal, name: str, note: str, by: str) -> Journal:
    """It stays on the record, marked so."""
    act = _find(journal, name)
    if earlier := withdrawal_of(journal, act.run_id):
        raise InputError(
            f"Calibration {act.run_id} was already withdrawn on {day(earlier.at)}, by {earlier.by}."
        )
    withdrawal = CalibrationWithdrawal(
        by=by,
        run_id=act.run_id,
        passed=[one.name for one in act.judges if one.passed],
        failed=[one.name for one in act.judges if not one.passed],
        note_file=journal.keep_note(note),
    )
    return journal.add(withdrawal)


def withdrawal_advice(run_ids: Iterable[str], monitor: Monitor | None = None) -> str:
    """The way out, for a message on judges that these calibrations keep from a seat."""
    ids = sorted(set(run_ids))
    options = [ids[0] if len(ids) == 1 else "ID", "--note", "TEXT"]
    command = f"`switchgate calibrate withdraw MONITOR {' '.join(options)}`"
    if monitor:
        command = monitor.command("calibrate withdraw", *options)
    return f"If calibration {' or '.join(ids)} had wrong gold answers, withdraw it with {command}."


def _find(journal: Journal, name: str) -> Calibration:
    """By its id or the start of it, and among the acts, as its files may be gone."""
    acts = journal.of(Calibration)
    found = [act for act in acts if name and act.run_id.startswith(name)]
    if len(found) == 1:
        return found[0]
    if not acts:
        raise InputError(f"{journal.monitor} has no completed calibration to withdraw.")
    raise InputError(
        f"{'More than one' if found else 'No'} completed calibration of {journal.monitor} has an "
        f'id that starts with "{name}". Newest first, it has '
        f"{first_few([act.run_id for act in reversed(acts)])}."
    )
