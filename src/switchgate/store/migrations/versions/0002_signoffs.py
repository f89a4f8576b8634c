"""What people sign after a switch, and the tombstones of what they erase."""

import sqlalchemy as sa
from alembic import op

from switchgate.store.migrations.append_only import make_append_only

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "signoff",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("monitor", sa.String(), nullable=False),
        sa.Column("run_id", sa.String(), nullable=True),
        sa.Column("candidate", sa.String(), nullable=False),
        sa.Column("act", sa.String(), nullable=False),
        sa.Column("finding", sa.String(), nullable=True),
        sa.Column("signed_by", sa.String(), nullable=False),
        sa.Column("signed_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("note_hash", sa.String(), nullable=True),
        sa.Column("logged_until", sa.DateTime(timezone=True), nullable=True),
        sa.Column("announced", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["monitor"], ["monitor.name"]),
        sa.ForeignKeyConstraint(["run_id"], ["run.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_signoff_monitor"), "signoff", ["monitor"], unique=False)
    make_append_only("signoff")
    op.create_table(
        "tombstone",
        sa.Column("monitor", sa.String(), nullable=False),
        sa.Column("mark", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["monitor"], ["monitor.name"]),
        sa.PrimaryKeyConstraint("monitor", "mark"),
    )
