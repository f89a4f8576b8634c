"""The classify stage as a Prefect task."""

from switchgate.schemas.monitor import Monitor
from switchgate.store.home import Home
from switchgate.tasks.classify.categories import classify_corpus
from switchgate.tasks.stage import stage


@stage
def classify(home: Home, monitor: Monitor) -> None:
    classify_corpus(home, monitor)
