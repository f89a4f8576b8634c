"""Shards store what one pass would, whatever lies across their borders."""

import gzip
import json
import os
import shutil
import signal
from pathlib import Path

import pytest

from switchgate.schemas.monitor_file import load_monitor
from switchgate.store.corpus import open_corpus
from switchgate.store.home import Home
from switchgate.tasks.ingest.corpus import shards
from switchgate.tasks.ingest.corpus.state import load_sources
from switchgate.tasks.ingest.corpus.update import ingest_traffic
from switchgate.tasks.ingest.corpus.workers import read_shard
from tests.ingest.logs import call, calls, completion, jsonl, user, write, write_monitor

LOG = "logs/app.jsonl"


@pytest.fixture(autouse=True)
def one_process(monkeypatch):
    monkeypatch.setenv("SWITCHGATE_INGEST_PROCESSES", "1")


def state_of(home):
    corpus = open_corpus(home, "bot")
    files = {str(path) for path in home.home.glob("corpora/*/*/part-*")}
    assert files == {str(home.artifact(part.path)) for part in corpus.parts}
    records = corpus.scan().drop("row").sort("key").collect().to_dicts()
    return records, [(each.name, each.tally) for each in load_sources(home, "bot")]


@pytest.fixture
def both_ways(tmp_path, monkeypatch):
    """Ingests in one pass and in shards, and compares. Returns the records and the shards read."""

    def ingest(**options):
        monitor, read = load_monitor("monitor.toml"), []
        whole, sharded = Home(home=tmp_path / "whole"), Home(home=tmp_path / "sharded")
        ingest_traffic(whole, monitor, **options)

        def workers(shards):
            read.extend(shards)
            return map(read_shard, shards)

        with monkeypatch.context() as patch:
            patch.setenv("SWITCHGATE_SHARD_MIB", "0.002")
            patch.setattr(shards, "LARGE_CORPUS_ROWS", 1)
            ingest_traffic(sharded, monitor, workers=workers, **options)
        assert state_of(sharded) == state_of(whole)
        return len(state_of(whole)[0]), len(read)

    write_monitor()
    return ingest


def named(start, stop, **fields):
    return [call(f"Question {n}", id=f"c{n}", **fields) for n in range(start, stop)]


def span(number, parent=None, question="Hello"):
    return {
        "id": f"s{number}",
        "traceId": f"t{number % 100}",
        "parentObservationId": None if parent is None else f"s{parent}",
        "type": "GENERATION",
        "model": "big",
        "input": [user(question)],
    }


def test_every_fate_and_line_number_survives_the_borders(both_ways):
    write_monitor('where = { "metadata.keep" = true }')
    kept = named(0, 40, metadata={"keep": True})
    long = call("Long " * 2000, id="long", metadata={"keep": True})
    lines = [jsonl([one]) + "{cut\n\n" for one in [*kept, long, *named(40, 45), {"other": 1}]]
    write(LOG, "".join(lines) + jsonl(kept[::7]).rstrip())

    records, shards = both_ways()
    assert records == 41 and shards > 5
    assert both_ways(reingest=True)[0] == 41


def test_equal_calls_without_ids_stay_apart_and_a_copy_adds_none(both_ways):
    write(LOG, [*calls(0, 12), call(), call()] * 3)
    assert both_ways()[0] == 42

    write(LOG, [call(), *calls(0, 3)], "a")
    assert both_ways() == (46, 2)

    shutil.copy(LOG, "logs/copy.jsonl")
    assert both_ways()[0] == both_ways(reingest=True)[0] == 46


def test_files_that_cannot_be_cut_go_into_shards_whole(both_ways):
    write("logs/a.json", json.dumps(named(0, 20), indent=1))
    Path("logs/b.jsonl.gz").write_bytes(gzip.compress(jsonl(named(15, 40)).encode()))
    write("logs/c.csv", "prompt,response\n" + "".join(f"Ask {n},Yes\n" for n in range(300)))
    for number in range(4):
        write(f"logs/d{number}.jsonl", named(39 + number, 41 + number))

    assert both_ways() == (344, 4)


