"""Files as people save them, files that are no logs, and files past the limits."""

import csv
import gzip
import io
import json
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.ingest.logs import assistant, call, calling, jsonl, readiness_of, records_of, user, write

PAIRS = [('Define "neap",\nplease; é', "A weak tide."), ('{"port": "Cork"}', "42")]
LOG = [call(*pair) for pair in PAIRS]
EXPECTED = [([user(question)], assistant(answer)) for question, answer in PAIRS]
BOM = "\ufeff"


def table(headings=("prompt", "response"), rows=PAIRS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([headings, *rows])
    return text.getvalue()


def parquet(rows):
    packed = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), packed)
    return packed.getvalue()


@pytest.fixture
def save(tmp_path):
    def saved(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return saved


SAVED = {
    "bom.jsonl": BOM + jsonl(LOG),
    "joined.jsonl": "".join(BOM + jsonl([line]) for line in LOG),
    "crlf.jsonl": jsonl(LOG).replace("\n", "\r\n"),
    "blank.jsonl": "\n \n" + jsonl(LOG).replace("\n", "\n\n"),
    "unended.jsonl": jsonl(LOG).rstrip(),
    "nan.jsonl": jsonl([line | {"score": float("nan")} for line in LOG]),
    "lines.json": jsonl(LOG),
    "array.json": BOM + json.dumps(LOG),
    "indented.jsonl": json.dumps(LOG, indent=2),
    "comma.json": json.dumps(LOG, indent=1).removesuffix("\n]") + ",\n]",
    "series.json": "\n".join(json.dumps(line, indent=2) for line in LOG),
    "page.json": json.dumps({"data": LOG}, indent=2),
    "packed.jsonl.gz": gzip.compress(jsonl(LOG).encode()),
    "packed.CSV.gz": gzip.compress(table().encode()),
    "lines.parquet": parquet(LOG),
    "table.parquet": parquet([{"Prompt": q, "Response": a} for q, a in PAIRS]),
    "table.jsonl": jsonl([{"prompt": q, "completion": a} for q, a in PAIRS]),
    "table.tsv": table(delimiter="\t"),
    "excel.csv": BOM + table([" Prompt", "RESPONSE "], delimiter=";") + ";\r\n",
    "titled.csv": "Prompt\nsep=;\nSupport, March\n\n" + table(delimiter=";"),
    "typed.csv": table(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "wider.csv": table(["prompt", "response", "call_type"], [(*pair, "phone") for pair in PAIRS]),
    "mac.csv": table(lineterminator="\r"),
    "bodies.csv": table(["request", "response"], [map(json.dumps, line.values()) for line in LOG]),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_reads_like_the_clean_one(cli, save, name):
    records = records_of(save(name, SAVED[name]))
    assert [(record["messages"], record["output"]) for record in records] == EXPECTED
    assert readiness_of(cli, "check", name)["lines"] == 2


CUT = {
    "cut.jsonl": (jsonl([*LOG, call()])[:-20], 3),
    "first.jsonl": (jsonl([call()])[:30] + "\n" + jsonl(LOG), 1),
    "cut.json": ("[\n" + ",\n".join(map(json.dumps, [*LOG, call()]))[:-20], 4),
    "middle.json": (f"[\n{json.dumps(LOG[0])},\n{{oops}},\n{json.dumps(LOG[1])}\n]", 3),
    "cut.csv": (table() + '"And the', 5),
    "short.csv": (table() + "And the", 5),
    "wide.csv": (table() + "Well, then,Yes", 5),
    "cut.jsonl.gz": (gzip.compress(jsonl([*LOG, call()]).encode(), 0)[:-40], 3),
    "latin.jsonl": (jsonl(LOG).encode() + '{"prompt": "é"}'.encode("cp1252"), 3),
    "deep.jsonl": (jsonl(LOG) + '{"a":' * 200 + "1" + "}" * 200, 3),
    "deeper.jsonl": (jsonl(LOG) + "[" * 100_000, 3),
}


@pytest.mark.parametrize("name", CUT)
def test_a_bad_line_is_named_and_stops_nothing(cli, save, name):
    content, line = CUT[name]
    found = readiness_of(cli, "check", save(name, content))
    assert (found["replayable"], found["malformed"]) == (2, 1)
    assert found["malformed_lines"][0]["source"] == f"{name}:{line}"


def test_a_cell_of_a_megabyte_and_half_an_emoji(save):
    long = "tide " * 250_000
    files = save("a.csv", table(rows=[(long, "ok")])), save("b.jsonl", jsonl([call("Hi \ud83d")]))
    assert [r["messages"] for r in records_of(*files)] == [[user(long)], [user("Hi \ufffd")]]


def test_parquet_padding_is_not_taken_for_fields(save):
    when = datetime(2026, 3, 1, tzinfo=UTC)
    rows = [{"messages": [user("Tide?"), calling()], "timestamp": when}]
    [record] = records_of(save("a.parquet", parquet(rows)))
    assert (record["messages"], record["output"]) == ([user("Tide?")], calling())
    assert record["timestamp"] == when.isoformat()


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-14T11:30:00+01:00",
        "2026-03-14 10:30:00.000000",
        "2026/03/14 10:30",
        "14/03/2026 10:30",
        "3/14/2026 10:30 AM",
        "14.03.2026 10:30",
        "14 March 2026 10:30 UTC",
        "Sat Mar 14 2026 11:30:00 GMT+0100 (Central European Time)",
        "1773484200",
        "1773484200000",
        "1773484200000000000",
        "46095.4375",
    ],
)
def test_spellings_of_one_time(save, spelling):
    [record] = records_of(save("a.csv", table(["prompt", "timestamp"], [("Hi", spelling)])))
    assert record["timestamp"] == "2026-03-14T10:30:00+00:00"


@pytest.mark.parametrize("spelling", ["01/02/2026", "10:30", "2026-03-14 10:30 CST", "soon"])
def test_an_ambiguous_time_is_not_guessed(cli, save, spelling):
    name = save("a.csv", table(["prompt", "timestamp"], [("Hi", spelling)]))
    found = readiness_of(cli, "check", name)
    assert (found["replayable"], found["first_timestamp"]) == (1, None)
    assert (
        "year first" in found["warnings"][0]["message"]
        and "a.csv:2" in found["warnings"][0]["message"]
    )


REFUSED = {
    "empty.jsonl": ("", "empty"),
    "headings.csv": (table(rows=[]), "no rows"),
    "other.csv": (table(["question", "answer"]), "question, answer"),
    "twice.csv": (table(["prompt", "prompt"]), "Rename one"),
    "web.jsonl": (
        jsonl([{"request": "GET /", "status": 200}, {"request": {"path": "/"}}]),
        "requests",
    ),
    "slack.json": (json.dumps({"messages": [{"user": "U1", "text": "Hi"}]}), "list of messages"),
    "traces.jsonl": (jsonl([{"input": [user("Hi")], "bookmarked": False}]), "GENERATION"),
    "chains.jsonl": (jsonl([{"run_type": "chain", "inputs": {}}]), "LangSmith"),
    "printed.json": ("[\n" + "{'prompt': 'Hi'},\n" * 101, "not valid JSON"),
    "page.json": ("<!doctype html>", "HTML"),
    "sheet.xlsx": (b"PK\x03\x04\xff", "save it as CSV"),
    "utf16.jsonl": (jsonl(LOG).encode("utf-16"), "as UTF-8"),
    "utf16.csv": (table().encode("utf-16"), "as UTF-8"),
    "cp1252.csv": (table().encode("cp1252"), "as UTF-8"),
    "damaged.jsonl.gz": (b"\x1f\x8b\x08" + bytes(7) + b"\xff" * 20, "damaged"),
    "cut.parquet": (parquet(LOG)[:-30], "cut short"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_without_calls_says_what_it_is(cli, save, name):
    content, advice = REFUSED[name]
    done = cli("check", save(name, content))
    assert (done.code, done.out) == (2, "")
    assert name in done.err and advice in done.err


def test_a_missing_file(cli):
    done = cli("check", write("a.jsonl", LOG), "b.jsonl")
    assert done.code == 2 and "b.jsonl: no such file" in done.err


def test_folders_and_globs_give_each_log_once(cli):
    for number, name in enumerate(["a.jsonl", "deep/b[1].jsonl.1", ".hidden/c.jsonl", "notes.md"]):
        write(f"logs/{name}", [call(f"Question {number}")])
    write("logs/data/1b9d6bcd-bbfd-4b2d-9b5d-ab8dfbbd4bed_input.json", [call()["request"]])
    write("logs/data/batch_input.json", [call()["request"]])
    write("logs/prices.json", '{"big": 2}')
    found = readiness_of(cli, "check", "logs", "logs/*.jsonl", "logs/deep/b[1].jsonl.1")
    assert (found["records"], found["duplicates"]) == (3, 0)
    assert "logs/prices.json holds no model calls" in found["warnings"][0]["message"]


def test_a_record_past_the_limit_is_skipped(cli, save):
    name = save("a.jsonl", b'{"prompt": "' + b"x" * 2**26 + b'"}\n' + jsonl(LOG).encode())
    found = readiness_of(cli, "check", name)
    assert found["records"] == 2 and "64 MiB" in found["malformed_lines"][0]["cause"]


def test_a_gzip_bomb_is_refused(cli, save):
    done = cli("check", save("a.jsonl.gz", gzip.compress(b"x" * 2**24) * 200))
    assert done.code == 2 and "500 times its size" in done.err
