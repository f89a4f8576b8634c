"""The tables of governance."""

import sqlalchemy as sa
from alembic import op

from switchgate.store.migrations.append_only import make_append_only

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("run", sa.Column("kind", sa.String(), nullable=False, server_default="run"))
    op.create_table(
        "act",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("monitor", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("acted_by", sa.String(), nullable=False),
        sa.Column("acted_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("facts", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["monitor"], ["monitor.name"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_act_monitor"), "act", ["monitor"], unique=False)
    make_append_only("act")
