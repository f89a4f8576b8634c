import json
from dataclasses import dataclass

import pytest
from hypothesis import settings

from switchgate.cli.main import run_command
from switchgate.store.home import Home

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
