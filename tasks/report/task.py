"""The report stage as a Prefect task."""

from switchgate.schemas.result import RunResult
from switchgate.store.runs import Run
from switchgate.tasks.report.page import write_report
from switchgate.tasks.report.result import result_of
from switchgate.tasks.stage import stage


@stage
def report(run: Run) -> RunResult:
    write_report(run)
    return result_of(run)
