"""Prefect's server records task runs in the background: late, and not always in order."""

import time

from prefect import get_client


def settled_task_runs(last=None, **query):
    """Those that the query finds, once all have ended and the one named `last` is among them."""
    with get_client(sync_client=True) as client:
        for _ in range(600):
            runs = client.read_task_runs(**query)
            has_last = last is None or any(run.name == last for run in runs)
            if has_last and all(run.state and run.state.is_final() for run in runs):
                return runs
            time.sleep(0.1)
    raise AssertionError(f"Prefect never recorded the end of {last or 'its task runs'}")
