"""The demo, installed as a user would, in a folder that has a tasks.py and flows of its own."""

import json
import os
import subprocess
import sys

import pytest

from tests.test_packaging import ROOT, build_wheel

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_outside_the_checkout(tmp_path, source):
    package = build_wheel(tmp_path) if source == "wheel" else f"git+{ROOT.as_uri()}"
    programs = tmp_path / "venv" / "bin"
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    pinned = ["--constraint", ROOT / "constraints.txt"]
    subprocess.run([programs / "pip", "install", "--quiet", *pinned, package], check=True)
    project = tmp_path / "project"
    (project / "flows").mkdir(parents=True)
    for name in ("tasks.py", "schemas.py", "flows/__init__.py"):
        (project / name).write_text("raise SystemExit('the wrong module was imported')\n")

    environment = os.environ | {
        "PYTHONPATH": str(project),
        "PREFECT_HOME": str(tmp_path / "prefect"),
    }
    demo = subprocess.run(
        [programs / "switchgate", "demo", "--json"],
        cwd=project,
        env=environment,
        capture_output=True,
    )

    assert demo.returncode == 0, demo.stderr
    assert [one["verdict"] for one in json.loads(demo.stdout)["candidates"]] == ["switch", "hold"]
