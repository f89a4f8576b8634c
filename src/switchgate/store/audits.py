"""A Monitor's audits, each stored once under its number."""

from contextlib import suppress

from sqlalchemy.exc import IntegrityError
from sqlmodel import col, select

from switchgate.schemas.audit import Audit
from switchgate.schemas.tables import AuditRow
from switchgate.store.home import Home


def latest_audit(home: Home, monitor_name: str) -> Audit | None:
    query = select(AuditRow).where(AuditRow.monitor == monitor_name)
    with home.session() as session:
        row = session.exec(query.order_by(col(AuditRow.number).desc()).limit(1)).first()
    return Audit.model_validate(row.document) if row else None


def store_audit(home: Home, audit: Audit) -> Audit:
    """The audit that has this number: the one given, unless an overlapping one came first."""
    document = audit.model_dump(mode="json")
    with suppress(IntegrityError), home.session() as session:
        session.add(AuditRow(monitor=audit.monitor, number=audit.number, document=document))
    with home.session() as session:
        row = session.get_one(AuditRow, (audit.monitor, audit.number))
    return Audit.model_validate(row.document)
