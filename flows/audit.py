"""The nightly audit. It calls no model."""

from switchgate.flows.states import flow_with_named_stops
from switchgate.schemas.audit import Audit
from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor_file import load_monitor
from switchgate.schemas.tables import now
from switchgate.store.corpus import open_corpus
from switchgate.store.home import Home
from switchgate.tasks.audit.task import audit, publish_findings
from switchgate.tasks.classify.task import classify
from switchgate.tasks.erase.task import retain
from switchgate.tasks.ingest.task import ingest


@flow_with_named_stops("switchgate-audit")
def audit_flow(monitor_file: str) -> Audit:
    """Ingest what is new, compare it with the nights before and with the last verdict, and tell."""
    return whole_audit(monitor_file)


def whole_audit(monitor_file: str) -> Audit:
    home, monitor, began = Home(), load_monitor(monitor_file), now()
    ingest_fault = None
    try:
        ingest(home, monitor)
    except InputError as error:
        # Logs that went missing are what an audit is there to tell of.
        if not open_corpus(home, monitor.name).parts:
            raise
        ingest_fault = str(error)
    erased = retain(home, monitor)
    classify(home, monitor)
    audited = audit(home, monitor, began, ingest_fault, erased)
    publish_findings(home, audited)
    return audited
