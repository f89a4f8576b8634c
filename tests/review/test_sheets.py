"""Sheets as people hand them back."""

import shutil
import subprocess
from pathlib import Path

import pytest
from openpyxl import load_workbook

from switchgate.store.reviews import latest_reviews
from tests.report.awkward import awkward_run
from tests.report.finished import finished
from tests.review.reviewer import (
    exported,
    filled,
    hand_in,
    run_with_losses,
    saved,
    stored_rows,
    truthful,
)
from tests.team import logged

# LibreOffice's options are the codes of the separator, the quote and the encoding: 76 is UTF-8.
SAVED_AS = {
    "workbook": "xlsx",
    "commas": "csv:Text - txt - csv (StarCalc):44,34,76",
    "semicolons": "csv:Text - txt - csv (StarCalc):59,34,76",
}


@pytest.fixture
def rows(team, cli):
    finished(team, run_with_losses)
    return filled(exported(cli), truthful)


def with_title(sheet):
    sheet.write_bytes(b"Review for March,,,\r\n\r\n" + sheet.read_bytes() + b",,,,,\r\n")
    return sheet


def test_a_sheet_counts_once_however_it_was_saved(cli, rows):
    retyped = [{"Verdict ": f" {row['verdict'].lower()}", "ITEM": row["item"]} for row in rows]
    ways = [
        lambda: saved(rows),
        lambda: saved(rows[::-1], delimiter=";", encoding="utf-8-sig"),
        lambda: saved(rows + rows, delimiter="\t", lineterminator="\n"),
        lambda: with_title(saved(retyped)),
    ]

    first = hand_in(cli, saved(rows)).json

    assert (first["added"], first["reviews"]["agreement"], first["reviews"]["kappa"]) == (30, 1, 1)
    for way in ways:
        assert hand_in(cli, way()).json == first | {"added": 0, "unchanged": 30}
    assert len(stored_rows()) == 30


def test_a_partly_filled_sheet_imports_what_it_has(cli, rows):
    rest = [rows[12] | {"verdict": "Skip"}, *filled(rows[13:], lambda row: "")]

    assert hand_in(cli, saved(rows[:12] + rest)).json["reviews"]["count"] == 12
    assert hand_in(cli, saved(rows)).json["added"] == 18


def test_an_old_sheet_takes_back_no_correction_unless_asked_to(team, cli, rows):
    old = [row | {"verdict": "A=B"} for row in rows[:3]]
    hand_in(cli, saved(old))
    hand_in(cli, saved([old[0] | {"verdict": "A>B"}, old[1] | {"note": "Both\r\nfine."}]))

    told = cli("review", "import", "latest", saved(old), "--by", "FIRST").out

    assert "Added 0 reviews; 2 stored before." in told
    assert "A later correction stands in place of 1 row (2)." in told
    assert hand_in(cli, saved([old[1] | {"note": "Both\nfine."}])).json["added"] == 0
    assert hand_in(cli, saved(old), "--restore").json["added"] == 2
    assert {(one.verdict, one.note) for one in latest_reviews(team.stored())} == {("A=B", "")}


def test_an_export_names_who_reviewed_a_row_but_not_their_verdict(cli, rows):
    hand_in(cli, saved(rows[:2]), by="Ann")
    hand_in(cli, saved([rows[1] | {"verdict": "skip"}]), by="Bo")

    again = exported(cli)

    assert [row["reviewed_by"] for row in again[:3]] == ["Ann", "Ann, Bo (skipped)", ""]
    assert {row["verdict"] for row in again} == {""}


def test_notes_are_read_under_their_usual_headings_and_what_is_not_read_is_named(team, cli, rows):
    noted = [row | {"Notes ": "Terse.", "Comment": "", "why": "Long."} for row in rows[:3]]
    noted[1] |= {"note": "First.", "Comment": "Last."}
    noted[2] |= {"verdict": ""}

    column, lone = hand_in(cli, saved(noted)).json["unread"]

    assert [one.note for one in latest_reviews(team.stored())] == [
        "Terse.",
        "First.\nTerse.\nLast.",
    ]
    assert 'The column "why" was not read' in column
    assert "A note with no verdict is not stored: 1 row (4)" in lone


