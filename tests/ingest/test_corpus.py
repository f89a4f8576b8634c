"""Ingesting again, and again after files grew, moved or changed."""

import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from sqlmodel import select

from switchgate.schemas.monitor_file import load_monitor
from switchgate.schemas.tables import PartRow
from switchgate.store.corpus import open_corpus
from switchgate.tasks.ingest import sources
from switchgate.tasks.ingest.corpus import parts, rows, update
from switchgate.tasks.ingest.corpus.state import load_state
from switchgate.tasks.ingest.records import reader
from tests.ingest.logs import call, calls, jsonl, readiness_of, write, write_monitor
from tests.ingest.test_spans import batch_reply, batch_request, generation

LOG = Path("logs/app.jsonl")


@pytest.fixture
def ingest(home):
    """Ingests, and returns the corpus's counts of records, duplicates and malformed lines."""
    write_monitor()

    def counts(*flags):
        update.ingest_traffic(
            home,
            load_monitor("monitor.toml"),
            reingest="--reingest" in flags,
            drop_missing="--drop-missing" in flags,
        )
        state = load_state(home, "bot")
        tallies = [source.tally for source in state.sources]
        duplicates = sum(tally.duplicates for tally in tallies)
        records = state.corpus.scan().select("key").collect().height
        return records, duplicates, sum(tally.malformed for tally in tallies)

    return counts


def stored(home, column):
    return open_corpus(home, "bot").scan().collect()[column].to_list()


def corpus_files(home):
    found = [path for path in (home.home / "corpora").rglob("*") if path.is_file()]
    return sorted(
        str(path.relative_to(home.home)) for path in found if path.parent.name != "categories"
    )


def part_paths(home):
    return sorted(part.path for part in open_corpus(home, "bot").parts)


def test_ingesting_again_changes_no_count(ingest):
    write(
        LOG, jsonl([call(id="1"), call(id="1"), call("Other", id="1"), call(), call()]) + "oops\n"
    )
    assert ingest() == ingest() == (4, 1, 1)
    LOG.touch()
    assert ingest() == ingest("--reingest") == (4, 1, 1)


@pytest.mark.parametrize("fields", [{}, {"timestamp": "2026-03-01"}])
def test_a_file_that_grew_adds_its_new_calls_even_with_the_same_text(ingest, fields):
    write(LOG, [call(**fields)] * 2)
    ingest()
    write(LOG, [call(**fields)] * 3, "a")
    assert ingest() == ingest("--reingest") == (5, 0, 0)


@pytest.fixture
def parsed(monkeypatch):
    """Every call that was read, as often as it was."""
    made, annotate = [], reader.Reader.annotate
    monkeypatch.setattr(
        reader.Reader, "annotate", lambda *given: made.append(given) or annotate(*given)
    )
    return made


def test_equal_calls_that_where_tells_apart_are_read_once_and_stored_once(ingest, parsed):
    write_monitor("where = { keep = true }")
    for count in (1, 2):
        write(LOG, [call(keep=False), call(keep=True), call(keep=False)], "a")
        assert (ingest(), len(parsed)) == ((count, 0, 0), 3 * count)
    write(LOG, "\n" + LOG.read_text())
    assert ingest() == (2, 0, 0)


@pytest.mark.parametrize("cut", [0, 30])
def test_only_new_lines_are_parsed(ingest, home, parsed, cut):
    last = jsonl(calls(5, 6))
    write(LOG, jsonl(calls(0, 3)) + last[:cut])
    write("logs/other.jsonl", calls(3, 5))
    ingest()
    parsed.clear()
    write(LOG, last[cut:], "a")
    assert (ingest(), len(parsed), stored(home, "line")[-1]) == ((6, 0, 0), 1, 4)


