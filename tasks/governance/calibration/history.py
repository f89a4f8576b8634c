"""Takes back a calibration whose set was wrong, as no corrected set can clear its failures."""

from collections.abc import Iterable

from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.calibration import Calibration, CalibrationWithdrawal
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.wording import day, first_few
from switchgate.store.governance.journal import Journal
from switchgate.store.governance.sittings import withdrawal_of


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
