"""`serve`, with its own Prefect server, and that server's UI in Chromium."""

import json
import os
import re
import signal
import subprocess
from contextlib import contextmanager

import httpx
import psutil
import pytest

from switchgate.sandbox.provider import Response
from tests.processes import SWITCHGATE, hold_from, start
from tests.report.browser import at_each_width, browsing
from tests.rollout.production import Production
from tests.runs.trouble import bought_again
from tests.slow.prefect_api import Server, until
from tests.slow.servers import free_port
from tests.team import CANDIDATE, Host, answering, logged, traffic
from tests.test_docs import blocks, read

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def prefect_home(tmp_path_factory):
    return tmp_path_factory.mktemp("prefect")


@pytest.fixture
def serve(team, prefect_home):
    @contextmanager
    def serving(stop=signal.SIGINT):
        command = [SWITCHGATE, "serve", team.write(), "--port", str(free_port()), "--json"]
        said, logged_ = team.folder / "serve.json", team.folder / "serve.log"
        with said.open("w") as out, logged_.open("w") as err:
            environment = os.environ | {"PREFECT_HOME": str(prefect_home)}
            process = psutil.Popen(command, env=environment, stdout=out, stderr=err)
        try:
            until(lambda: said.read_text().endswith("}\n") or process.poll() is not None)
            served = json.loads(said.read_text())
            server = Server(served["api_url"])
            server.ui, server.pages = served["ui_url"], served["deployments"]
            server.home, server.process = served["home_url"], process
            yield server
        finally:
            children = process.children(recursive=True)
            process.send_signal(stop)
            assert process.wait(90) == (-stop if stop == signal.SIGKILL else 0)
            left = psutil.wait_procs(children, 30 if stop == signal.SIGKILL else 0)[1]
            assert [one for one in left if one.status() != psutil.STATUS_ZOMBIE] == []
        assert "Traceback" not in logged_.read_text()

    return serving


@at_each_width
def test_a_run_is_started_from_the_form_and_its_verdict_is_read_there(team, serve, size):
    with serve() as server:
        form = server.pages["support-run"].replace(server.ui, f"{server.ui}/v2") + "/run"
        with browsing(form, is_ours=False, viewport=size) as page:
            page.get_by_role("spinbutton").first.fill("40")
            flow_run = until(lambda: _submitted(page), seconds=30)
            state = server.ended(flow_run)
            page.goto(f"{server.ui}/v2/runs/flow-run/{flow_run}?tab=Artifacts")
            page.get_by_role("heading", name="support-verdict").click()
            page.get_by_role("heading", name="Switch: small may replace big").wait_for()
            link = page.get_by_role("link", name="Open the report").get_attribute("href")
        assert "small may replace big" in httpx.get(link, trust_env=False).text
        told = " ".join(one["description"] for one in server.artifacts(flow_run))
        assert re.search(r"Replaying and judging: 40 of 40 done, \\\$0\.\d+ spent", told)
        progress = [one["data"] for one in server.artifacts(flow_run) if one["type"] == "progress"]

    assert state["message"].startswith("Switch: small may replace big.")
    assert (progress, team.stored().snapshot().sample.size) == ([100], 40)


def test_an_approved_switch_is_verified_from_the_form_and_has_its_schedule(team, serve):
    live = Production(team.set("schedule", verify="0 6 * * 1")).approved().log(60)
    team.write()
    with serve() as server:
        (schedule,) = server.deployment("support-verify")["schedules"]
        state = server.ended(server.start("support-verify"))

    assert schedule["schedule"]["cron"] == "0 6 * * 1"
    assert "small in production still meets the contract" in state["message"]
    assert (live.audit(), live.last.watch.verified[1]) == ([], "switch")


def test_no_field_of_the_form_gets_past_the_monitor_file(team, serve):
    team.set("budget", run_ceiling_usd=0.001)
    with serve(signal.SIGKILL) as server:
        refused = server.start("support-run")
        state = server.ended(refused)
        assert (state["name"], "generation_ceiling" in state["message"]) == ("Refused", True)
        assert server.get(f"/flow_runs/{refused}")["run_count"] == 1
        assert "In the Monitor file, set run_ceiling_usd" in server.artifacts(refused)[0]["data"]

        unnamed = server.ended(server.start("support-run", candidates=["ollama:other"]))
        assert (unnamed["name"], "names no candidate" in unnamed["message"]) == ("BadInput", True)

        team.set("budget", run_ceiling_usd=25).write()
        planned = server.start("support-run", plan_only=True, control_mode="observed")
        assert server.ended(planned)["message"].startswith("Plan only. Every gate passes")
        assert server.get(f"/flow_runs/{planned}")["name"] == "plan"
        told = server.artifacts(planned)[0]["data"]
        assert "big, observed" in told and "$25.00" in told

        team.set("categories.general").set("contract", critical=["general"]).write()
        too_many = server.start("support-run", plan_only=True, critical_sample={"general": 97})
        assert re.search(r"critical_evidence.*\b97\b", server.ended(too_many)["message"], re.S)

        fields = server.deployment("support-run")["parameter_openapi_schema"]["properties"]
        assert {name for name, field in fields.items() if field["description"]} == {
            *(
                "candidates",
                "sample_size",
                "control_mode",
                "plan_only",
                "design",
                "extend_run",
                "seed",
                "critical_sample",
            )
        }
        asking = {"Origin": "https://other.example", "Access-Control-Request-Method": "POST"}
        assert server.http.options("/flow_runs/", headers=asking).is_client_error
    assert team.host.received == []


