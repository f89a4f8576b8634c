"""Which of a Run's outcomes have been sent to a platform. It is kept beside the Run, not in it."""

from contextlib import suppress

from sqlalchemy.exc import IntegrityError
from sqlmodel import select

from switchgate.schemas.platform_tables import ScoreRow
from switchgate.schemas.rows import Pair
from switchgate.store.runs import Run


def sent_scores(run: Run) -> dict[tuple[int, str], str | None]:
    """By draw and candidate, the platform that took each, or None where that is in doubt."""
    with run.home.session() as session:
        rows = session.exec(select(ScoreRow).where(ScoreRow.run_id == run.id))
        return {(row.draw, row.candidate): row.platform for row in rows}


def note_sending(run: Run, pair: Pair) -> None:
    # Another write-back of this Run may have noted it since.
    with suppress(IntegrityError), run.home.session() as session:
        session.add(ScoreRow(run_id=run.id, draw=pair.draw, candidate=pair.candidate))


def note_taken(run: Run, pair: Pair, platform: str) -> None:
    with run.home.session() as session:
        session.get_one(ScoreRow, (run.id, pair.draw, pair.candidate)).platform = platform
