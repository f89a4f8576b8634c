"""Files as people save them, files that are no logs, and files past the limits."""

import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import Workbook

from switchgate.tasks.report.spreadsheet import read_sheet, write_sheet
from tests.ingest.logs import (
    assistant,
    call,
    calling,
    jsonl,
    readiness_of,
    records_of,
    user,
    write,
    write_monitor,
)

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


def workbook(*sheets):
    book, content = Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, inside in files.items():
            archive.writestr(name, inside)
    return content.getvalue()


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
    "packed.jsonl.zst": pa.compress(jsonl(LOG).encode(), "zstd", asbytes=True),
    "packed.jsonl.bz2": bz2.compress(jsonl(LOG).encode()),
    "packed.csv.xz": lzma.compress(table().encode()),
    "export.zip": zipped(
        {
            "a/1.jsonl.gz": gzip.compress(jsonl(LOG[:1]).encode()),
            "a/2.parquet": parquet(LOG[1:]),
            "__MACOSX/a/._1.jsonl": b"\xff",
        }
    ),
    "sheets.xlsx": workbook(
        [["Support, March"], [], ["Prompt", "Response", "Note"], PAIRS[0]],
        [],
        [["Response", "Prompt"], [], PAIRS[1][::-1]],
    ),
    "tabs.txt": table(delimiter="\t"),
    "lines.txt": jsonl(LOG),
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


def test_parquet_whose_footer_contradicts_itself_is_refused(cli, save):
    # In the footer's Thrift, this makes the column required, though its pages allow nulls.
    optional, required = b"\x25\x02\x18\x06prompt", b"\x25\x00\x18\x06prompt"
    damaged = parquet([{"prompt": "Tide?"}]).replace(optional, required)
    assert "damaged or cut short" in cli("check", save("a.parquet", damaged)).err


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
    "sheet.xlsx": (b"PK\x03\x04\xff", "damaged"),
    "utf16.jsonl": (jsonl(LOG).encode("utf-16"), "as UTF-8"),
    "utf16.csv": (table().encode("utf-16"), "as UTF-8"),
    "cp1252.csv": (table().encode("cp1252"), "as UTF-8"),
    "damaged.jsonl.gz": (b"\x1f\x8b\x08" + bytes(7) + b"\xff" * 20, "damaged"),
    "damaged.jsonl.xz": (b"\xfd7zXZ\0" + b"\xff" * 40, "damaged"),
    "damaged.jsonl.zst": (b"\x28\xb5\x2f\xfd" + b"\xff" * 40, "damaged"),
    "damaged.jsonl.bz2": (b"BZh9" + b"\xff" * 40, "damaged"),
    "cut.zip": (zipped({"a.jsonl": jsonl(LOG)})[:-30], "cut short"),
    "hollow.xlsx": (zipped({"xl/workbook.xml": "<"}), "damaged"),
    "notes.zip": (zipped({"notes.md": "Hi"}), "notes.zip/notes.md"),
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


def shared_by_rows(size, rows):
    packed, value = io.BytesIO(), pa.array(["x" * size])
    column = pa.DictionaryArray.from_arrays(pa.array([0] * rows, pa.int32()), value)
    pq.write_table(pa.table({"other": column}), packed, compression="zstd", store_schema=False)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl.gz", lambda: gzip.compress(b"{}\n" * 100_000), "more than it has bytes"),
        ("a.zip", lambda: zipped({"a.jsonl": b"x" * 2**25}), "500 times its size"),
        ("a.parquet", lambda: shared_by_rows(2**20, 400), "rows share values"),
    ],
    ids=["entries", "zip", "shared value"],
)
def test_a_small_file_that_swells_is_refused(cli, save, name, content, cause):
    done = cli("check", save(name, content()))
    assert done.code == 2 and cause in done.err


def test_a_workbooks_dates_numbers_and_cut_cells(save):
    rows = [
        ["prompt", "response", "timestamp"],
        ["Sum?", 4, datetime.fromisoformat("2026-12-01 09:30")],
    ]
    summed, cut = records_of(save("a.xlsx", workbook([*rows, ["x" * 32_767, "Yes"]])))
    assert (summed["output"]["content"], summed["timestamp"]) == ("4", "2026-12-01T09:30:00+00:00")
    assert (cut["source"], cut["reasons"]) == ("a.xlsx:3", ["truncated"])


def test_a_sheet_with_other_headings_is_named(cli, save):
    known, other = [["prompt", "response"], ["Sum?", 4]], [["Question", "Answer"], ["Why?", "So."]]
    found = readiness_of(cli, "check", save("a.xlsx", workbook(known, other)))
    [told] = found["malformed_lines"]
    assert (found["records"], told["source"]) == (1, "a.xlsx:3")
    assert 'the sheet "Sheet2"' in told["cause"]


