"""Plants a key and marked text, then searches everywhere that either could have gone."""

import logging
import os
from datetime import timedelta
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.logging.handlers import APILogHandler

from switchgate.sandbox.judges import judge_by
from switchgate.sandbox.provider import Response
from switchgate.schemas.tables import RunRow
from tests.prefect_records import settled_task_runs
from tests.runs.trouble import after, paused, resumed, sampled
from tests.team import CANDIDATE, CONTROL, JUDGES, Host, answering, error, grade, logged, number_in

KEY = "sk-planted/7d41c0a9e3"
ANSWER, REASON, LOGGED, PROMPT = "MARKED-ANSWER", "MARKED-REASON", "MARKED-LOGGED", "MARKED-PROMPT"


def content_of(path):
    if path.suffix == ".parquet":
        return str(pq.read_table(path).to_pydict()).encode()
    return path.read_bytes()


def holders(mark, *folders):
    """Every file under the folders that holds the mark. Databases' journals are files too."""
    files = [path for folder in folders for path in Path(folder).rglob("*") if path.is_file()]
    return sorted(path.name for path in files if mark.encode() in content_of(path))


def prefects_records():
    """Prefect's folder, once its server has recorded the last task of the last flow."""
    APILogHandler().flush()
    with get_client(sync_client=True) as client:
        (latest,) = client.read_flow_runs(sort="START_TIME_DESC", limit=1)
    settled_task_runs("write back", flow_run_filter=FlowRunFilter(id={"any_": [latest.id]}))
    return os.environ["PREFECT_HOME"]


@pytest.fixture
def marked(team, request):
    """Marks every kind of text. Prefect's records outlast a test, so each has marks of its own."""
    marks = {one: f"{one}-{request.node.name}" for one in (ANSWER, REASON, LOGGED, PROMPT)}
    lines = [
        logged(n, messages=[{"role": "user", "content": f"Question {n} {marks[PROMPT]}"}])
        for n in range(40)
    ]
    for line in lines:
        line["response"]["choices"][0]["message"]["content"] += marks[LOGGED]
    team.log(lines).host.script(CONTROL, answering(f"Certainly {marks[ANSWER]}"))
    team.host.script(
        CANDIDATE, answering(f"Sure {marks[ANSWER]}", wrong=lambda asked: "7" in asked)
    )
    for judge in JUDGES:
        team.host.script(judge, judge_by(lambda *shown: (grade(*shown)[0], marks[REASON])))
    return marks


def every_fourth(body):
    return number_in(body) % 4 == 0


@pytest.mark.prefect
def test_a_key_is_nowhere_even_when_the_host_echoes_it(team, cli, home, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("TEAM_KEY", KEY)
    team.set("models.small", api_key_env="TEAM_KEY")
    team.host.fail(CANDIDATE, error(401, f"Incorrect API key provided: {KEY}."), every_fourth)
    first = team.command("run")
    team.host.mend()
    escaped = b'{"error": "Bad prompt for ' + KEY.replace("/", r"\/").encode() + b'"}'
    # The same prompts: a host that rejects one that it has answered seems to reject them all.
    team.host.fail(CANDIDATE, Response(400, escaped), when=every_fourth)
    team.host.script(CANDIDATE, answering(f"Your key is {KEY} and"))

    second = cli("resume", "latest")

    assert (first.code, second.code) == (4, 0)
    assert "Incorrect API key provided: [key]" in first.out
    assert "answers.parquet" in holders("Bad prompt for [key]", home.home)
    tail = KEY.partition("/")[2]
    assert holders(tail, team.folder, prefects_records()) == []
    assert tail not in first.out + first.err + second.out + second.err + caplog.text
    for request in team.host.received:
        assert (tail in str(request)) == (request.body["model"] == CANDIDATE)


def test_a_key_does_not_follow_a_redirect(sockets, team, monkeypatch):
    monkeypatch.setenv("TEAM_KEY", KEY)
    with Host() as elsewhere:
        moved = Response(307, b"", {"Location": f"{elsewhere.url}/chat/completions"})
        team.set("models.small", api_key_env="TEAM_KEY").host.fail(CANDIDATE, moved)

        assert "HTTP 307" in paused(team)
    assert elsewhere.received == []


@pytest.mark.prefect
def test_zero_retention_leaves_no_answer_and_no_reasoning(team, cli, home, marked, caplog):
    caplog.set_level(logging.DEBUG)
    quoting = error(402, f"No credit left for: {marked[ANSWER]}")
    team.set("", zero_retention=True).host.fail(JUDGES[0], quoting, when=after(30))
    assert "No credit left" in paused(team)
    assert holders(marked[ANSWER], home.home)
    assert "keeps its answers" in " ".join(cli("runs").out.split())

    result = resumed(team)

    assert (result["text"], result["candidates"][0]["pairs"]["loss"] > 0) == ("prompts", True)
    for mark in (ANSWER, REASON, LOGGED):
        assert holders(marked[mark], home.home, prefects_records()) == []
        assert marked[mark] not in caplog.text
    assert "prompts.parquet" in holders(marked[PROMPT], home.home)
    assert cli("report", "latest").code == 0


@pytest.mark.prefect
def test_without_report_text_the_report_and_prefect_hold_figures_only(team, home, marked):
    team.set("", report_text=False).decide()

    for mark in marked.values():
        assert holders(mark, home.artifact("reports"), prefects_records()) == []
    assert holders(marked[ANSWER], home.home) == ["answers.parquet"]


@pytest.mark.prefect
def test_purge_deletes_a_runs_text_and_keeps_its_decision(team, cli, home, marked):
    before = team.run().json

    assert cli("purge", "latest").code == cli("purge", "latest").code == 0

    assert cli("show", "latest", "--json").json == before | {"text": "none", "report": None}
    assert cli("report", "latest").code == 0
    assert holders(marked[ANSWER], home.home, prefects_records()) == []
    assert holders(marked[REASON], home.home, prefects_records()) == []
    assert holders(marked[PROMPT], home.artifact("runs"), home.artifact("reports")) == []


def test_a_purged_paused_run_cannot_go_on(team, cli, home, marked):
    team.host.fail(CANDIDATE, error(402), when=after(10))
    paused(team)

    assert cli("purge", "latest").code == 0

    assert holders(marked[ANSWER], home.home) == []
    result = cli("resume", "latest")
    assert (result.code, "was purged" in result.err) == (2, True)


def test_the_text_of_a_run_that_never_reached_the_gate_is_swept_by_a_later_one(team, home):
    drafts = [sampled(team, home)[0] for _ in range(2)]
    with home.session() as session:
        session.get_one(RunRow, drafts[0].id).created_at -= timedelta(days=1)

    team.decide()

    assert [draft.path().exists() for draft in drafts] == [False, True]
