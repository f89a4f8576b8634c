"""Which pairs reviewers get, and what is made of their verdicts."""

import re
import sqlite3

import pytest

from switchgate.stats.agreement import RatedPair, agreement_of
from tests.report.finished import finished
from tests.review.reviewer import (
    contrary,
    exported,
    filled,
    hand_in,
    run_with_losses,
    saved,
    stored_rows,
    truthful,
)
from tests.team import CANDIDATE, always, answering


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_reviews_that_all_contradict_the_panel_raise_a_finding_and_change_nothing(team, cli):
    finished(team, run_with_losses)
    before, files = cli("show", "latest", "--json").json, contents(team.stored().path())
    calls = len(team.host.received)

    hand_in(cli, saved(filled(exported(cli), contrary)))

    after = cli("show", "latest", "--json").json
    reviews = after["reviews"]
    assert (reviews["count"], reviews["agreement"], reviews["lower"]) == (30, 0, 0)
    assert reviews["kappa"] == pytest.approx(-0.8)
    assert [one["code"] for one in reviews["findings"]] == [
        "reviewers_disagree",
        "panel_too_lenient",
    ]
    assert after | {"reviews": None} == before | {"reviews": None}
    assert (contents(team.stored().path()), len(team.host.received)) == (files, calls)
    for told in (
        cli("show", "latest").out,
        cli("report", "latest", "--markdown").out,
        team.stored().report_path().read_text(),
    ):
        assert "agreed with the reviewers only 0% of the time" in " ".join(told.split())


def test_the_queue_shows_rare_losses_and_agreement_is_weighted_back(team, cli):
    run_with_losses(team, lost=5, size=50)

    rows = exported(cli, "--pairs", 10)
    reviews = hand_in(cli, saved(filled(rows, lambda row: "A>B"))).json["reviews"]

    assert sum("refunds" in row["conversation"] for row in rows) == 5
    # They differ on half of the sheet, but that half stands for 5 pairs in 50.
    assert (reviews["count"], reviews["agreement"]) == (10, pytest.approx(0.9))
    assert reviews["outcomes"]["loss"] == {"loss": 0, "level": 5, "win": 0}
    by_category = {name: one["agreement"] for name, one in reviews["by_category"].items()}
    assert by_category == {"general": 1, "refunds": 0}
    assert reviews["findings"] == []
    assert {row["item"] for row in rows} < {row["item"] for row in exported(cli, "--pairs", 20)}


def test_nothing_in_a_sheet_tells_the_sides_or_the_outcome(team, cli):
    team.add_candidate("other", answering("Well:"))
    run_with_losses(team, lost=30, size=60)

    rows = exported(cli, "--pairs", 200)

    assert len({row["conversation"] for row in rows}) == len(rows) == 60
    assert all(re.fullmatch("p-[0-9a-f]{12}", row["item"]) for row in rows)
    assert [row["item"] for row in rows] == sorted(row["item"] for row in rows)
    assert 10 < sum(row["answer_a"].startswith("Certainly") for row in rows) < 50
    assert not re.search("big|small|other|control|candidate|loss|level", str(rows))


def test_each_reviewers_latest_word_counts_against_each_judge_and_the_others(team, cli):
    team.host.script("j2-2026", always("A=B"))
    run_with_losses(team)
    rows = exported(cli)

    hand_in(cli, saved(filled(rows, contrary)), by="First ")
    hand_in(cli, saved(filled(rows, truthful)), by="first")
    reviews = hand_in(cli, saved(filled(rows, lambda row: "A=B")), by="second").json["reviews"]

    assert (len(stored_rows()), reviews["count"]) == (90, 60)
    assert reviews["reviewers"] == ["first", "second"]
    assert reviews["agreement"] == pytest.approx(50 / 60)
    assert reviews["among_reviewers"]["agreement"] == pytest.approx(20 / 30)
    by_judge = {name: (one["count"], one["agreement"]) for name, one in reviews["by_judge"].items()}
    assert by_judge["j1"] == by_judge["j3"] == (60, pytest.approx(50 / 60))


def test_a_second_reviewer_who_stops_early_widens_no_interval(team, cli):
    finished(team, run_with_losses)
    rows = filled(exported(cli), truthful)
    first = hand_in(cli, saved(rows), by="first").json["reviews"]

    both = hand_in(cli, saved(rows[:2]), by="second").json["reviews"]

    assert (both["count"], both["lower"]) == (32, pytest.approx(first["lower"]))


def test_agreement_its_interval_and_kappa_match_the_textbook():
    table = {("yes", "yes"): 20, ("yes", "no"): 5, ("no", "yes"): 10, ("no", "no"): 15}
    ratings = [cell for cell, count in table.items() for _ in range(count)]
    once = [RatedPair(pair, *cell, weight=1) for pair, cell in enumerate(ratings)]

    found = agreement_of(once)

    assert (found.agreement, found.kappa) == pytest.approx((0.7, 0.4))
    assert (found.lower, found.upper) == pytest.approx((0.5539, 0.8214), abs=1e-4)
    assert agreement_of(once * 3).lower == pytest.approx(found.lower)
    assert agreement_of(once[:20]).kappa is None


def test_the_database_refuses_to_change_a_review(team, cli, home):
    finished(team, run_with_losses)
    hand_in(cli, saved(filled(exported(cli), truthful)))
    before = stored_rows()
    database = sqlite3.connect(home.home / "switchgate.db", isolation_level=None)

    for statement in (
        "UPDATE review SET verdict = 'A=B'",
        "DELETE FROM review",
        "INSERT OR REPLACE INTO review SELECT * FROM review",
    ):
        with pytest.raises(sqlite3.IntegrityError, match="review is append-only"):
            database.execute(statement)

    database.close()
    assert stored_rows() == before


def test_a_purge_removes_notes_and_ends_review_but_keeps_the_agreement(team, cli, home):
    finished(team, run_with_losses)
    sheet = saved([row | {"note": "quoted words"} for row in filled(exported(cli), truthful)])
    hand_in(cli, sheet)
    assert "quoted words" in team.stored().report_path().read_text()

    cli("purge", "latest")
    cli("report", "latest")

    assert not any(b"quoted words" in content for content in contents(home.home).values())
    assert cli("show", "latest", "--json").json["reviews"]["agreement"] == 1
    assert "it was purged" in hand_in(cli, sheet).err


@pytest.mark.parametrize(
    ("prepare", "reason"),
    [
        (lambda team: team.set("", zero_retention=True), "under zero retention no answer was kept"),
        (lambda team: team.host.script(CANDIDATE, answering("Certainly:")), "no panel to check"),
    ],
)
def test_review_is_refused_with_the_reason(team, cli, prepare, reason):
    prepare(team)
    team.decide()

    for words in (["open", "latest"], ["export", "latest", "sheet.csv"]):
        result = cli("review", *words)
        assert (result.code, reason in result.err) == (2, True)
