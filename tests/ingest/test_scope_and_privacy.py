import sys
from datetime import UTC, datetime, timedelta

import pyarrow.parquet as pq
import pytest

from tests.ingest.logs import (
    call,
    calling,
    completion,
    readiness_of,
    result,
    user,
    write,
    write_monitor,
)
from tests.ingest.test_corpus import LOG, stored

INGEST = ("ingest", "monitor.toml")


def asked(system, days_ago, model, category):
    turns = [{"role": "system", "content": system}, user("Tide?")]
    when = (datetime.now(UTC) - timedelta(days=days_ago)).isoformat()
    return call(
        turns, response=completion("4 m", model), timestamp=when, metadata={"kind": category}
    )


def everything_written(home):
    files = [path for path in home.home.rglob("*") if path.is_file()]
    tables = [str(pq.read_table(path).to_pylist()) for path in files if path.suffix == ".parquet"]
    return "".join(tables) + "".join(path.read_text("latin-1") for path in files)


@pytest.fixture(autouse=True)
def _forget_transforms():
    yield
    sys.modules.pop("scrub", None)


def test_filters_narrow_the_scope_and_leave_the_corpus_alone(cli):
    labels = 'category_field = "metadata.kind"\n'
    write_monitor(labels)
    dated = [asked(f"Today is day {day}.", day, "big-1", "Tides") for day in (1, 5, 50)]
    write(LOG, [*dated, asked("Be brief.", 2, "small-1", "ports"), {"messages": [user("Hi")]}])
    found = readiness_of(cli, *INGEST)
    brief = next(each for each in found["system_prompts"] if each["opening"] == "Be brief.")
    kept = {
        found["models"][0]["filter"]: 3,
        brief["filter"]: 1,
        'model = "big-1"\nassume_model = "big-1"': 4,
        'window = "3d"': 2,
        f'since = "{datetime.now(UTC) - timedelta(days=10):%Y-%m-%d}"': 3,
        'exclude_categories = ["tides"]': 2,
        "system_prompt = 'pattern'\nsystem_prompt_pattern = 'Today is day \\d+'": 3,
        'model = "other"': 0,
    }
    for filters, records in kept.items():
        write_monitor(labels + filters)
        found = readiness_of(cli, "readiness", "monitor.toml")
        assert (found["records"], found["scope"]["records"]) == (5, records), filters
    assert found["warnings"][0]["code"] == "empty_scope"


@pytest.mark.parametrize(
    "where",
    [
        '{ "metadata.app" = "help" }',
        '{ metadata.app = ["help", "faq"] }',
        '{ tags = "a", version = 2 }',
    ],
)
def test_where_stores_only_the_lines_that_match(cli, home, where):
    write_monitor(f"where = {where}")
    wanted = call(metadata='{"app": "help"}', tags=["b", "a"], version="2")
    write(LOG, [wanted, call("Unwanted", metadata={"app": "ads"}, tags=["a"]), call("Unwanted")])
    found = readiness_of(cli, *INGEST)
    assert (found["records"], found["filtered"], found["lines"]) == (1, 2, 3)
    assert "Unwanted" not in everything_written(home)


def test_a_where_that_keeps_nothing_is_an_error(cli):
    write_monitor('where = { app = "help" }')
    write(LOG, [call()])
    assert "kept none of the 1 call" in cli(*INGEST).err


def test_other_headings_go_through_columns(cli, home):
    write_monitor('columns = { prompt = "Request", response = "bot answer", category = "Topic" }')
    write("logs/a.csv", "request;Bot Answer;topic;Model;System\nTide?;4 m;tides;big;Be brief.\n")
    assert readiness_of(cli, *INGEST)["coverage"]["production_output"] == 1
    columns = ("last_user", "label", "requested_model", "system_prompt")
    assert [stored(home, name) for name in columns] == [
        ["Tide?"],
        ["tides"],
        ["big"],
        ["Be brief."],
    ]


SCRUB = """
import json
def emails(record):
    if "opt out" in str(record["messages"]):
        return None
    return json.loads(json.dumps(record).replace("ann@example.com", "[redacted]"))
def failing(record):
    raise KeyError(record["messages"])
def shapeless(record):
    return record | {"messages": [{"content": 5}]}
"""


def test_what_a_transform_removes_is_written_nowhere(cli, home):
    write("scrub.py", SCRUB)
    write_monitor('transforms = ["scrub:emails"]\ncategory_field = "kind"')
    email = "ann@example.com"
    turns = [
        {"role": "system", "content": email},
        user(email),
        calling(),
        result() | {"content": email},
    ]
    everywhere = call(turns, email, request={"user": email}, kind=email, conversation_id=email)
    log = [everywhere, call([user(email), result()]), call("opt out")]
    write(LOG, log)
    write(LOG, f'{{"cut": "{email}', "a")
    found = readiness_of(cli, *INGEST)
    assert (found["records"], found["replayable"], found["filtered"]) == (2, 1, 1)
    written = everything_written(home)
    assert "[redacted]" in written and email not in written and "opt out" not in written


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("scrub:failing", "raised KeyError at"),
        ("scrub:shapeless", "must return None, or the record"),
        ("scrub:absent", "Cannot load"),
        ("scrub", "is not a function"),
    ],
)
def test_a_faulty_transform_stores_nothing_and_quotes_nothing(cli, home, name, said):
    write("scrub.py", SCRUB)
    write_monitor(f'transforms = ["{name}"]')
    write(LOG, [call("Private")])
    done = cli(*INGEST)
    assert done.code == 2 and said in done.err
    assert "Private" not in done.err + everything_written(home)


@pytest.mark.usefixtures("expectations")
def test_zero_retention_keeps_no_answer_once_the_corpus_is_built_anew(cli, home):
    write_monitor()
    write(LOG, [call("Tide?", "Four metres", request={"api_key": "sk-secret"})])
    readiness_of(cli, *INGEST)
    write_monitor(top="zero_retention = true")
    assert readiness_of(cli, *INGEST)["warnings"][0]["code"] == "reingest_required"
    assert "Four metres" in everything_written(home) and "sk-secret" not in everything_written(home)
    found = readiness_of(cli, *INGEST, "--reingest")
    assert (found["warnings"], found["coverage"]["production_output"]) == ([], 1)
    assert stored(home, "output_bytes") == [11] and "Four metres" not in everything_written(home)
