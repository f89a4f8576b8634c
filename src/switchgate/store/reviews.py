"""Reviews are only ever added. Their notes may quote text, so those lie outside the database."""

from collections.abc import Iterable
from datetime import datetime

from sqlmodel import col, select
from upath import UPath

from switchgate.schemas.base import digest
from switchgate.schemas.review import Review
from switchgate.schemas.tables import ReviewRow, RunRow
from switchgate.store.files import whole_file
from switchgate.store.home import Home
from switchgate.store.runs import Run


def notes_folder(run: Run) -> UPath:
    """Outside the Run's folder, which does not change once the Run is completed."""
    return run.home.artifact("review-notes", run.id)


def latest_reviews(run: Run) -> list[Review]:
    """Each reviewer's last word on each pair, skips included."""
    query = select(ReviewRow).where(ReviewRow.run_id == run.id).order_by(col(ReviewRow.id))
    with run.home.session() as session:
        latest = {(row.reviewer, row.draw, row.candidate): row for row in session.exec(query)}
    return [
        Review.model_validate(
            row.model_dump(include=set(Review.model_fields)) | {"note": _note(run, row.note_hash)}
        )
        for row in latest.values()
    ]


def reviewed_since(home: Home, monitor_name: str, moment: datetime) -> list[Run]:
    query = select(ReviewRow.run_id).join(RunRow).distinct()
    later = query.where(RunRow.monitor == monitor_name, ReviewRow.reviewed_at > moment)
    with home.session() as session:
        return [Run(home, id_) for id_ in sorted(session.exec(later))]


def add_reviews(run: Run, reviews: Iterable[Review]) -> int:
    """Add, all or none, those that say something new. Returns how many did."""
    standing = set(latest_reviews(run))
    rows = [
        ReviewRow(
            run_id=run.id,
            note_hash=_keep_note(run, review.note),
            **review.model_dump(exclude={"note"}),
        )
        for review in reviews
        if review not in standing
    ]
    with run.home.session() as session:
        session.add_all(rows)
    return len(rows)


def _keep_note(run: Run, note: str) -> str | None:
    if not note:
        return None
    note_hash = digest(run.id, note)
    with whole_file(notes_folder(run) / note_hash) as file:
        file.write(note.encode())
    return note_hash


def _note(run: Run, note_hash: str | None) -> str:
    if note_hash and (path := notes_folder(run) / note_hash).exists():
        return path.read_bytes().decode()
    return ""