@pytest.mark.parametrize(("cut", "first"), [(30, (2, 0, 2)), (1, (3, 0, 1))])
def test_a_cut_last_line_is_read_once_it_is_complete(ingest, cli, cut, first):
    text = "oops\n" + jsonl([call()] * 3)
    write(LOG, text[:-cut])
    assert ingest() == first
    write(LOG, text[-cut:] + "{", "a")
    found = readiness_of(cli, "ingest", "monitor.toml")
    assert (found["records"], found["duplicates"], found["malformed"]) == (3, 0, 2)
    assert [each["source"] for each in found["malformed_lines"]] == [f"{LOG}:1", f"{LOG}:5"]


@pytest.fixture
def large_log(ingest, monkeypatch):
    """An ingested log of ten calls, of which the last two are its ending."""
    monkeypatch.setattr(sources, "TRUSTED_FROM_BYTES", 1000)
    monkeypatch.setattr(sources, "ENDING_BYTES", 400)
    write(LOG, [call(f"Question {number}", id=number) for number in range(10)])
    ingest()


@pytest.mark.usefixtures("large_log")
def test_a_large_log_that_grew_is_not_measured_again_and_is_known_once_packed(ingest, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(sources, "_measure_whole")
        write(LOG, [call()], "a")
        assert ingest() == (11, 0, 0)
        rotated = LOG.rename("logs/app.jsonl.1")
        assert ingest() == (11, 0, 0)
    Path("logs/app.jsonl.1.gz").write_bytes(gzip.compress(rotated.read_bytes()))
    rotated.unlink()
    assert ingest() == (11, 0, 0)


@pytest.mark.usefixtures("large_log")
@pytest.mark.parametrize(
    ("edited", "added", "saved_as", "records"),
    [
        ("Question 44", 1, LOG, 12),
        ("Question X", 1, Path("draft"), 12),
        ("Question X", 0, LOG, 11),
        ("Question X", 1, LOG, 11),
    ],
    ids=["longer", "saved anew", "without growth", "overwritten in place, seen only by a reingest"],
)
def test_an_edit_early_in_a_large_log(ingest, cli, edited, added, saved_as, records):
    text = LOG.read_text().replace("Question 4", edited) + jsonl(calls(0, added))
    write(saved_as, text).replace(LOG)
    os.utime(LOG, (0, 0))
    assert ingest() == (records, 0, 0)
    assert "would lose 1 record" in cli("ingest", "monitor.toml", "--reingest").err


def test_a_log_that_rotates_while_it_is_read_loses_nothing(ingest, cli, monkeypatch):
    write(LOG, calls(0, 3))
    original = update.PartWriter

    def rotating(*arguments):
        monkeypatch.setattr(update, "PartWriter", original)
        LOG.rename("logs/app.jsonl.1")
        write(LOG, calls(3, 8))
        return original(*arguments)

    monkeypatch.setattr(update, "PartWriter", rotating)
    assert "replaced while it was being read" in cli("ingest", "monitor.toml").err
    assert ingest() == (8, 0, 0)


def test_equal_calls_stay_apart_when_a_transform_gives_them_an_id(ingest):
    write_monitor('transforms = ["naming:name"]')
    write("naming.py", "def name(record):\n    return record | {'call_id': 'hidden'}\n")
    for count in (1, 2):
        write(LOG, [call()], "a")
        assert ingest() == (count, 0, 0)


def test_mending_a_line_adds_that_line_alone(ingest):
    write(LOG, jsonl([call()] * 2) + "oops\n" + jsonl(calls(0, 2)))
    assert ingest() == (4, 0, 1)
    write(LOG, "\ufeff" + jsonl([call()] * 3 + calls(0, 2)))
    assert ingest() == ingest("--reingest") == (5, 0, 0)


def test_rotation_neither_doubles_nor_loses(ingest):
    write(LOG, [call(), *calls(0, 3)])
    ingest()
    write(LOG, calls(3, 4), "a")
    rotated = LOG.rename("logs/app.jsonl.1")
    write(LOG, [*calls(4, 6), call()])
    assert ingest() == (8, 0, 0)
    Path("logs/app.jsonl.2.gz").write_bytes(gzip.compress(rotated.read_bytes()))
    LOG.replace(rotated)
    write(LOG, "")
    assert ingest() == ingest("--reingest") == (8, 0, 0)


def test_a_copy_is_duplicates_but_the_same_text_elsewhere_is_a_call(ingest):
    write(LOG, calls(0, 3))
    shutil.copy(LOG, "logs/a-copy.jsonl")
    assert ingest() == (3, 3, 0)
    write("logs/a-copy.jsonl", calls(0, 1), "a")
    write("logs/other.jsonl", [call(), *calls(0, 1)])
    assert ingest() == ingest("--reingest") == (6, 3, 0)


def test_an_export_that_slides_keeps_what_it_dropped(ingest, cli):
    export = [call(id=number) for number in range(6)]
    write("logs/export.json", json.dumps(export[:5]))
    ingest()
    write("logs/export.json", json.dumps(export[1:]))
    assert ingest() == (6, 0, 0)
    assert "would lose 1 record" in cli("ingest", "monitor.toml", "--reingest").err


def test_fingerprints_do_not_depend_on_where_a_file_lies(ingest, home):
    write(LOG, calls(0, 3))
    ingest()
    before = stored(home, "fingerprint")
    LOG.unlink()
    write("logs/elsewhere/b.json", json.dumps(calls(0, 3)))
    ingest("--reingest", "--drop-missing")
    assert stored(home, "fingerprint") == before


@pytest.mark.parametrize("order", [1, -1])
def test_the_halves_of_a_batch_may_arrive_in_either_order(ingest, home, order):
    halves = {
        "logs/in.jsonl": [batch_request(id_, f"{id_}?") for id_ in "abc"],
        "logs/out.jsonl": [batch_reply(id_, f"{id_}!") for id_ in "ba"],
    }
    for name, lines in list(halves.items())[::order]:
        write(name, lines)
        counts = ingest()
    answers = [output and json.loads(output)["content"] for output in stored(home, "output")]
    assert dict(zip(stored(home, "last_user"), answers, strict=True)) == {
        "a?": "a!",
        "b?": "b!",
        "c?": None,
    }
    assert counts == (3, 2, 0) and corpus_files(home) == part_paths(home)


@pytest.mark.parametrize("order", [1, -1])
def test_a_span_whose_copy_came_in_an_earlier_ingest(ingest, order):
    for span in [generation("inner", "outer"), generation("outer")][::order]:
        write(LOG, [span], "a")
        counts = ingest()
    assert counts == (1, 1, 0)
    write(LOG, "\n" + LOG.read_text())
    assert ingest()[0] == ingest("--reingest")[0] == 1


@pytest.mark.parametrize("loss", ["deleted", "overwritten", "unlisted"])
def test_reingest_refuses_to_lose_records_unless_told_to(ingest, cli, home, loss):
    write(LOG, calls(0, 3))
    write("logs/other.jsonl", calls(3, 5))
    ingest()
    before = corpus_files(home)
    if loss == "unlisted":
        write_monitor(paths='["logs/other.jsonl"]')
    else:
        write(LOG, "") if loss == "overwritten" else LOG.unlink()
    refused = cli("ingest", "monitor.toml", "--reingest")
    assert refused.code == 2 and "logs/app.jsonl (3)" in refused.err
    assert (ingest(), corpus_files(home)) == ((5, 0, 0), before)
    assert ingest("--reingest", "--drop-missing") == (2, 0, 0)
    assert [path.name for path in (home.home / "corpora/bot").iterdir()] == ["2"]


def test_only_reingest_clears_an_old_classifier_version(ingest, cli, home):
    write(LOG, calls(0, 3))
    ingest()
    with home.session() as session:
        session.exec(select(PartRow)).one().classifier_version = 1
    write(LOG, calls(3, 5), "a")
    for command in ("ingest", "readiness"):
        found = readiness_of(cli, command, "monitor.toml")
        assert (found["classifier_version"], found["records"]) == (1, 5)
        assert found["warnings"][0]["message"].endswith("monitor.toml --reingest`.")
    found = readiness_of(cli, "ingest", "monitor.toml", "--reingest")
    assert (found["classifier_version"], found["warnings"]) == (2, [])


@pytest.mark.usefixtures("expectations")
def test_a_broken_invariant_stops_the_part_from_counting(ingest, cli, home, monkeypatch):
    write(LOG, calls(0, 3))
    ingest()
    write(LOG, calls(3, 5), "a")
    with monkeypatch.context() as broken:
        broken.setattr(rows, "answer_bytes", lambda _answer: -1)
        done = cli("ingest", "monitor.toml")
    assert done.code == 2 and "output_bytes (2 records)" in done.err
    assert corpus_files(home) == part_paths(home) and len(stored(home, "key")) == 3
    assert ingest() == (5, 0, 0)


@pytest.mark.usefixtures("expectations")
def test_a_missed_expectation_is_a_warning_with_its_figures(ingest, cli):
    write(LOG, [call(timestamp="1999-01-01"), call(response=None), call(timestamp="2025-01-01")])
    assert ingest() == (3, 0, 0)
    said = [each["message"] for each in readiness_of(cli, "readiness", "monitor.toml")["warnings"]]
    assert [message.split(".")[0] for message in sorted(said)] == [
        "1 of 3 records are dated before 2020 or in the future",
        "1 of 3 records that are replayable have no usable answer",
    ]


@pytest.mark.parametrize("step", ["PartWriter", "commit_state"])
def test_of_two_overlapping_ingests_each_record_is_stored_once(ingest, home, monkeypatch, step):
    write(LOG, calls(0, 3))
    original = getattr(update, step)

    def overtaken(*arguments):
        monkeypatch.setattr(update, step, original)
        ingest()
        return original(*arguments)

    monkeypatch.setattr(update, step, overtaken)
    assert ingest() == (3, 0, 0) and corpus_files(home) == part_paths(home)


KILLED = """
import os, signal, sys
from switchgate.cli.main import run_command
from switchgate.tasks.ingest.corpus import parts, update
parts.GROUP_ROWS = parts.PART_GROUPS = 2
step, survived = sys.argv[1], iter(range(int(sys.argv[2])))
module = parts if step == "_table" else update
original = getattr(module, step)
def dying(*arguments, **options):
    if next(survived, None) is None:
        os.kill(os.getpid(), signal.SIGKILL)
    return original(*arguments, **options)
setattr(module, step, dying)
run_command(["ingest", "monitor.toml", *sys.argv[3:]])
"""


@pytest.mark.parametrize(
    ("step", "survived", "flags", "left"),
    [
        ("_table", 3, [], 3),
        ("commit_state", 0, ["--reingest"], 3),
        ("_sweep", 0, ["--reingest"], 12),
    ],
)
@pytest.mark.slow
def test_a_kill_leaves_the_corpus_whole(ingest, home, step, survived, flags, left):
    write(LOG, calls(0, 3))
    ingest()
    write(LOG, calls(3, 12), "a")
    killed = subprocess.run([sys.executable, "-c", KILLED, step, str(survived), *flags])
    assert killed.returncode == -signal.SIGKILL and corpus_files(home) != part_paths(home)
    assert len(stored(home, "prompt")) == left
    assert ingest() == (12, 0, 0) and corpus_files(home) == part_paths(home)


def test_rows_are_found_across_parts_and_row_groups(ingest, home, monkeypatch):
    monkeypatch.setattr(parts, "GROUP_ROWS", 2)
    monkeypatch.setattr(parts, "PART_GROUPS", 2)
    write(LOG, calls(0, 7))
    ingest()
    corpus = open_corpus(home, "bot")
    assert [part.rows for part in corpus.parts] == [4, 3]
    assert corpus.read_rows([3, 6], ["line"]) == {3: {"line": 4}, 6: {"line": 7}}


def test_an_empty_log_and_a_missing_corpus_say_so(cli):
    write_monitor()
    write(LOG, "")
    assert "app.jsonl holds no model calls" in cli("ingest", "monitor.toml").err
    assert f"has no corpus in {Path.cwd()}" in cli("readiness", "monitor.toml").err


def warned(cli):
    return [one["code"] for one in readiness_of(cli, "readiness", "monitor.toml")["warnings"]]


@pytest.mark.parametrize("named", [{"id": "c1"}, {}])
def test_the_order_of_keys_makes_no_other_call(ingest, named):
    logged = calls(0, 5, timestamp="2026-03-01T00:00:00Z", request={"top_p": 1, "seed": 2}, **named)
    write(LOG, logged)
    ingest()

    write(LOG, "".join(json.dumps(one, sort_keys=True) + "\n" for one in logged))

    assert ingest() == (5, 0, 0)


def test_a_log_that_was_caught_half_written_doubles_nothing(ingest):
    whole = jsonl(calls(0, 20, timestamp="2026-03-01T00:00:00Z"))
    for text in (whole, whole[: len(whole) // 4 + 7]):
        write(LOG, text)
        ingest()

    write(LOG, whole)

    assert ingest() == ingest("--reingest") == (20, 0, 0)


def test_calls_that_a_mistyped_filter_dropped_come_in_once_it_is_mended(ingest):
    for feature, first in (("support", 0), ("suport", 5)):
        write_monitor(f'where = {{ feature = "{feature}" }}')
        write(LOG, calls(first, first + 5, feature="support"), "a")
        assert ingest()[0] == 5

    write_monitor('where = { feature = "support" }')

    assert ingest() == (10, 0, 0)


def test_a_log_that_rotates_out_of_its_glob_is_told_of(ingest, cli):
    write_monitor(paths='["logs/*.jsonl"]')
    write(LOG, calls(0, 3))
    ingest()
    write(LOG, calls(3, 20), "a").rename("logs/app.jsonl.1")
    write(LOG, calls(20, 22))
    assert (ingest()[0], warned(cli)) == (5, ["rotated_unread"])

    write_monitor()

    assert (ingest()[0], warned(cli)) == (22, [])


def test_an_edited_log_is_told_of_until_a_reingest_takes_it(ingest, cli, home):
    write("logs/other.jsonl", calls(10, 11))
    for entries, warnings in (([], ["no_model_calls"]), (calls(0, 3, id=1, response=None), [])):
        write(LOG, entries)
        ingest()
        assert warned(cli) == warnings

    write(LOG, calls(0, 3, id=1))

    assert (ingest()[0], warned(cli)) == (4, ["source_edited"])
    assert (ingest("--reingest")[0], warned(cli), all(stored(home, "has_output"))) == (4, [], True)


@pytest.mark.parametrize("flags", [(), ("--reingest",)])
@pytest.mark.parametrize("with_card", [1, 6])
def test_a_redacted_call_replaces_its_record_and_its_old_text(ingest, home, flags, with_card):
    texts = [f"Question {n}{' on card 4111' * (n < with_card)}" for n in range(6)]
    # Two by two they share an id, as the steps of one request to an agent may.
    write(LOG, [call(one, id=f"c{n // 2}", timestamp="2026-03-01") for n, one in enumerate(texts)])
    ingest()

    write(LOG, LOG.read_text().replace("4111", "[card]"))

    assert ingest(*flags) == (6, 0, 0)
    assert sorted(stored(home, "last_user")) == [one.replace("4111", "[card]") for one in texts]
    assert corpus_files(home) == part_paths(home)


@pytest.mark.parametrize("times", [("2026-03-01", "2026-03-02"), (None, None)])
def test_a_new_log_that_reuses_its_ids_replaces_nothing(ingest, times):
    for day, time in enumerate(times):
        write(LOG, [call(f"Question {n} of day {day}", id=n + 1, timestamp=time) for n in range(3)])
        counts = ingest()

    assert counts == (6, 0, 0)
