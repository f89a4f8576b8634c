"""Who may sign for what, and where that shows."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from prefect import get_client
from prefect.settings import PREFECT_API_URL, temporary_settings

from tests.shortcuts import unjudged
from tests.team import CANDIDATE, answering

HOSTILE = "<img src=x onerror=alert(1)> | **bold** \x1b[31m"


def approve(team, *options, run="latest"):
    return team.cli("approve", run, "--by", "Ana Ruiz", *options)


def test_an_approval_and_its_withdrawal_both_stay_on_record(switched, cli, home):
    decided = cli("show", "latest", "--json").json

    assert approve(switched, "--note", HOSTILE).code == 0
    assert "has its approval" in approve(switched).err
    assert "Ana Ruiz approved the switch to small" in switched.command("record").out
    assert cli("approve", "latest", "--by", "Bo", "--withdraw").code == 0
    assert "no approval" in approve(switched, "--withdraw").err

    result = cli("show", "latest", "--json").json
    signed = [(one["act"], one["by"], one["note"]) for one in result["approvals"]]
    assert signed == [("approved", "Ana Ruiz", HOSTILE), ("withdrawn", "Bo", "")]
    assert result["decision_hash"] == decided["decision_hash"]
    record = switched.command("record", "--json").json
    pages = [Path(path).read_text() for path in (result["report"], record["html"])]
    printed = [cli("runs").out, cli("report", "latest", "--markdown").out]
    for text in (*pages, *printed, Path(record["markdown"]).read_text()):
        assert "Approved by Ana Ruiz" in text and "Approval withdrawn by Bo" in text
        assert "\x1b" not in text
    assert all("&lt;img src=x" in page for page in pages)
    with closing(sqlite3.connect(home.home / "switchgate.db")) as database:
        assert "onerror" not in "".join(database.iterdump())
        for statement in ("DELETE FROM signoff", "UPDATE signoff SET signed_by = 'Eve'"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                database.execute(statement)


def test_the_record_opens_with_the_decisions(switched):
    markdown = switched.command("record", "--markdown").out

    assert markdown.index("May small replace big?") < markdown.index("safeguards")
    assert "0 of the 5" not in markdown


def test_a_hold_cannot_be_approved_and_a_repeat_only_when_accepted(team, host):
    host.script(CANDIDATE, answering("Sure", wrong=lambda question: True))
    assert team.set("contract", compare="exact").decide()["verdict"] == "hold"
    refused = approve(team)
    assert (refused.code, "is hold" in refused.err) == (2, True)

    assert unjudged(team).decide()["repeat"]
    assert "--accept-repeat" in approve(team).err
    assert approve(team, "--accept-repeat").code == 0


def test_neither_a_pilot_nor_a_superseded_verdict_can_be_approved(switched):
    first = switched.stored().id
    switched.command("pilot")
    assert "is a pilot" in approve(switched).err
    assert "no verdict on" in approve(switched, "--candidate", "smal", run=first).err
    assert "--by takes" in switched.cli("approve", first, "--by", " ").err

    switched.decide()
    assert f"Run {switched.stored().id} has since" in approve(switched, run=first).err
    switched.set("run", control="small", candidates=["big"]).write()
    assert "superseded" in approve(switched).err


@pytest.mark.prefect
def test_each_act_is_one_event_at_once_or_with_the_next_audit(switched, prefect_url):
    approve(switched.set("", name="support"), "--note", "Private words.")
    with temporary_settings({PREFECT_API_URL: prefect_url}):
        approve(switched, "--withdraw")
        switched.audit()
        query = {"filter": {"event": {"prefix": ["switchgate.approval."]}}}
        with get_client(sync_client=True) as client:
            for _ in range(600):
                events = client.request("POST", "/events/filter", json=query).json()["events"]
                if len(events) > 1:
                    break
                time.sleep(0.1)

    names = sorted(one["event"].rpartition(".")[2] for one in events)
    assert names == ["approved", "withdrawn"]
    assert {one["payload"]["by"] for one in events} == {"Ana Ruiz"}
    assert "Private" not in str(events)
