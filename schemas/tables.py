"""The database: identity, and whatever must be transactional. It never holds message text."""

import getpass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import JSON, BigInteger
from sqlmodel import Field, SQLModel


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        # A container may run as a number that has no name.
        return "an unnamed account"


def now() -> datetime:
    return datetime.now(UTC)


class MonitorRow(SQLModel, table=True):
    __tablename__ = "monitor"

    name: str = Field(primary_key=True)
    # The frozen pool, in order, as [name, model id] pairs.
    judge_pool: list[list[str]] = Field(default_factory=list, sa_type=JSON)
    pool_frozen_at: datetime | None = None
    generation: int = 1
    # Goes up with each change to the corpus, so that of two overlapping ingests only one commits.
    revision: int = 0
    # Goes up with each approved Run, so that approvals take the monthly allowance in turn.
    approvals: int = 0


class SourceRow(SQLModel, table=True):
    """A log file as it was when last read."""

    __tablename__ = "source"

    monitor: str = Field(foreign_key="monitor.name", primary_key=True)
    path: str = Field(primary_key=True)
    # What ingest needs to recognise the file again, and the fates of its lines that are no records.
    state: dict[str, Any] = Field(sa_type=JSON)


class PartRow(SQLModel, table=True):
    __tablename__ = "part"

    id: int | None = Field(default=None, primary_key=True)
    monitor: str = Field(foreign_key="monitor.name", index=True)
    path: str
    rows: int
    classifier_version: int
    storage_hash: str
    created_at: datetime = Field(default_factory=now)


class ActivationRow(SQLModel, table=True):
    """A person's word that a proposed category may be named in a contract."""

    __tablename__ = "activation"

    monitor: str = Field(foreign_key="monitor.name", primary_key=True)
    category: str = Field(primary_key=True)
    activated_by: str
    activated_at: datetime = Field(default_factory=now)


class DiscoveryRow(SQLModel, table=True):
    """One set of discovered clusters. Later sets add to it and never change it."""

    __tablename__ = "discovery"

    monitor: str = Field(foreign_key="monitor.name", primary_key=True)
    number: int = Field(primary_key=True)
    path: str
    created_at: datetime = Field(default_factory=now)


class RunRow(SQLModel, table=True):
    __tablename__ = "run"

    id: str = Field(primary_key=True)
    monitor: str = Field(foreign_key="monitor.name", index=True)
    # A calibration spends as a Run does, so it shares the lease, the approvals and the ledger.
    kind: str = "run"
    seed: int = Field(sa_type=BigInteger)
    # drafted until the gate approves it; then running, paused or completed.
    status: str = "drafted"
    created_at: datetime = Field(default_factory=now)
    completed_at: datetime | None = None
    purged_at: datetime | None = None
    pause_reason: str | None = None
    lease_owner: str | None = None
    lease_until: datetime | None = None


class ApprovalRow(SQLModel, table=True):
    """Leave to spend. The gate writes a Run's first; each change of its ceiling adds another."""

    __tablename__ = "approval"

    id: int | None = Field(default=None, primary_key=True)
    run_id: str = Field(foreign_key="run.id", index=True)
    # Taken from the month's allowance.
    prompts: int
    ceiling_usd: float
    approved_by: str
    approved_at: datetime = Field(default_factory=now)


class RunFileRow(SQLModel, table=True):
    """A file of a Run counts only once it has a row here."""

    __tablename__ = "run_file"

    run_id: str = Field(foreign_key="run.id", primary_key=True)
    name: str = Field(primary_key=True)
    sha256: str


class AttemptRow(SQLModel, table=True):
    """The ledger: one row for each attempt at a model call."""

    __tablename__ = "attempt"

    run_id: str = Field(foreign_key="run.id", primary_key=True)
    call: str = Field(primary_key=True)
    attempt: int = Field(primary_key=True)
    purpose: str
    model: str
    # reserved until it ends; then settled on reported usage, released as unbilled, or kept.
    state: str
    reserved_usd: float
    # What counts against the ceiling: the reservation, until usage is known.
    usd: float
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    fault: str | None = None
    sent_at: datetime = Field(default_factory=now)


class ReviewRow(SQLModel, table=True):
    """One blind review. The database refuses to change it: a change of mind is a new row."""

    __tablename__ = "review"

    id: int | None = Field(default=None, primary_key=True)
    run_id: str = Field(foreign_key="run.id", index=True)
    draw: int
    candidate: str
    reviewer: str
    # Whether the reviewer saw the control's answer as A.
    control_first: bool
    verdict: str
    note_hash: str | None = None
    reviewed_at: datetime = Field(default_factory=now)


class AuditRow(SQLModel, table=True):
    __tablename__ = "audit"

    monitor: str = Field(foreign_key="monitor.name", primary_key=True)
    # Of two audits that overlap, only one can take the next number.
    number: int = Field(primary_key=True)
    document: dict[str, Any] = Field(sa_type=JSON)
    # Whether its findings have reached a Prefect server that has the team's automations.
    published: bool = False


class ActRow(SQLModel, table=True):
    """One act of governance. The database refuses to change it: a correction is a new act."""

    __tablename__ = "act"

    id: int | None = Field(default=None, primary_key=True)
    monitor: str = Field(foreign_key="monitor.name", index=True)
    kind: str
    acted_by: str
    acted_at: datetime
    facts: dict[str, Any] = Field(sa_type=JSON)


class SignoffRow(SQLModel, table=True):
    """A person's word on a switch. The database refuses to change it: a withdrawal is a new row."""

    __tablename__ = "signoff"

    id: int | None = Field(default=None, primary_key=True)
    monitor: str = Field(foreign_key="monitor.name", index=True)
    # Null where a finding about the traffic itself is acknowledged.
    run_id: str | None = Field(foreign_key="run.id")
    candidate: str
    act: str
    finding: str | None = None
    signed_by: str
    signed_at: datetime
    note_hash: str | None = None
    logged_until: datetime | None = None
    announced: bool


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


class TombstoneRow(SQLModel, table=True):
    """An erased record's key, or the hash of an id whose records are kept out."""

    __tablename__ = "tombstone"

    monitor: str = Field(foreign_key="monitor.name", primary_key=True)
    mark: str = Field(primary_key=True)
