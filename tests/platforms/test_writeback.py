"""Writing each pair's outcome back to its trace."""

import json
import logging

import pytest

from switchgate.platforms.clients import connected
from switchgate.sandbox.provider import Response
from switchgate.schemas import platform
from switchgate.schemas.rows import Draw, Pair
from switchgate.schemas.writeback import Address, PlatformScore
from tests.platforms.fake_langfuse import Langfuse, SelfHostedLangfuse
from tests.platforms.fake_langsmith import LangSmith
from tests.platforms.fake_phoenix import Phoenix
from tests.platforms.fakes import SECRET, calls
from tests.platforms.helpers import KINDS, stored_anywhere
from tests.team import CANDIDATE, answering, logged

COUNTS = ("pairs", "written", "already_written", "not_writable", "pending")


@pytest.fixture(autouse=True)
def quick_runs(team):
    team.host.script(CANDIDATE, answering("Certainly:", wrong=lambda question: "7" in question))


@pytest.fixture(autouse=True)
def plain_log(request, monkeypatch):
    """Outside Prefect, a task has no logger of its flow run."""
    if not request.node.get_closest_marker("prefect"):
        monkeypatch.setattr("switchgate.tasks.writeback.task.get_run_logger", logging.getLogger)


def counts(result):
    return tuple(result.json[name] for name in COUNTS)


def outcomes_of(run, name="switchgate.{}"):
    spans = {draw.draw: draw.span_id for draw in run.rows(Draw)}
    return sorted(
        (spans[pair.draw], name.format(pair.candidate), pair.outcome) for pair in run.rows(Pair)
    )


def is_write(request):
    return request.method == "POST" and not request.path.endswith("query")


# Prefect's part is the same for every platform, so one of them has its Run on a real server.
@pytest.mark.parametrize("kind", [pytest.param(KINDS[0], marks=pytest.mark.prefect), *KINDS[1:]])
def test_a_write_back_that_broke_off_is_finished_next_day_with_one_score_a_pair(
    team, cli, connect, home, kind, monkeypatch
):
    monkeypatch.setattr("switchgate.tasks.writeback.scores.BATCH", 10)
    fake = connect(kind, calls(30), write_back=True, page_size=100)
    # The eleventh score arrives, or its whole batch, but no word of that comes back.
    arrived = 20 if kind is Langfuse else 11
    echo = Response(500, {"message": f"No luck with {SECRET}"})
    fake.fail(echo, lambda request: is_write(request) and len(fake.written) >= 10, done=True)

    ran = team.run()
    run = team.stored()
    assert (ran.code, ran.json["status"], len(fake.written)) == (0, "completed", arrived)
    assert "No luck with [key]" in ran.err
    assert f"20 pairs left. The Run is unchanged, and `switchgate writeback {run.id}`" in ran.err
    still_down = cli("writeback", "latest", "--json")
    assert (still_down.code, still_down.json["failures"][0]["code"]) == (2, "writeback_failed")

    before = run.files(), run.row(), stored_anywhere(run.path())
    fake.mend()
    fake.today += 1
    assert cli("writeback", "latest", "--json").code == 0
    fake.today += 1
    assert counts(cli("writeback", "latest", "--json")) == (30, 0, 30, 0, 0)

    assert fake.outcomes() == outcomes_of(run)
    assert {outcome for *_, outcome in fake.outcomes()} == {"level", "loss"}
    assert (run.files(), run.row(), stored_anywhere(run.path())) == before
    assert SECRET not in stored_anywhere(home.home)
    sent = json.dumps(list(fake.written.values()))
    assert [word for word in ("Question", "fact-", "nonsense", "is wrong") if word in sent] == []


