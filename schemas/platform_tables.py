"""What the database remembers of tracing platforms. It holds no message text and no key."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel

from switchgate.schemas.tables import now


class PullRow(SQLModel, table=True):
    """How far a platform's project has been read. It commits with the records that were read."""

    __tablename__ = "pull"

    monitor: str = Field(foreign_key="monitor.name", primary_key=True)
    id: str = Field(primary_key=True)
    state: dict[str, Any] = Field(sa_type=JSON)


class PullFailureRow(SQLModel, table=True):
    """Stands for as long as a platform's latest pull is one that failed."""

    __tablename__ = "pull_failure"

    id: int | None = Field(default=None, primary_key=True)
    monitor: str = Field(foreign_key="monitor.name")
    platform: str
    cause: str
    failed_at: datetime = Field(default_factory=now)


class ScoreRow(SQLModel, table=True):
    """A pair's outcome on its way to a platform. The row is there before the request leaves."""

    __tablename__ = "score"

    run_id: str = Field(foreign_key="run.id", primary_key=True)
    draw: int = Field(primary_key=True)
    candidate: str = Field(primary_key=True)
    # Null while no platform is known to have taken it.
    platform: str | None = None
