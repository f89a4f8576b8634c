"""Switchgate installed as a user would: the demo, and deployments on a work pool."""

import json
import os
import subprocess
import sys

import pytest

from tests.slow.prefect_api import Server
from tests.slow.servers import free_port, serving
from tests.test_packaging import ROOT, build_wheel

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    """One environment for the dependencies, into which each test installs the package anew."""
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    programs = folder / "venv" / "bin"
    packages = {"wheel": build_wheel(folder), "git": f"git+{ROOT.as_uri()}"}

    def from_source(source):
        pinned = ["--constraint", ROOT / "constraints.txt"]
        subprocess.run([programs / "pip", "uninstall", "-qy", "switchgate"], check=True)
        subprocess.run([programs / "pip", "install", "-q", *pinned, packages[source]], check=True)
        return programs

    return from_source


@pytest.fixture(autouse=True)
def apart(tmp_path, monkeypatch):
    """A project that has a tasks.py and flows of its own."""
    (tmp_path / "flows").mkdir()
    for name in ("tasks.py", "schemas.py", "flows/__init__.py"):
        (tmp_path / name).write_text("raise SystemExit('the wrong module was imported')\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "prefect"))


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_outside_the_checkout(install, source):
    demo = subprocess.run([install(source) / "switchgate", "demo", "--json"], capture_output=True)

    assert demo.returncode == 0, demo.stderr
    assert [one["verdict"] for one in json.loads(demo.stdout)["candidates"]] == ["switch", "hold"]


def test_a_process_worker_runs_both_deployments_from_a_wheel(install, team, home, monkeypatch):
    prefect, port = install("wheel") / "prefect", free_port()
    api = f"http://127.0.0.1:{port}/api"
    monkeypatch.setenv("PREFECT_API_URL", api)
    monkeypatch.setenv("PATH", f"{prefect.parent}{os.pathsep}{os.environ['PATH']}")
    for name, value in {"NAME": "support", "MONITOR": team.write(), "WORK_POOL": "pool"}.items():
        monkeypatch.setenv(f"SWITCHGATE_{name}", str(value))
    server = Server(api)
    deploy = ["--no-prompt", "deploy", "--all", "--prefect-file", ROOT / "deployments/prefect.yaml"]
    worker = [prefect, "worker", "start", "--pool", "pool"]

    with serving([prefect, "server", "start", "--port", port], f"{api}/health"):
        subprocess.run([prefect, "work-pool", "create", "pool", "--type", "process"], check=True)
        subprocess.run([prefect, *deploy], check=True)
        with serving(worker, f"{api}/health"):
            homeless = server.ended(server.start("support-audit"))
        with serving(worker, f"{api}/health", SWITCHGATE_HOME=str(home.home)):
            audited = server.ended(server.start("support-audit"))
            elsewhere = {"env": {"SWITCHGATE_MONITOR": "/another/monitor.toml"}}
            decided = server.ended(server.start("support-run", elsewhere, sample_size=40))

    assert (homeless["name"], "Set SWITCHGATE_HOME" in homeless["message"]) == ("BadInput", True)
    assert audited["message"].startswith("All quiet")
    assert decided["message"].startswith("Switch: small may replace big")
    assert team.stored().snapshot().sample.size == 40
