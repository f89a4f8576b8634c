import pytest

from tests.shortcuts import (  # noqa: F401
    migrated_database,
    no_expectations,
    no_migrations,
)


@pytest.fixture
def no_report(monkeypatch):
    """For tests that never open the page, whose rendering takes a sixth of a Run."""
    monkeypatch.setattr("switchgate.tasks.report.task.write_report", lambda run: None)