def test_nothing_is_written_unasked_and_each_pair_goes_to_its_own_platform(team, cli, connect):
    langfuse = connect(Langfuse, calls(15))
    langsmith = connect(LangSmith, calls(15, 15), write_back=True)
    team.add_candidate("tiny", answering("Certainly:"))

    ran = team.run()
    assert (len(langfuse.written), len(langsmith.written)) == (0, 30)
    assert "15 records from a platform without write_back = true" in ran.err

    del langfuse.calls[0]
    cli("purge", "latest")
    result = cli("writeback", "latest", "--json")
    assert counts(result) == (60, 28, 30, 2, 0)
    (gone,) = result.json["not_writable_records"]
    assert (gone["reason"], gone["trace_id"]) == ("unknown_to_platform", f"{1:032x}")
    assert {score["environment"] for score in langfuse.written.values()} == {"production"}
    assert not any(one["extend_trace_retention"] for one in langsmith.written.values())


def test_a_plain_log_is_written_to_platforms_that_are_named_after_the_run(team, cli, connect):
    with Phoenix() as ids:
        traced = [
            {"trace_id": ids.trace_id(call), "span_id": ids.span_id(call.number)}
            for call in calls(27)
        ]
    traced[0].pop("span_id")
    lines = [logged(number) | extra for number, extra in enumerate([*traced, {}, {}, {}])]
    team.log(lines).set("traffic", paths=["logs"]).set("models.small", simulated=True).decide()
    assert "name that file with --monitor" in cli("writeback", "latest").err

    langfuse = connect(Langfuse, calls(6, 20), pull=False)
    phoenix = connect(Phoenix, calls(21), pull=False)
    connect(LangSmith, pull=False)
    told = cli("writeback", "latest", "--monitor", team.write())

    assert "30 pairs: 26 written back, 0 already written, 4 not writable" in told.out
    assert "1 record that the platform does not know (logs/day.jsonl:27)" in told.out
    assert "3 records without trace identity (logs/day.jsonl:" in told.out
    assert (len(langfuse.written), len(phoenix.written)) == (6, 20)
    assert phoenix.outcomes()[0] == (f"{1:032x}", "switchgate.simulated.small", "level")

    team.set("", name="another")
    assert 'belongs to "support"' in cli("writeback", "latest", "--monitor", team.write()).err


def test_neither_a_pilot_nor_a_paused_run_is_written_back(team, cli, connect):
    fake = connect(Phoenix, calls(30), write_back=True, page_size=100)

    assert team.command("pilot").code == 0
    assert "is a pilot" in cli("writeback", "latest").err

    team.host.fail(CANDIDATE, Response(401, {}))
    assert team.run().code == 4
    assert "is not completed" in cli("writeback", "latest").err
    assert fake.written == {}


def test_a_score_that_langfuse_refuses_under_a_success_status_is_not_written(team, cli, connect):
    fake = connect(Langfuse, calls(30))
    team.run()
    refusal = {"accepted": 0, "rejected": 1, "errors": [{"message": "Invalid request data"}]}
    fake.fail(Response(207, refusal), is_write)

    refused = cli("writeback", "latest", "--json")
    assert (refused.code, counts(refused)[1]) == (2, 0)

    fake.mend()
    assert counts(cli("writeback", "latest", "--json")) == (30, 30, 0, 0, 0)


def test_a_score_in_doubt_is_found_on_a_langfuse_with_only_its_first_routes(connect):
    fake = connect(SelfHostedLangfuse, calls(1))
    fake.ROUTES = ("observations", "scores")
    address = Address(fake.trace_id(fake.calls[0]), None, None, None)
    score = PlatformScore("id", address, "switchgate.small", "win", True, "", {})

    with connected(platform.Langfuse(url=fake.url)) as client:
        assert list(client.write([score], in_doubt={"id"})) == ["id"]
        fake.today += 1
        assert list(client.write([score], in_doubt={"id"})) == ["id"]

    assert len(fake.written) == 1


def test_langfuse_gets_a_batch_in_two_requests_and_langsmith_one_query(team, cli, connect):
    langfuse = connect(Langfuse, calls(15), page_size=100, project=None)
    langsmith = connect(LangSmith, calls(15, 15), page_size=100)
    team.run()
    for fake in (langfuse, langsmith):
        fake.received.clear()

    assert counts(cli("writeback", "latest", "--json")) == (30, 30, 0, 0, 0)
    assert [one.method for one in langfuse.received] == ["GET", "POST"]
    assert sum(one.path.endswith("query") for one in langsmith.received) == 1
