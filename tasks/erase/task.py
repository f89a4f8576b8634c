"""Retention as a Prefect task of the audit."""

from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.privacy import Erased
from switchgate.store.corpus import open_corpus
from switchgate.store.home import Home
from switchgate.tasks.erase.erasing import erase_overdue
from switchgate.tasks.stage import stage


@stage
def retain(home: Home, monitor: Monitor) -> Erased:
    erased = erase_overdue(home, monitor)
    if erased.records and not open_corpus(home, monitor.name).parts:
        raise InputError(
            f"{erased.in_words()} No record is left to audit, as all were older than [traffic] "
            "retain or were due for erasure. Check that new logs still arrive."
        )
    return erased
