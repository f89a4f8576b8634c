"""Pulling calls from platforms into the corpus."""

import json
from datetime import UTC, datetime, timedelta

from switchgate.store.corpus import open_corpus
from tests.platforms.fake_langfuse import Langfuse, SelfHostedLangfuse
from tests.platforms.fake_langsmith import LangSmith
from tests.platforms.fake_phoenix import Phoenix
from tests.platforms.fakes import Call, calls
from tests.platforms.helpers import on_every_api, stored_anywhere

FATES = ("records", "duplicates", "filtered", "lines")


def ingest(team, *options):
    result = team.command("ingest", "--json", *options)
    assert result.code == 0, result.err
    return result.json


def fates(team, *options):
    readiness = ingest(team, *options)
    return tuple(readiness[fate] for fate in FATES)


def column(home, name):
    return open_corpus(home, "support").scan().collect()[name].to_list()


def days(count):
    return timedelta(days=count)


@on_every_api
def test_every_page_is_read_and_late_calls_are_added_once(team, connect, kind):
    wrapped = [Call(20, trace=20), Call(21, trace=20, parent=20)]
    fake = connect(kind, [*calls(9), *calls(2, 10, age=days(20)), *wrapped])
    fake.empty_first_page = True
    fake.calls += [Call(30, age=days(31)), unfinished := Call(31, timedelta(hours=20), False)]

    first = ingest(team)
    assert [first[name] for name in (*FATES, "replayable")] == [12, 1, 0, 13, 12]
    assert first["coverage"]["trace_identity"] == first["coverage"]["production_output"] == 1

    unfinished.finished = True
    fake.calls.append(Call(32, age=timedelta(hours=5)))
    second = ingest(team)
    assert [second[fate] for fate in FATES] == [14, 1, 0, 15]
    assert second["coverage"]["production_output"] == 1
    assert ingest(team) == second


def test_a_later_pull_reads_only_the_overlap_and_an_earlier_since_reaches_back(team, connect):
    fake = connect(Phoenix, [Call(0), Call(1, days(3)), Call(2, days(50))], overlap_hours=2)
    team.set("traffic", window="7d").ingest()
    fake.received.clear()

    team.ingest()
    (request,) = fake.received
    overlap = fake.calls[0].start - datetime.fromisoformat(request.query["start_time"])
    assert timedelta(hours=2) <= overlap < timedelta(hours=2, minutes=1)

    team.set("traffic", window=None, since=(datetime.now(UTC) - days(60)).date())
    assert fates(team) == (3, 0, 0, 3)


def test_a_backlog_and_a_call_that_never_ends_are_stored(team, connect):
    fake = connect(LangSmith, [Call(0, days(5)), Call(1, days(5), finished=False)])
    assert fates(team) == (2, 0, 0, 2)

    fake.calls.append(Call(2, days(4)))
    assert fates(team) == (3, 0, 0, 3)


def test_a_call_that_arrives_between_numbered_pages_doubles_nothing(team, connect):
    fake = connect(SelfHostedLangfuse, calls(8))
    newest = Call(50, timedelta(minutes=1))

    def arriving(request, answer):
        if request.query.get("page") == "2" and newest not in fake.calls:
            fake.calls.append(newest)
        return answer()

    fake.intercept = arriving
    assert fates(team) == (8, 0, 0, 8)
    assert fates(team) == (9, 0, 0, 9)


