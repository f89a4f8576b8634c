"""The audit as Prefect tasks: one finds, and one tells Prefect what was found."""

from datetime import datetime
from uuid import NAMESPACE_URL, uuid5

from prefect.events import emit_event

from switchgate.schemas.audit import Audit
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.notice import Finding
from switchgate.schemas.privacy import Erased
from switchgate.store.audits import mark_published, unannounced_before, unpublished_before
from switchgate.store.home import Home
from switchgate.tasks.audit.auditing import audit_corpus
from switchgate.tasks.audit.page import audit_markdown, trend_table, write_page
from switchgate.tasks.rollout.task import announce, has_lasting_server
from switchgate.tasks.stage import artifact_key, link_to, publish, stage


@stage
def audit(
    home: Home,
    monitor: Monitor,
    began: datetime,
    ingest_fault: str | None,
    erased: Erased | None = None,
) -> Audit:
    return write_page(home, audit_corpus(home, monitor, began, ingest_fault, erased))


@stage
def publish_findings(home: Home, audited: Audit) -> None:
    title = f"Audit {audited.number}"
    publish(
        link_to(f"reports/audits/{audited.monitor}/{audited.trend[-1].page}", "Open the page")
        + audit_markdown(audited),
        artifact_key(audited.monitor, "audit"),
        title,
    )
    publish(trend_table(audited), artifact_key(audited.monitor, "trend"), title)
    # The embedded server ends with the command, so an audit by hand must not use up an alert.
    is_lasting = has_lasting_server()
    for one in [*(unpublished_before(home, audited) if is_lasting else []), audited]:
        for finding in one.findings:
            if finding.id in one.raised:
                _raise(finding, one)
    if is_lasting:
        for signoff in unannounced_before(home, audited):
            announce(signoff)
        mark_published(home, audited)


def _raise(finding: Finding, audited: Audit) -> None:
    emit_event(
        f"switchgate.finding.{finding.code}",
        resource={
            "prefect.resource.id": f"switchgate.monitor.{audited.monitor}",
            "prefect.resource.name": audited.monitor,
            "switchgate.severity": finding.severity,
        },
        payload=finding.model_dump(mode="json") | {"report": audited.report},
        # A retried task, or an overlapping audit, sends the same event again and not a second.
        id=uuid5(NAMESPACE_URL, f"{audited.monitor} {audited.created_at} {finding.id}"),
    )
