"""The same story in the terminal, in Markdown and in Prefect."""

import json

import pytest
from prefect import get_client
from prefect.client.schemas.filters import ArtifactFilter

from switchgate.flows.run import run_flow
from tests.report.finished import finished
from tests.review.reviewer import run_with_losses
from tests.shortcuts import unjudged
from tests.team import CANDIDATE, answering


def artifacts_of(state):
    ours = ArtifactFilter(flow_run_id={"any_": [state.state_details.flow_run_id]})
    with get_client(sync_client=True) as client:
        return {one.key: one.data for one in client.read_artifacts(artifact_filter=ours)}


def test_the_terminal_markdown_and_the_page_give_the_same_figures(team, cli):
    finished(team, run_with_losses)
    (decision,) = cli("show", "latest", "--json").json["candidates"]

    markdown = cli("report", "latest", "--markdown").out

    assert markdown.startswith("## Hold: small may not replace big\n")
    assert "| Overall loss | 33.3% | 17.3% to 49.9% | at most 10% | failed |\n" in markdown
    for told in (markdown, cli("show", "latest").out, team.stored().report_path().read_text()):
        for fact in (*decision["reasons"], "17.3% to 49.9%", "10 lost, 20 level", "Keep big."):
            assert fact in " ".join(told.split())


@pytest.mark.prefect
def test_the_flow_run_gets_the_summary_and_the_terms_and_no_text(team, cli):
    unjudged(team).set("", name="Support_Bot")

    artifacts = artifacts_of(run_flow(str(team.write()), return_state=True))

    assert (
        artifacts["support-bot-verdict"].strip()
        == cli("report", "latest", "--markdown").out.strip()
    )
    assert json.loads(artifacts["support-bot-terms"])[0] == {
        "Candidate": "small",
        "Verdict": "switch",
        "Term": "Overall loss",
        "Observed": "0%",
        "Bounds": "0% to 9.5%",
        "Contract": "at most 10%",
        "Result": "passed",
    }
    assert not any(text in str(artifacts) for text in ("Question", "fact-", "is right"))


def test_a_pilot_is_called_one_and_never_inconclusive(team, cli):
    shown = team.command("pilot").out

    for told in (shown, cli("runs").out, cli("report", "latest", "--markdown").out):
        assert ("pilot" in told.lower(), "inconclusive" in told.lower()) == (True, False)
    assert "<title>Pilot: big against itself" in team.stored().report_path().read_text()


def test_runs_tells_a_monitors_history(team, cli):
    team.set("contract", compare="exact")
    team.host.script(CANDIDATE, answering("So:", wrong=lambda question: True))
    team.decide()
    team.host.script(CANDIDATE, answering("Certainly:"))
    team.decide()
    team.set("", name="another").decide()

    lines = cli("runs", "--monitor", "support").out.splitlines()

    assert len(lines) == 4
    assert lines[1].startswith("  small: switch (repeat). Overall loss 0%. Savings ")
    assert lines[3].startswith("  small: hold. Overall loss 100%. Savings ")
    assert "A repeat. Earlier Runs of these two models" in cli("show", lines[0].split()[0]).out
