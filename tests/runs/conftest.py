import pytest


@pytest.fixture
def no_report(monkeypatch):
    """For tests that never open the page, whose rendering takes a sixth of a Run."""
    monkeypatch.setattr("switchgate.tasks.report.task.write_report", lambda run: None)
