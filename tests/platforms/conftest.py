from contextlib import ExitStack

import pytest


@pytest.fixture
def connect(team, monkeypatch):
    """Starts a fake platform, and names it in the team's Monitor, which has no files."""
    team.set("traffic", paths=None, category_field=None)
    monkeypatch.setenv("SWITCHGATE_FIRST_RETRY_SECONDS", "0.001")
    with ExitStack() as stack:

        def start(kind, calls=(), **keys):
            fake = stack.enter_context(kind())
            fake.calls += calls
            for name, key in fake.KEYS.items():
                monkeypatch.setenv(name, key)
            usual = {"url": fake.url, "project": "support", "page_size": 4}
            team.set(f"traffic.{fake.NAME}", **usual | keys)
            return fake

        yield start
