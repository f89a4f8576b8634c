import gc
import json
import logging
import os
import random
import tempfile
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import date
from uuid import uuid4

import pytest
from hypothesis import settings

from switchgate.cli.main import run_command
from switchgate.store import database
from switchgate.store.home import Home
from tests.shortcuts import expectations, migrated_database, no_expectations, no_migrations  # noqa: F401
from tests.team import Direct, Host, Team

# Flows run on one embedded Prefect server, which the first of them starts and all the rest share.
PREFECT_HOME = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
for name in [name for name in os.environ if name.startswith("PREFECT_API_")]:
    del os.environ[name]
os.environ["PREFECT_HOME"] = PREFECT_HOME.name
os.environ["PREFECT_SERVER_LOGGING_LEVEL"] = "CRITICAL"
# That server is stopped at exit, when pytest has closed the stream to which Prefect would say so.
logging.getLogger("prefect").addFilter(lambda record: "Stopping temporary" not in str(record.msg))
os.environ["SWITCHGATE_FIRST_RETRY_SECONDS"] = "0.01"

# As the command sets it.
gc.set_threshold(100_000)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Tests on Prefect come first. One worker then gets them all, and only it starts a server."""
    items.sort(key=lambda item: not item.get_closest_marker("prefect"))


def takes_real_path(request):
    return any(map(request.node.get_closest_marker, ("prefect", "slow")))


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test works in a folder of its own, with the default home inside it."""
    for name in ("SWITCHGATE_HOME", "SWITCHGATE_DATABASE_URL", "SWITCHGATE_ARTIFACTS_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    return Home()


@pytest.fixture(autouse=True)
def today(monkeypatch):
    """Prices and retirements are read for one day. A test calls this to take another."""

    def take(*day):
        monkeypatch.setattr("switchgate.providers.retirements.today", lambda: date(*day))

    take(2026, 12, 28)
    return take


@pytest.fixture(autouse=True)
def same_trials(monkeypatch):
    """The prompts with which models are first tried are the same each time that a test runs."""
    monkeypatch.setattr("switchgate.tasks.engine.engine.sample", random.Random(0).sample)


@pytest.fixture(autouse=True)
def plain_flows(request, monkeypatch):
    """Flows and tasks are plain calls, unless the test is marked `prefect` or `slow`."""
    from prefect import Flow, Task

    def call(flow, *given, **named):
        # This is how Prefect's runtime values are mocked. A Run takes its id from it.
        monkeypatch.setenv("PREFECT__RUNTIME__FLOW_RUN__ID", str(uuid4()))
        return flow.fn.__wrapped__(*given, **named)

    if takes_real_path(request):
        return
    monkeypatch.setattr(Flow, "__call__", call)
    monkeypatch.setattr("switchgate.flows.states.start_embedded_server", lambda: None)
    monkeypatch.setattr(Task, "__call__", lambda task, *given, **named: task.fn(*given, **named))
    monkeypatch.setattr("switchgate.cli.prefect_session.prefect_session", lambda **_: nullcontext())
    monkeypatch.setattr("switchgate.tasks.report.task._publish", lambda result: None)
    monkeypatch.setattr("switchgate.tasks.search.task.publish", lambda *_: None)
    monkeypatch.setattr("switchgate.flows.audit.publish_findings", lambda home, audited: None)


@pytest.fixture(autouse=True)
def no_waits_for_the_disk(request, monkeypatch):
    """Only a power cut would show the difference. Tests marked `prefect` or `slow` still wait."""
    tune = database._tune_sqlite

    def tune_for_tests(connection, record):
        connection.execute("PRAGMA synchronous = OFF")
        tune(connection, record)

    if not takes_real_path(request):
        monkeypatch.setattr(os, "fsync", lambda descriptor: None)
        monkeypatch.setattr(database, "_tune_sqlite", tune_for_tests)


@pytest.fixture(scope="session", autouse=True)
def frozen_imports():
    """The libraries are loaded by now, and no collection need search them again."""
    gc.freeze()


@pytest.fixture
def cli(capsys):
    """Runs a switchgate command line in this process."""

    def run(*arguments):
        capsys.readouterr()
        code = run_command([str(argument) for argument in arguments])
        return Result(code, *capsys.readouterr())

    return run


@pytest.fixture
def sockets():
    """A test that asks for this reaches its host over HTTP, which nearly doubles a Run's cost."""


@pytest.fixture
def host(request, monkeypatch):
    """The gateway calls it directly, except in a test on `sockets`, `prefect` or `slow`."""
    with Host() as serving:
        if not (takes_real_path(request) or "sockets" in request.fixturenames):
            monkeypatch.setattr(
                "switchgate.gateway.transport.new_client", lambda _: Direct(serving)
            )
        yield serving


@pytest.fixture
def team(tmp_path, host, cli):
    return Team(tmp_path, host, cli)


@pytest.fixture(scope="session")
def prefect_url():
    """The shared server's address, for commands that run in a process of their own."""
    from prefect import get_client

    with get_client(sync_client=True) as client:
        return str(client.api_url)