def test_a_cancelled_run_goes_on_when_it_is_retried(team, serve, cli):
    reached, release = hold_from(team.host, 80)
    with serve() as server:
        flow_run = server.start("support-run")
        assert reached.wait(120)
        server.set_state(flow_run, "CANCELLING", "Cancelling")
        assert server.ended(flow_run)["name"] == "Cancelled"
        until(lambda: cli("show", "latest", "--json").json["status"] == "paused")
        release.set()

        server.set_state(flow_run, "SCHEDULED", "AwaitingRetry")
        assert server.ended(flow_run)["message"].startswith("Switch")

    assert len(cli("runs", "--json").json) == 1
    assert bought_again(team) <= 16


def test_submitting_twice_buys_one_run_and_pause_stops_its_spending(team, serve, cli):
    team.host.delay = 0.5
    team.set("run", concurrency=2, sample_size=60)
    with serve() as server:
        both = [server.start("support-run") for _ in range(2)]

        def named(name):
            return [one for one in both if server.get(f"/flow_runs/{one}")["state_name"] == name]

        until(lambda: named("Busy") and len(team.host.received) > 10)
        (paying,) = named("Running")
        under_way = r"\d+ of 60 done, .+ spent, about \d+ \w+ left"
        until(lambda: re.search(under_way, str(server.artifacts(paying))))
        its_log = {"flow_run_id": {"any_": [paying]}}
        until(lambda: re.search(under_way, str(server.post("/logs/filter", logs=its_log))))
        sent = len(team.host.received)
        server.set_state(paying, "PAUSED", "Paused")
        until(lambda: cli("show", "latest", "--json").json["status"] == "paused")

    (run,) = cli("runs", "--json").json
    assert run["pause_reason"] == "It was paused in Prefect."
    assert len(team.host.received) < sent + 20


def test_cancel_stops_the_spending_of_a_flow_run_whose_serve_was_killed(team, cli, prefect_url):
    team.host.delay = 0.5
    server, serving = (
        Server(prefect_url),
        start(prefect_url, "serve", team.set("run", concurrency=2).write()),
    )
    until(lambda: len(server.post("/deployments/filter")) == 4)
    flow_run = server.start("support-run")
    until(lambda: len(team.host.received) > 4)
    children = psutil.Process(serving.pid).children(recursive=True)
    serving.kill()
    serving.wait()

    server.set_state(flow_run, "CANCELLING", "Cancelling")

    assert server.ended(flow_run)["name"] == "Cancelled"
    assert cli("show", "latest", "--json").json["status"] == "paused"
    assert len(team.host.received) < 40
    psutil.wait_procs(children, 60)


def test_the_forms_start_a_sequential_run_extend_it_and_search(team, serve, cli):
    team.log(traffic(billing=150, legal=100)).set("contract", compare="exact")
    team.host.script(CANDIDATE, answering("Certainly:"))
    with serve() as server:

        def said(deployment, **fields):
            return server.ended(server.start(f"support-{deployment}", **fields))["message"]

        assert said("run", design="sequential", seed=3).startswith("Inconclusive")
        assert said("run", extend_run=team.stored().id, sample_size=90).startswith("Switch")
        assert team.stored().snapshot().sample.seed == 3
        team.host.script(CANDIDATE, answering("Certainly:", lambda asked: "legal" in asked))
        assert said("search", sample_size=50, confirm_size=60).startswith("Switch: 60% of the")


def test_stopping_serve_in_the_middle_of_a_run_leaves_it_to_be_resumed(team, serve, cli):
    reached, release = hold_from(team.host, 80)
    with serve(signal.SIGTERM) as server:
        server.start("support-run")
        assert reached.wait(120)
    release.set()

    assert cli("resume", "latest", "--json").json["candidates"][0]["verdict"] == "switch"


def test_a_schedule_fires_an_audit_whose_finding_sets_off_the_documented_automation(team, serve):
    team.log([logged(number) | {"timestamp": "2025-01-01"} for number in range(60)])
    team.set("schedule", run="0 0 1 1 *")
    with serve() as server:
        assert len(server.deployment("support-run")["schedules"]) == 1

    team.set("schedule", audit="* * * * *", run=None)
    with serve() as server, Host() as pager:
        pager.intercept = lambda request, answer: Response(200, {})
        _create_automation(server, pager.url, team.folder)
        assert server.deployment("support-run")["schedules"] == []

        (alert,) = until(lambda: pager.received)

    assert alert.body["subject"] == "support: stale_traffic"
    assert alert.body["text"].startswith("The logs are old.")


def _create_automation(server, url, folder):
    kind = server.get("/block_types/slug/custom-webhook")["id"]
    (schema,) = server.post(
        "/block_schemas/filter", block_schemas={"block_type_id": {"any_": [kind]}}
    )
    sent = {"subject": "{{subject}}", "text": "{{body}}"}
    data = {"name": "pager", "url": url, "json_data": sent, "allow_private_urls": True}
    block = server.post(
        "/block_documents/",
        name="pager",
        data=data,
        block_type_id=kind,
        block_schema_id=schema["id"],
    )
    (automation,) = blocks(read("docs/operating.md"), "json")
    (folder / "alert.json").write_text(automation.replace("YOUR-BLOCK-ID", block["id"]))
    command = [SWITCHGATE.with_name("prefect"), "automation", "create", "--from-file", "alert.json"]
    subprocess.run(
        command, env=os.environ | {"PREFECT_API_URL": str(server.http.base_url)}, check=True
    )


def _submitted(page):
    with page.expect_response("**/create_flow_run") as created:
        page.get_by_role("button", name="Submit").click()
    assert created.value.status in (201, 503), created.value.text()
    return created.value.json().get("id")