def by_libreoffice(sheet, form, folder, *options):
    profile = f"-env:UserInstallation={Path('profile').resolve().as_uri()}"
    command = ["soffice", profile, "--headless", *options, "--convert-to", form]
    subprocess.run([*command, "--outdir", folder, sheet], check=True, capture_output=True)
    return Path(folder, sheet.name).with_suffix("." + form.partition(":")[0])


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice Calc is not on PATH")
@pytest.mark.parametrize("sheet", [Path("pairs.csv"), Path("pairs.xlsx")], ids=str)
def test_a_sheet_that_libreoffice_opened_and_saved_imports_rightly(team, cli, sheet):
    finished(team, awkward_run)
    verdicts = ["A>>B", "A>B", "A=B", "B>A", "B>>A", "skip"] * 5
    notes = ['Says "no"; then, yes', "两行\n文字 😀", "", "007", "a\tb"] * 6
    blank = exported(cli)
    cli("review", "export", "latest", sheet)
    options = ["--infilter=CSV:44,34,76"] if sheet.suffix == ".csv" else []
    book = load_workbook(by_libreoffice(sheet, "xlsx", "opened", *options))
    for row, given, *typed in zip(list(book.active)[1:], blank, verdicts, notes, strict=True):
        assert [cell.value for cell in row[:4]] == list(given.values())[:4]
        row[4].value, row[5].value = typed
    book.save("typed.xlsx")

    for name, form in SAVED_AS.items():
        imported = hand_in(cli, by_libreoffice(Path("typed.xlsx"), form, name), by=name).json
        said = [one for one in latest_reviews(team.stored()) if one.reviewer == name]
        assert (imported["added"], imported["unread"]) == (30, [])
        assert [(one.verdict, one.note) for one in said] == list(zip(verdicts, notes, strict=True))


def test_a_wrong_row_is_named_and_nothing_is_imported(cli, rows):
    rows[3]["verdict"], rows[7]["item"], rows[9]["note"] = "A>>>B", "p-1", "x" * 10_001

    result = hand_in(cli, saved([*rows, rows[0] | {"verdict": "skip"}]))

    assert (result.code, stored_rows()) == (2, [])
    assert 'filled.csv, row 5: "A>>>B" is no verdict. Write one of A>>B, A>B' in result.err
    assert f"row 9: Run {cli('show', 'latest', '--json').json['run_id']} has no item" in result.err
    assert "row 11: The note has 10,001 characters" in result.err
    assert f"row 32: {rows[0]['item']} stands above too" in result.err


def test_a_file_that_is_no_sheet_is_refused_with_the_cause(cli, rows):
    causes = {
        b"item,score\r\n": "no row with the headings item and verdict",
        "item,verdict\r\n".encode("utf-16"): "not UTF-8",
        b'item,verdict,note\r\np-1,A=B,"cut off': "row 2: unexpected end of data",
        b"item,note,verdict\r\np-1,yes, but,A=B": "row 2: it has more cells",
    }
    for content, cause in causes.items():
        Path("sheet.csv").write_bytes(content)
        assert cause in hand_in(cli, "sheet.csv").err
    assert "cannot be read" in hand_in(cli, "missing.csv").err
    assert "reviewer's name" in hand_in(cli, saved(rows), by=" ").err
    assert stored_rows() == []


def test_export_does_not_write_over_a_filled_sheet(cli, rows):
    sheet = saved(rows)
    before = sheet.read_bytes()

    result = cli("review", "export", "latest", sheet)

    assert (result.code, "--overwrite" in result.err, sheet.read_bytes()) == (2, True, before)


def test_a_conversation_too_long_for_a_cell_keeps_both_ends_and_says_so(team, cli):
    asked = [{"role": "user", "content": "Start " + "😀" * 17_000 + " end?"}]
    team.log([logged(0, messages=asked), *map(logged, range(1, 30))]).decide()

    (cell,) = [row["conversation"] for row in exported(cli) if "Start" in row["conversation"]]

    assert len(cell.encode("utf-16-le")) // 2 <= 32_767
    assert "characters do not fit this cell" in cell
    assert cell.endswith(" end?")
