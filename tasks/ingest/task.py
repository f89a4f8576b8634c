"""The ingest stage as a Prefect task."""

from switchgate.schemas.monitor import Monitor
from switchgate.store.home import Home
from switchgate.tasks.ingest.building import ingest_traffic
from switchgate.tasks.stage import stage


@stage
def ingest(home: Home, monitor: Monitor) -> None:
    ingest_traffic(home, monitor)
