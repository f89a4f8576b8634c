"""For tests of rules in which Prefect has no part. Import the fixture into a folder's conftest."""

from contextlib import nullcontext
from uuid import uuid4

import pytest


@pytest.fixture(autouse=True)
def plain_flows(request, monkeypatch):
    """A flow is a plain call that reaches no server, unless the test is `prefect` or `slow`."""
    from prefect import Flow

    def call(flow, *given, **named):
        # This is how Prefect's runtime values are mocked. A Run takes its id from it.
        monkeypatch.setenv("PREFECT__RUNTIME__FLOW_RUN__ID", str(uuid4()))
        return flow.fn.__wrapped__(*given, **named)

    if any(map(request.node.get_closest_marker, ("prefect", "slow"))):
        return
    monkeypatch.setattr(Flow, "__call__", call)
    monkeypatch.setattr("switchgate.cli.prefect_session.prefect_session", lambda **_: nullcontext())
    monkeypatch.setattr("switchgate.tasks.report.task._publish", lambda result: None)