def test_new_lines_meet_the_stored_ones(both_ways):
    write(LOG, named(0, 30))
    both_ways()

    write(LOG, named(28, 33), "a")
    assert both_ways() == (33, 1)

    write(LOG, named(1, 35))
    assert both_ways() == (35, 0)


def test_spans_that_stand_alone_are_sharded(both_ways):
    write(LOG, [span(number, parent=1000) for number in range(60)])

    records, shards = both_ways()
    assert records == 60 and shards == len(open_corpus(Home(home="sharded"), "bot").parts) > 1


@pytest.mark.parametrize(
    "last",
    [
        [span(100, parent=0)],
        [span(105)],
        [span(70), span(170, parent=70), span(270, parent=70)],
        [span(0) | {"input": None, "output": "Hi"}],
        [
            {"custom_id": "a", "url": "/v1/chat/completions", "body": call()["request"]},
            *named(0, 20),
            {"custom_id": "a", "response": {"status_code": 200, "body": completion("4 m")}},
        ],
    ],
    ids=["wrapped", "wrapper", "within a shard", "in pieces", "batch"],
)
def test_a_call_in_several_entries_is_still_one_record(both_ways, last):
    write(LOG, [*(span(n, parent=105 if n == 5 else None) for n in range(60)), *last])

    assert both_ways()[1] > 1


def test_a_log_that_opens_with_nested_spans_is_not_sharded(both_ways):
    write(LOG, [each for n in range(30) for each in (span(n), span(100 + n, parent=n))])

    assert both_ways() == (30, 0)


def test_shards_that_another_ingest_overtakes_leave_no_file(home, monkeypatch):
    monkeypatch.setenv("SWITCHGATE_SHARD_MIB", "0.002")
    monitor = load_monitor(write_monitor())
    write(LOG, named(0, 30))

    def overtaken(shards):
        yield read_shard(shards[0])
        ingest_traffic(home, monitor)
        yield from map(read_shard, shards[1:])

    ingest_traffic(home, monitor, workers=overtaken)

    assert len(state_of(home)[0]) == 30


@pytest.mark.slow
def test_a_killed_process_changes_nothing(cli, home, monkeypatch):
    write_monitor('transforms = ["fatal:kill"]')
    ending = f"os.getpid() == {os.getpid()} or os.kill(os.getpid(), {int(signal.SIGKILL)})"
    write("fatal.py", f"import os\ndef kill(record):\n    {ending}\n    return record\n")
    write(LOG, named(0, 3))
    assert cli("ingest", "monitor.toml").code == 0
    before = state_of(home)
    write(LOG, named(3, 30), "a")
    monkeypatch.setenv("SWITCHGATE_SHARD_MIB", "0.004")
    monkeypatch.setenv("SWITCHGATE_INGEST_PROCESSES", "2")

    killed = cli("ingest", "monitor.toml")

    assert (killed.code, state_of(home)) == (2, before)
    assert "A process that was reading traffic was killed" in killed.err


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("SHARD_MIB", "0", "SWITCHGATE_SHARD_MIB is wrong"),
        ("DASK_ADDRESS", "tcp://127.0.0.1:1", 'needs the extra "dask"'),
        ("DATABASE_URL", "postgres://ann:hunter2@127.0.0.1:1/db", 'needs the extra "postgres"'),
        ("DATABASE_URL", "mysql://ann:hunter2@127.0.0.1:1/db", "should look like postgresql://"),
        ("ARTIFACTS_URL", "s3://bucket/prefix", "pip install 'switchgate[s3]'"),
        ("ARTIFACTS_URL", "s3://ann:hunter2@bucket", "look like s3://bucket/prefix"),
        ("ARTIFACTS_URL", "gs://bucket", "look like s3://bucket/prefix"),
    ],
)
def test_a_setting_that_cannot_work_says_why(cli, monkeypatch, name, value, said):
    monkeypatch.setattr("switchgate.store.extras.find_spec", lambda _module: None)
    monkeypatch.setenv(f"SWITCHGATE_{name}", value)
    write(LOG, calls(0, 1))

    result = cli("ingest", write_monitor())

    assert (result.code, said in result.err, "hunter2" in result.err) == (2, True, False)
