"""The whole loop: a switch, its configuration in a real LiteLLM proxy, its log, and the watch."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
import yaml

from tests.shortcuts import unjudged
from tests.slow.servers import litellm_proxy, program
from tests.team import CANDIDATE, CONTROL, error, number_in, traffic
from tests.test_packaging import ROOT

pytestmark = pytest.mark.slow

WORKFLOW = ROOT / "examples/prompt-change/switchgate.yml"
CALLBACK = ROOT / "examples/litellm/traffic_log.py"


def through_proxy(team, share, categories, first):
    """Sends a call for each, and gives the models that were asked, by category."""
    config = team.cli("rollout", "latest", "--format", "litellm", "--share", share).out
    config += 'litellm_settings: {callbacks: "traffic_log.logger"}\n'
    (file := team.folder / "litellm.yaml").write_text(config)
    shutil.copy(CALLBACK, team.folder)
    log = team.folder / "logs" / f"litellm-{first}.jsonl"
    team.host.received.clear()
    key = "sk-" + os.urandom(16).hex()
    with (
        litellm_proxy(file, TRAFFIC_LOG=str(log), LITELLM_MASTER_KEY=key) as url,
        httpx.Client(trust_env=False, headers={"Authorization": f"Bearer {key}"}) as client,
    ):

        def send(number, category):
            messages = [{"role": "user", "content": f"Question {number} on {category}?"}]
            body = {"model": CONTROL, "messages": messages, "metadata": {"tags": [category]}}
            client.post(f"{url}/chat/completions", json=body | {"max_tokens": 99}, timeout=120)

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(send, range(first, first + len(categories)), categories))
        for _ in range(600):
            if len(log.read_text().splitlines()) >= len(categories):
                break
            time.sleep(0.1)
    return Counter((categories[number_in(one) - first], one["model"]) for one in team.host.bodies())


def test_the_whole_loop(team, monkeypatch):
    monkeypatch.setenv("SMALL_KEY", "sk-small-0123456789")
    lines = traffic(billing=48, shipping=47, refunds=5)
    team.log([one | {"request_tags": [one["metadata"]["category"]]} for one in lines])
    team.set("traffic", category_field="request_tags").set("models.small", api_key_env="SMALL_KEY")
    team.set("routes.mixed", default="big", categories={"billing": "small", "shipping": "small"})
    assert unjudged(team).set("run", candidates=["mixed"]).decide()["verdict"] == "switch"
    assert team.cli("approve", "latest", "--by", "Ana").code == 0

    tenth = through_proxy(team, 0.1, ["billing", "shipping"] * 200 + ["refunds"] * 20, 1000)
    audit = team.audit().json
    print(tenth, audit["watch"]["saving"])

    moved = tenth["billing", CANDIDATE] + tenth["shipping", CANDIDATE]
    # A fair tenth of 400 lies outside this once in ten thousand times.
    assert 18 <= moved <= 66 and tenth["refunds", CONTROL] == 20
    assert (audit["findings"], audit["watch"]["calls"]) == ([], moved)
    assert audit["watch"]["saving"] == pytest.approx(0.9, abs=0.02)

    team.host.fail(CANDIDATE, error(400, "No."), lambda body: number_in(body) == 2000)
    whole = through_proxy(team, 1, ["billing", "shipping", "refunds", "unheard of"] * 20, 2000)
    watch = team.audit().json["watch"]

    assert set(whole) == {
        *(("billing", CANDIDATE), ("shipping", CANDIDATE)),
        *(("refunds", CONTROL), ("unheard of", CONTROL)),
    }
    keys = {(one.body["model"], one.headers.get("authorization")) for one in team.host.received}
    assert {model for model, key in keys if key == "Bearer sk-small-0123456789"} == {CANDIDATE}
    assert watch["calls"] == moved + 40 and watch["saved_usd"] > audit["watch"]["saved_usd"]
    assert watch["measures"]["errors"]["new"] == pytest.approx(1 / watch["calls"])
    verified = team.cli("verify", "latest", "--json").json
    assert verified["candidates"][0]["verdict"] == "switch"


def test_the_workflow_passes_actionlint():
    subprocess.run([program("actionlint"), WORKFLOW], check=True)


def test_the_workflows_own_commands_post_a_hold_and_fail_the_job(team, prefect_url):
    """With a stand-in for `gh`, which prints what it is given."""
    (team.folder / "gh").write_text('#!/bin/sh\necho "$@" > gh.txt; cat "$5" >> gh.txt\n')
    (team.folder / "gh").chmod(0o755)
    path = os.pathsep.join([str(team.folder), str(Path(sys.executable).parent), os.environ["PATH"]])
    monitor = team.set("contract", compare="exact").write()
    environment = os.environ | {"PATH": path, "MONITOR": str(monitor), "PULL_REQUEST": "7"}
    environment |= {"PREFECT_API_URL": prefect_url, "GITHUB_STEP_SUMMARY": "summary.md"}
    steps = {
        one.get("name"): one
        for one in yaml.safe_load(WORKFLOW.read_text())["jobs"]["gate"]["steps"]
    }

    codes = [
        subprocess.run(["bash", "-e", "-c", steps[name]["run"]], env=environment).returncode
        for name in ("Decide", "Post the report")
    ]

    assert codes == [10, 0]
    assert Path("gh.txt").read_text().startswith("pr comment 7 --body-file report.md")
    assert "## Hold" in Path("gh.txt").read_text() and "## Hold" in Path("summary.md").read_text()
    assert json.loads(Path("result.json").read_text())["status"] == "completed"
