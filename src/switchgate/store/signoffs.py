"""Sign-offs are only ever added. A note may quote a user, so it lies outside the database."""

from sqlmodel import col, func, select
from upath import UPath

from switchgate.schemas.base import digest
from switchgate.schemas.errors import InputError
from switchgate.schemas.signoff import Signoff
from switchgate.schemas.tables import SignoffRow
from switchgate.store.files import whole_file
from switchgate.store.home import Home
from switchgate.store.monitors import take_turn


def signoffs_of(home: Home, monitor_name: str, run_id: str | None = None) -> list[Signoff]:
    """Oldest first."""
    query = select(SignoffRow).where(SignoffRow.monitor == monitor_name)
    if run_id:
        query = query.where(SignoffRow.run_id == run_id)
    with home.session() as session:
        return [_read(home, row) for row in session.exec(query.order_by(col(SignoffRow.id)))]


def add_signoff(home: Home, signoff: Signoff, after: int) -> Signoff:
    """It rests on the Run's sign-offs as they were read: `after` counts them."""
    row = SignoffRow(
        **signoff.model_dump(include={"monitor", "candidate", "act", "finding"}),
        run_id=signoff.run_id or None,
        signed_by=signoff.by,
        signed_at=signoff.at,
        note_hash=digest(signoff.note) if signoff.note else None,
        logged_until=signoff.logged_until,
        announced=signoff.announced,
    )
    if row.note_hash:
        with whole_file(_note_path(home, row)) as file:
            file.write(signoff.note.encode(errors="replace"))
    with home.session() as session:
        take_turn(session, row.monitor)
        signed = select(func.count()).where(SignoffRow.run_id == row.run_id)
        if row.run_id and session.exec(signed).one() != after:
            raise InputError("Someone has just signed for this Run. Run the command again.")
        session.add(row)
    return _read(home, row)


def signoff_notes_folder(home: Home, run_id: str | None) -> UPath:
    return home.artifact("approval-notes", run_id or "traffic")


def _note_path(home: Home, row: SignoffRow) -> UPath:
    return signoff_notes_folder(home, row.run_id) / (row.note_hash or "")


def _read(home: Home, row: SignoffRow) -> Signoff:
    """A note may be deleted by hand, and the act stands without it."""
    path = _note_path(home, row)
    note = path.read_bytes().decode(errors="replace") if row.note_hash and path.exists() else ""
    named = {
        "number": row.id,
        "by": row.signed_by,
        "at": row.signed_at,
        "note": note,
        "run_id": row.run_id or "",
    }
    return Signoff.model_validate(row.model_dump(include=set(Signoff.model_fields)) | named)
