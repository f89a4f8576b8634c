"""A Run's stored facts, gathered into the one shape that every report is made from."""

from typing import Literal

from switchgate.schemas.result import RunResult
from switchgate.store.runs import DECISION, Run
from switchgate.store.spend import spend_of
from switchgate.store.status import status_of


def result_of(run: Run) -> RunResult:
    row, snapshot = run.row(), run.snapshot()
    status, pause_reason = status_of(row)
    completed = status == "completed"
    text: Literal["all", "prompts", "none"] = "all"
    if row.purged_at:
        text = "none"
    elif completed and snapshot.zero_retention:
        text = "prompts"
    return RunResult(
        run_id=run.id,
        monitor=snapshot.monitor,
        status=status,
        pause_reason=pause_reason,
        created_at=row.created_at,
        simulated=snapshot.simulated,
        zero_retention=snapshot.zero_retention,
        control=snapshot.control.name,
        control_mode=snapshot.control_mode,
        contract_hash=snapshot.contract_hash,
        decision_hash=run.files()[DECISION] if completed else None,
        seed=snapshot.sample.seed,
        sample=snapshot.sample.sizes(),
        coverage=snapshot.coverage,
        spend=spend_of(run),
        candidates=run.decision().candidates if completed else [],
        warnings=snapshot.notices,
        text=text,
        report=str(run.report_path()) if run.report_path().exists() else None,
    )
