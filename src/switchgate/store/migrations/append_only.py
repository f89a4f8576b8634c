"""Tables whose rows the database itself refuses to change, whichever program asks."""

from alembic import op

REFUSE_CHANGE = """
CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE integrity_constraint_violation USING MESSAGE = TG_TABLE_NAME || ' is append-only';
END $$
"""


def make_append_only(table: str) -> None:
    """For a table whose key is a positive `id`."""
    if op.get_context().dialect.name == "postgresql":
        op.execute(REFUSE_CHANGE)
        op.execute(
            f"CREATE TRIGGER {table}_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON {table} "
            "EXECUTE FUNCTION refuse_change()"
        )
        return
    conditions = {
        "UPDATE": "TRUE",
        "DELETE": "TRUE",
        # INSERT OR REPLACE deletes a row without firing the trigger on DELETE.
        "INSERT": f"EXISTS (SELECT 1 FROM {table} WHERE id = NEW.id)",
    }
    for statement, condition in conditions.items():
        op.execute(
            f"CREATE TRIGGER {table}_guard_{statement.lower()} BEFORE {statement} ON {table} "
            f"WHEN {condition} BEGIN SELECT RAISE(ABORT, '{table} is append-only'); END"
        )
