"""Write-back as a Prefect task."""

from switchgate.store.runs import Run
from switchgate.tasks.stage import stage


@stage
def write_back(run: Run) -> None:
    pass
