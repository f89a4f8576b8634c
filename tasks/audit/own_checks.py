"""The audit checks of a team's own extensions."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from switchgate.schemas.errors import InputError
from switchgate.schemas.extension import AuditCheck
from switchgate.schemas.finding import Finding
from switchgate.schemas.outside_code import call_outside, name_of
from switchgate.tasks.audit.stretches import Tonight


def own_findings(tonight: Tonight) -> Iterator[Finding]:
    """A check that breaks is a finding, and keeps none of the others from being heard."""
    records = tonight.records().with_columns(new=tonight.is_new()).drop("row")
    for check in tonight.monitor.extended().audit_checks:
        name = name_of(check)
        try:
            yield from call_outside(f"The audit check {name}", partial(_findings, check), records)
        except InputError as error:
            yield Finding(code="check_failed", severity="warning", message=str(error), subject=name)


def _findings(check: AuditCheck, records: pl.LazyFrame) -> list[Finding]:
    return [Finding.model_validate(finding) for finding in check(records) or ()]
