"""The sample stage as a Prefect task."""

from switchgate.schemas.monitor import Monitor
from switchgate.schemas.sample import Sample
from switchgate.store.runs import Run
from switchgate.tasks.sample.drawing import store_sample
from switchgate.tasks.stage import stage


@stage
def sample(run: Run, monitor: Monitor) -> Sample:
    return store_sample(run, monitor)
