import json
import os
import tempfile
from dataclasses import dataclass

import pytest
from hypothesis import settings

from switchgate.cli.main import run_command
from switchgate.store.home import Home
from tests.team import Host, Team

# Flows run on one embedded Prefect server, which the first of them starts and all the rest share.
PREFECT_HOME = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
for name in [name for name in os.environ if name.startswith("PREFECT_API_")]:
    del os.environ[name]
os.environ["PREFECT_HOME"] = PREFECT_HOME.name
os.environ["SWITCHGATE_FIRST_RETRY_SECONDS"] = "0.01"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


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


@pytest.fixture
def cli(capsys):
    """Runs a switchgate command line in this process."""

    def run(*arguments):
        capsys.readouterr()
        code = run_command([str(argument) for argument in arguments])
        return Result(code, *capsys.readouterr())

    return run


@pytest.fixture
def host():
    with Host() as serving:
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
