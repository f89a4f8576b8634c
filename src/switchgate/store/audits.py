"""A Monitor's audits, each stored once under its number."""

from contextlib import suppress
from datetime import timedelta

from sqlalchemy.exc import IntegrityError
from sqlmodel import col, select, update

from switchgate.schemas.audit import Audit
from switchgate.schemas.signoff import Signoff
from switchgate.schemas.tables import AuditRow
from switchgate.store.home import Home
from switchgate.store.signoffs import signoffs_of

STILL_NEWS = timedelta(days=7)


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


def unpublished_before(home: Home, audit: Audit) -> list[Audit]:
    """Earlier audits of the last week whose findings no automation could see, oldest first."""
    query = select(AuditRow).where(
        AuditRow.monitor == audit.monitor, AuditRow.number < audit.number, ~col(AuditRow.published)
    )
    with home.session() as session:
        rows = session.exec(query.order_by(col(AuditRow.number))).all()
    audits = (Audit.model_validate(row.document) for row in rows)
    return [one for one in audits if audit.created_at - one.created_at < STILL_NEWS]


def unannounced_before(home: Home, audit: Audit) -> list[Signoff]:
    """Sign-offs of the last week that no automation could see, and no earlier audit has sent."""
    query = select(AuditRow).where(AuditRow.monitor == audit.monitor, col(AuditRow.published))
    with home.session() as session:
        row = session.exec(query.order_by(col(AuditRow.number).desc()).limit(1)).first()
    since = audit.created_at - STILL_NEWS
    since = max(since, Audit.model_validate(row.document).created_at) if row else since
    signed = signoffs_of(home, audit.monitor)
    return [one for one in signed if not one.announced and since < one.at <= audit.created_at]


def mark_published(home: Home, audit: Audit) -> None:
    up_to = col(AuditRow.monitor) == audit.monitor, col(AuditRow.number) <= audit.number
    with home.session() as session:
        session.exec(update(AuditRow).where(*up_to).values(published=True))
