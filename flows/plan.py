"""A plan on today's traffic, told on the flow run's page. It calls no model."""

from prefect.artifacts import create_markdown_artifact

from switchgate.schemas.errors import RunRefused
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.plan import Plan
from switchgate.store.home import Home
from switchgate.tasks.budget.planning import plan_run
from switchgate.tasks.classify.task import classify
from switchgate.tasks.ingest.task import ingest
from switchgate.tasks.report.plan import plan_markdown
from switchgate.tasks.stage import artifact_key, stage


def whole_plan(monitor: Monitor) -> Plan:
    home = Home()
    ingest(home, monitor)
    classify(home, monitor)
    planned = plan(home, monitor)
    if planned.refusals:
        raise RunRefused(planned.refusals)
    return planned


@stage
def plan(home: Home, monitor: Monitor) -> Plan:
    planned = plan_run(home, monitor)
    create_markdown_artifact(plan_markdown(planned), artifact_key(monitor.name, "plan"), "Plan")
    return planned
