"""Pull and write-back against a real Phoenix server."""

import json
import os
import subprocess
import time
from datetime import timedelta
from pathlib import Path

import httpx
import pytest
from sqlmodel import delete

from switchgate.schemas.rows import Draw, Pair
from switchgate.schemas.tables import ScoreRow
from tests.platforms.fake_phoenix import attributes_of
from tests.platforms.fakes import calls
from tests.slow.servers import free_port, serving
from tests.team import CANDIDATE, answering, logged

pytestmark = pytest.mark.slow


class Phoenix:
    def __init__(self, url, python):
        self.url, self._python = url, python

    def get(self, project, route, **query):
        url = f"{self.url}/v1/projects/{project}/{route}"
        response = httpx.get(url, params=query | {"limit": 1000}, trust_env=False, timeout=60)
        return [] if response.status_code == 404 else response.raise_for_status().json()["data"]

    def send(self, project, sent):
        """Each call goes as a model span inside a chain span. Returns once all can be read."""
        expected = len(self.get(project, "spans")) + 2 * len(sent)
        spans = json.dumps([(call.start.timestamp(), attributes_of(call)) for call in sent])
        sender = [self._python, "-I", Path(__file__).with_name("send_spans.py"), self.url, project]
        subprocess.run(sender, input=spans, text=True, check=True)
        for _ in range(240):
            if len(self.get(project, "spans")) == expected:
                return
            time.sleep(0.25)
        pytest.fail("Phoenix did not store the spans")

    def outcomes(self, project):
        ids = [span["context"]["span_id"] for span in self.get(project, "spans")]
        found = self.get(project, "span_annotations", span_ids=ids)
        return sorted((one["span_id"], one["name"], one["result"]["label"]) for one in found)


@pytest.fixture(scope="module")
def phoenix(tmp_path_factory):
    programs = Path(os.environ.get("SWITCHGATE_TEST_PHOENIX", "none"), "bin").absolute()
    if not (programs / "phoenix").exists():
        pytest.skip("SWITCHGATE_TEST_PHOENIX must be a virtual environment with arize-phoenix")
    url = f"http://127.0.0.1:{(port := free_port())}"
    with serving(
        [programs / "phoenix", "serve"],
        f"{url}/healthz",
        PYTHONPATH="",
        PHOENIX_HOST="127.0.0.1",
        PHOENIX_PORT=str(port),
        PHOENIX_GRPC_PORT=str(free_port()),
        PHOENIX_WORKING_DIR=str(tmp_path_factory.mktemp("phoenix")),
        PHOENIX_TELEMETRY_ENABLED="false",
        PHOENIX_ALLOW_EXTERNAL_RESOURCES="false",
        PHOENIX_DISABLE_AGENT_ASSISTANT="true",
        PHOENIX_ENABLE_MCP_SERVER="false",
        PHOENIX_ALLOWED_SANDBOX_PROVIDERS="NONE",
    ):
        yield Phoenix(url, programs / "python")


@pytest.fixture(autouse=True)
def no_key(monkeypatch):
    monkeypatch.delenv("PHOENIX_API_KEY", raising=False)


def test_spans_are_pulled_and_each_pair_gets_one_annotation(team, cli, home, phoenix):
    team.set("traffic", paths=None, category_field=None)
    team.set("traffic.phoenix", url=phoenix.url, project="support", page_size=7)
    team.host.script(CANDIDATE, answering("Certainly:", wrong=lambda question: "7" in question))
    team.add_candidate("tiny", answering("Sure:"))
    phoenix.send("support", [*calls(25), *calls(10, 25, age=timedelta(days=12))])
    pulled = team.command("ingest", "--json").json
    assert (pulled["records"], pulled["replayable"], pulled["lines"]) == (35, 35, 35)
    assert pulled["coverage"]["trace_identity"] == pulled["coverage"]["production_output"] == 1

    phoenix.send("support", calls(5, 35, age=timedelta(hours=3)))
    team.decide()
    assert team.command("readiness", "--json").json["records"] == 40
    assert phoenix.outcomes("support") == []

    run = team.stored()
    files, spans = run.files(), {draw.draw: draw.span_id for draw in run.rows(Draw)}
    pairs = sorted((spans[p.draw], f"switchgate.{p.candidate}", p.outcome) for p in run.rows(Pair))
    assert len(pairs) == cli("writeback", "latest", "--json").json["written"] == 60
    assert cli("writeback", "latest", "--json").json["already_written"] == 60
    assert phoenix.outcomes("support") == pairs

    # As after a restore of the database from before the write-back.
    with home.session() as session:
        session.exec(delete(ScoreRow))
    assert cli("writeback", "latest", "--json").json["written"] == 60
    assert phoenix.outcomes("support") == pairs
    assert run.files() == files


def test_a_plain_log_reaches_the_spans_and_traces_that_phoenix_knows(team, cli, phoenix):
    phoenix.send("plain", calls(20))
    known = [span["context"] for span in phoenix.get("plain", "spans", span_kind="LLM")]
    traces = [{"trace_id": ids["trace_id"]} for ids in known[15:]]
    unknown = [{"trace_id": "e" * 32, "span_id": "e" * 16}, {"trace_id": "f" * 32}]
    identities = [*known[:15], *traces, *unknown, *[{}] * 8]
    team.log([logged(number) | ids for number, ids in enumerate(identities)])
    team.set("traffic.phoenix", url=phoenix.url, project="plain", pull=False, write_back=True)

    ran = team.run()

    assert "30 pairs: 20 written back, 0 already written, 10 not writable" in ran.err
    assert "2 records that the platform does not know" in ran.err
    assert len(phoenix.outcomes("plain")) == 15
    trace_ids = [ids["trace_id"] for ids in known]
    assert len(phoenix.get("plain", "trace_annotations", trace_ids=trace_ids)) == 5


def test_a_wrong_project_is_named(team, phoenix):
    team.set("traffic", paths=None).set("traffic.phoenix", url=phoenix.url, project="suport")

    result = team.command("ingest")

    assert result.code == 2
    assert "suport" in result.err
    assert "Check the url and the project under [traffic.phoenix]" in result.err
