"""The report stage as a Prefect task, which also tells the result on the flow run's page."""

from prefect.artifacts import create_markdown_artifact, create_table_artifact

from switchgate.schemas.result import RunResult
from switchgate.store.runs import Run
from switchgate.tasks.report.markdown import markdown_report, terms_table
from switchgate.tasks.report.page import write_report
from switchgate.tasks.report.result import result_of
from switchgate.tasks.stage import artifact_key, publish, stage


@stage
def report(run: Run) -> RunResult:
    write_report(run)
    _publish(run)
    return result_of(run)


def _publish(run: Run) -> None:
    result = result_of(run)
    monitor, title = result.monitor, f"Run {result.run_id}"
    publish(
        create_markdown_artifact,
        markdown_report(run, result),
        artifact_key(monitor, "verdict"),
        title,
    )
    publish(create_table_artifact, terms_table(result), artifact_key(monitor, "terms"), title)
