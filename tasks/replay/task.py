"""The replay stage as a Prefect task."""

from switchgate.store.runs import Run
from switchgate.tasks.replay.replays import replay_sample
from switchgate.tasks.stage import stage


@stage
def replay(run: Run) -> None:
    replay_sample(run)
