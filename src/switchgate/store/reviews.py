"""Reviews are only ever added. Their notes may quote text, so those lie outside the database."""

from collections.abc import Iterable
from datetime import datetime

from sqlmodel import col, select
from upath import UPath

from switchgate.schemas.base import digest
from switchgate.schemas.review import Review, reviewer_id
from switchgate.schemas.tables import ReviewRow, RunRow
from switchgate.store.files import whole_file
from switchgate.store.home import Home
from switchgate.store.runs import Run


def notes_folder(run: Run) -> UPath:
    """Outside the Run's folder, which does not change once the Run is completed."""
    return run.home.artifact("review-notes", run.id)


def every_review(run: Run) -> list[Review]:
    """Oldest first. A reviewer's name is spelled throughout as they last typed it."""
    query = select(ReviewRow).where(ReviewRow.run_id == run.id).order_by(col(ReviewRow.id))
    with run.home.session() as session:
        rows = [(reviewer_id(row.reviewer), row) for row in session.exec(query)]
    names = {reviewer: row.reviewer for reviewer, row in rows}
    return [
        Review.model_validate(
            row.model_dump(include=set(Review.model_fields))
            | {"reviewer": names[reviewer], "note": _note(run, row.note_hash)}
        )
        for reviewer, row in rows
    ]


def latest_reviews(run: Run) -> list[Review]:
    """Each reviewer's last word on each pair, skips included."""
    return list({(one.reviewer, one.pair): one for one in every_review(run)}.values())


def reviewed_since(home: Home, monitor_name: str, moment: datetime) -> list[Run]:
    query = select(ReviewRow.run_id).join(RunRow).distinct()
    later = query.where(RunRow.monitor == monitor_name, ReviewRow.reviewed_at > moment)
    with home.session() as session:
        return [Run(home, id_) for id_ in sorted(session.exec(later))]


def add_reviews(run: Run, reviews: Iterable[Review]) -> int:
    """Add, all or none, those that say something new. Returns how many did."""
    standing = set(map(_substance, latest_reviews(run)))
    rows = [
        ReviewRow(
            run_id=run.id,
            note_hash=_keep_note(run, review.note),
            **review.model_dump(exclude={"note"}),
        )
        for review in reviews
        if _substance(review) not in standing
    ]
    with run.home.session() as session:
        session.add_all(rows)
    return len(rows)


def _substance(review: Review) -> Review:
    return review.model_copy(update={"reviewer": review.reviewer_id})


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
