"""What a platform is told of a pair."""

from datetime import datetime
from uuid import UUID

from switchgate.schemas.base import digest
from switchgate.schemas.rows import Draw, Pair
from switchgate.schemas.snapshot import Snapshot
from switchgate.schemas.writeback import Address, PlatformScore


def score_of(run_id: str, snapshot: Snapshot, draw: Draw, pair: Pair) -> PlatformScore | None:
    """None for a record without trace identity."""
    if not draw.trace_id:
        return None
    logged_at = datetime.fromisoformat(draw.logged_at) if draw.logged_at else None
    # A name of their own keeps made-up outcomes out of the platform's charts of real ones.
    prefix = "switchgate.simulated" if snapshot.simulated else "switchgate"
    control = snapshot.control.name
    return PlatformScore(
        id=str(UUID(digest(run_id, draw.record, pair.candidate)[:32], version=4)),
        address=Address(draw.trace_id, draw.span_id, draw.project_id, logged_at),
        name=f"{prefix}.{pair.candidate}",
        outcome=pair.outcome,
        by_judges=pair.basis == "judges",
        comment=f"{pair.candidate} against {control}, Run {run_id}: {pair.outcome} ({pair.basis})",
        metadata={
            "run_id": run_id,
            "monitor": snapshot.monitor,
            "control": control,
            "control_mode": snapshot.control_mode,
            "candidate": pair.candidate,
            "basis": pair.basis,
            "votes": ",".join(pair.votes),
        },
    )