def test_the_headings_of_joined_tables_are_no_calls(save):
    rows = [["prompt", "response"], ["Sum?", "4"]]
    joined = save("a.csv", '\ufeff"prompt","response"\r\nSum?,4\r\n' * 3)
    for name in (joined, save("a.xlsx", workbook(rows * 3))):
        assert [one["messages"] for one in records_of(name)] == [[user("Sum?")]] * 3


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_a_setting_that_the_refusal_names(cli, save, encoding):
    name = save("a.txt", table(delimiter="\t", rows=[("Café?", "Oui")] * 40).encode(encoding))
    assert "--encoding" in cli("check", name).err
    assert "such as" in cli("check", name, "--encoding", "zip").err
    found = readiness_of(cli, "check", name, "--encoding", encoding, "--show", "1")
    assert found["shown"][0]["messages"] == [user("Café?")]

    cli("init", name, "--encoding", encoding, "--candidate", "openai:gpt-4o-mini")
    assert readiness_of(cli, "ingest", "monitor.toml")["records"] == 40


def test_a_new_encoding_has_the_lines_read_that_were_unreadable(cli):
    lines = jsonl(LOG[:1] * 2).encode("ascii") + '{"prompt": "Café?"}\n'.encode("cp1252")
    write("logs/a.jsonl", "").write_bytes(lines)
    write_monitor()
    assert readiness_of(cli, "ingest", "monitor.toml")["malformed"] == 1
    write_monitor('encoding = "cp1252"')
    found = readiness_of(cli, "ingest", "monitor.toml", "--reingest")
    assert (found["records"], found["malformed"]) == (3, 0)


def test_a_zip_that_gains_a_file_adds_only_its_calls(cli):
    write_monitor()
    for count in (1, 2):
        files = {f"{n}.jsonl": jsonl([LOG[n]]) for n in range(count)}
        write("logs/a.zip", "").write_bytes(zipped(files))
        found = readiness_of(cli, "ingest", "monitor.toml")
        assert (found["records"], found["duplicates"]) == (count, 0)


def test_the_files_that_a_folder_holds_and_are_not_read_are_listed(cli):
    write("logs/tabs.txt", table(delimiter="\t"))
    write("logs/notes.txt", "Exported in March.\n")
    write("logs/old.xls", "")
    write_monitor()
    for command in (["check", "logs"], ["ingest", "monitor.toml"]):
        found = readiness_of(cli, *command)
        [warning] = found["warnings"]
        assert found["records"] == 2 and "logs/notes.txt, logs/old.xls" in warning["message"]


@pytest.mark.parametrize(
    ("others", "read_as"),
    [
        (["12/25/2026 9:30"], "2026-12-01T09:30:00+00:00"),
        (["25/12/2026 9:30"], "2026-01-12T09:30:00+00:00"),
        (["25/12/2026 9:30", "12/25/2026 9:30"], None),
    ],
)
def test_the_other_rows_settle_the_order_of_a_date(save, others, read_as):
    rows = [("Hi", time) for time in ["12/1/2026 9:30", *others]]
    records = records_of(save("a.csv", table(["prompt", "timestamp"], rows)))
    assert records[0]["timestamp"] == read_as


def test_a_date_that_later_rows_settle_is_not_stored_twice(cli):
    write_monitor()
    write("logs/a.csv", "prompt,timestamp\nHi,12/1/2026\n")
    cli("ingest", "monitor.toml")
    write("logs/a.csv", "Bye,12/25/2026\n", "a")
    assert readiness_of(cli, "ingest", "monitor.toml")["records"] == 2


def test_quotes_in_a_tsv_that_quotes_nothing_lose_no_row(save):
    prompts = ['"Neap" means?', '"Open', "Plain", 'A pipe of 5"', '"Never closed', "Last"]
    text = "prompt\tresponse\n" + "".join(f"{prompt}\tYes\n" for prompt in prompts)
    found = [(one["source"], one["messages"]) for one in records_of(save("a.tsv", text))]
    assert found == [(f"a.tsv:{n}", [user(prompt)]) for n, prompt in enumerate(prompts, 2)]


def test_both_spellings_of_an_accent_are_one_name(cli):
    rows = [("Hi", "caf\u00e9"), ("Bye", "cafe\u0301"), ("No", "tea")]
    write("logs/a.csv", table(["Ques\u0301tion", "e\u0301quipe"], rows))
    write_monitor('columns = { prompt = "que\u015btion" }\nwhere = { "\u00e9quipe" = "caf\u00e9" }')
    assert readiness_of(cli, "ingest", "monitor.toml")["records"] == 2


@pytest.mark.parametrize("name", ["sheet.xlsx", "sheet.csv"])
def test_a_sheet_to_fill_in_is_read_as_it_was_written(tmp_path, name):
    rows = [["Item", "verdict", "note"], ["007", "A>B", "Zoe\u0308,\nsure"], ["8", "", "=1+1"]]
    write_sheet(tmp_path / name, rows, overwrite=False)
    assert read_sheet(tmp_path / name, ["item", "verdict"]) == [
        (2, {"item": "007", "verdict": "A>B", "note": "Zo\u00eb,\nsure"}),
        (3, {"item": "8", "verdict": "", "note": "'=1+1"}),
    ]


def test_entries_that_share_a_line_are_told_how_to_part(cli):
    write("old.jsonl", jsonl([call("One"), call("Two")]).replace("\n", "\r"))

    assert "End each entry with a newline" in cli("check", "old.jsonl").err