def test_sample_rate_picks_whole_traces_and_always_the_same(team, connect, home):
    pairs = [Call(n, days(2 * (n < 60)) + timedelta(hours=1), trace=n // 2) for n in range(120)]
    connect(Langfuse, pairs, sample_rate=0.5, page_size=100)

    first = fates(team)
    picked = sorted(column(home, "trace_id"))
    assert 40 <= len(picked) <= 80
    assert len(picked) == 2 * len(set(picked))
    assert first == (len(picked), 0, 120 - len(picked), 120) == fates(team)
    assert fates(team, "--reingest") == first
    assert sorted(column(home, "trace_id")) == picked

    team.set("traffic.langfuse", sample_rate=0.2)
    ingest(team, "--reingest")
    assert set(column(home, "trace_id")) < set(picked)


def test_a_call_both_exported_and_pulled_is_one_record_whichever_comes_first(team, connect):
    fake = connect(Langfuse, calls(6))
    # An export need not spell a call as the API does.
    exported = [fake.exported(call) | {"modelParameters": {"top_p": 1}} for call in fake.calls]
    team.log(exported[:2]).set("traffic", paths=["logs"])
    assert fates(team) == (6, 2, 0, 8)

    team.log(exported[2:4], "later.jsonl")
    assert fates(team) == (6, 4, 0, 10)

    # One call is now in a file alone, and two on the platform alone.
    del fake.calls[2]
    (team.folder / "logs/day.jsonl").unlink()
    assert fates(team, "--reingest") == (6, 1, 0, 7)


def test_reingest_refuses_to_lose_what_the_platform_has_forgotten(team, connect, home):
    fake = connect(Phoenix, [*calls(3), Call(3, days(10))])
    before = ingest(team)
    files = sorted(home.home.rglob("*.parquet"))
    team.set("traffic", window="2d")
    del fake.calls[0]

    refused = team.command("ingest", "--reingest")
    assert refused.code == 2
    assert "would lose 1 record" in refused.err
    assert "phoenix/support (1)" in refused.err
    assert sorted(home.home.rglob("*.parquet")) == files
    assert ingest(team)["records"] == before["records"] == 4
    assert fates(team, "--reingest", "--drop-missing") == (3, 0, 0, 3)


def test_what_transforms_and_zero_retention_remove_is_written_nowhere(team, connect, home):
    connect(LangSmith, [*calls(3, text=" ann@example.com"), Call(3)])
    (team.folder / "unmail.py").write_text(
        "def scrub(record):\n"
        "    for message in record['messages']:\n"
        "        message['content'] = message['content'].replace('ann@example.com', '[email]')\n"
        "    return record if '[email]' in message['content'] else None\n"
    )
    team.set("", zero_retention=True).set("traffic", transforms=["unmail:scrub"])

    assert fates(team) == (3, 0, 1, 4)
    stored = stored_anywhere(home.home)
    assert "[email]" in stored
    assert "ann@" not in stored
    assert "Logged:" not in stored


def test_metadata_that_langfuse_cuts_is_asked_for_whole(team, connect, home):
    function = {"name": "look_up", "description": "Finds an order. " * 20}
    tools = json.dumps([{"type": "function", "function": function}])
    connect(Langfuse, [Call(0, metadata={"tools": tools})])

    team.ingest()

    assert json.loads(column(home, "prompt")[0])["tools"][0]["function"] == function


def test_an_answers_schema_that_langfuse_cuts_is_asked_for_whole(team, connect, home):
    schema = {"type": "object", "description": "An order. " * 30}
    connect(Langfuse, [Call(0, metadata={"response_format": json.dumps(schema)})])

    team.ingest()

    wanted = json.loads(column(home, "prompt")[0])["settings"]["response_format"]
    assert wanted["json_schema"]["schema"] == schema


def test_a_system_prompt_that_cannot_be_asked_for_whole_excludes_its_record(team, connect):
    others = {f"attributes.app.found_document.{number}": "Words. " * 40 for number in range(200)}
    turn = "attributes.llm.input_messages.0.message"
    system = {f"{turn}.role": "system", f"{turn}.content": "Be brief. " * 40}
    connect(Langfuse, [Call(0, metadata=others | system)])

    assert ingest(team)["excluded"] == {"truncated": 1}


def test_a_broken_entry_stops_nothing(team, connect):
    fake = connect(Phoenix, calls(3))
    nested = json.loads("[" * 200 + "]" * 200)

    def damaged(request, answer):
        response = answer()
        for span, damage in zip(response.body["data"], [nested, "\ud83d"], strict=False):
            span["attributes"]["llm.input_messages.0.message.content"] = damage
        return response

    fake.intercept = damaged
    readiness = ingest(team)
    assert (readiness["replayable"], readiness["malformed"]) == (2, 1)


def test_a_platform_that_is_only_written_to_is_never_read(team, connect):
    fake = connect(Langfuse, calls(3), pull=False)
    assert "or a platform to pull from" in team.command("ingest").err

    team.set("traffic", paths=["logs"])
    assert ingest(team)["records"] == 60
    assert fake.received == []


@on_every_api
def test_an_erased_call_is_not_pulled_again(team, home, connect, kind):
    connect(kind, calls(5))
    team.ingest()
    [gone, *others] = column(home, "trace_id")

    erased = team.command("erase", "--conversation", gone, "--json").json

    assert erased["records"] == 1
    for options in ([], ["--reingest"]):
        ingest(team, *options)
        assert sorted(column(home, "trace_id")) == sorted(others)
