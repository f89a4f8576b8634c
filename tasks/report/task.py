"""The report stage as a Prefect task, which also tells the result on the flow run's page."""

from itertools import takewhile

from switchgate.schemas.result import RunResult
from switchgate.store.runs import Run, list_runs
from switchgate.tasks.report.markdown import markdown_report, terms_table
from switchgate.tasks.report.page import write_report
from switchgate.tasks.report.result import result_of
from switchgate.tasks.stage import artifact_key, link_to, publish, stage


@stage
def report(run: Run) -> RunResult:
    write_report(run)
    _publish(run)
    return result_of(run)


def _publish(run: Run) -> None:
    result = result_of(run)
    told = link_to(f"reports/{run.id}.html", "Open the report") + markdown_report(run, result)
    # Prefect shows the last artifact of a key as the newest, which a retried old Run is not.
    newer = takewhile(lambda one: one.id != run.id, list_runs(run.home, result.monitor))
    is_newest = not any(one.row().status == "completed" for one in newer)
    for kind, content in (("verdict", told), ("terms", terms_table(result))):
        publish(content, artifact_key(result.monitor, kind) if is_newest else None, f"Run {run.id}")
