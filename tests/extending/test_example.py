"""The example extension, installed and used by the commands of its README."""

import importlib
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from examples.sandbox import sandbox


@pytest.mark.slow
def test_the_example_package_installs_and_each_of_its_parts_takes_effect(
    tmp_path, monkeypatch, cli
):
    with sandbox(tmp_path):
        monkeypatch.chdir(tmp_path / "extension")
        offline = ["--no-deps", "--no-build-isolation", "--no-index", "--target", tmp_path / "site"]
        subprocess.run([sys.executable, "-m", "pip", "install", "-q", *offline, "."], check=True)
        monkeypatch.syspath_prepend(tmp_path / "site")
        commands = re.findall(r"^switchgate (.+)", Path("README.md").read_text(), re.MULTILINE)
        check, audit, show = (shlex.split(f"{command} --json") for command in commands)
        own = importlib.import_module("helpdesk_switchgate.flow")

        checked, audited = cli(*check).json, cli(*audit).json
        first, second = own.audit_then_decide("monitor.toml"), own.audit_then_decide("monitor.toml")
        result = cli(*show).json

    assert Path(own.__file__).is_relative_to(tmp_path / "site")
    assert (checked["formats"], checked["not_model_calls"]) == ({"helpdesk": 1930}, 20)
    assert checked["excluded"] == {"card_number": 20}
    assert "slow_answers" in [finding["code"] for finding in audited["findings"]]
    assert (first, second) == ({"medium": "switch", "eager": "hold"}, {})
    assert "shipping" in result["sample"]["strata"]
    assert result["candidates"][1]["pairs"]["loss"] == 100
    assert "4111 1111" not in Path(result["report"]).read_text() + json.dumps(result)
