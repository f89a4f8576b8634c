"""The budget gate as a Prefect task."""

from switchgate.schemas.monitor import Monitor
from switchgate.schemas.sample import Sample
from switchgate.store.runs import Run
from switchgate.tasks.budget.approval import pass_gate
from switchgate.tasks.stage import stage


@stage
def budget_gate(run: Run, monitor: Monitor, sample: Sample) -> None:
    pass_gate(run, monitor, sample)
