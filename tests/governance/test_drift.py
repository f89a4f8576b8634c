from pathlib import Path

import pytest

from tests.governance.steward import LONG, examples, scored, write_sheet


@pytest.fixture
def scored_benchmark(steward):
    steward.imports(examples(general=60))
    steward.scores(scored("support-lead", 60))
    return steward


def compare(cli, file, *options, agreement="exact"):
    return cli("drift", file, "--fresh", "newcomer", "--agreement", agreement, *options, "--json")


@pytest.mark.parametrize(
    ("differing", "drifted", "signal"),
    [
        ({"accuracy": 14}, [], False),
        ({"accuracy": 15}, [], False),
        ({"accuracy": 16}, ["accuracy"], True),
        ({"accuracy": 10, "tone": 9}, [], False),
        ({"accuracy": 10, "tone": 10}, [], False),
        ({"accuracy": 10, "tone": 11}, [], True),
    ],
)
def test_70_percent_on_a_dimension_and_80_overall(cli, differing, drifted, signal):
    write_sheet("scores.csv", [LONG, *scored("support-lead"), *scored("newcomer", **differing)])

    result = compare(cli, "scores.csv", "--gate")

    assert (result.json["drifted"], result.json["signal"]) == (drifted, signal)
    assert result.json["overall"] == 1 - sum(differing.values()) / 100
    assert len(result.json["disagreements"]) == sum(differing.values())
    assert (result.code, Path(".switchgate").exists()) == (10 * signal, False)


@pytest.mark.parametrize(
    ("meaning", "agreeing"),
    [("exact", [3.1]), ("within-one", [2.1, 3, 3.1, 4.1]), ("pass:3", [3, 3.1, 4.1, 4.2])],
)
def test_the_meanings_of_agreement(cli, meaning, agreeing):
    given = [2, 2.1, 3, 3.1, 4.1, 4.2]
    rows = [
        [one, *said] for one in given for said in (["team", "tone", 3.1], ["newcomer", "tone", one])
    ]

    found = compare(cli, write_sheet("scores.csv", [LONG, *rows]), agreement=meaning).json

    assert sorted(set(given) - {one["fresh"] for one in found["disagreements"]}) == agreeing


def test_against_several_annotators_agreement_is_their_mean(cli):
    team = [*scored("first", 10), *scored("second", 10, tone=4)]

    found = compare(cli, write_sheet("scores.csv", [LONG, *team, *scored("newcomer", 10)])).json

    assert (found["dimensions"], found["overall"]) == ({"accuracy": 1, "tone": 0.8}, 0.9)


CLEAN = "item,annotator,dimension,score\nq1,team,tone,4\nq1,newcomer,tone,4\n"
CLEAN += "q2,team,tone,3.5\nq2,newcomer,tone,2\n"
SAVED = {
    "byte order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("3.5", "3,5"),
    "tabs": CLEAN.replace(",", "\t"),
    "letter case and spaces": CLEAN.replace("q1,newcomer,tone", " Q1 , Newcomer ,TONE").replace(
        "score", "Score "
    ),
    "a title and empty rows": "Scores for May,,,\n,,,\n" + CLEAN.replace("\nq2", "\n,,,\n\nq2"),
    "two sheets pasted together": CLEAN.replace(
        "q2,team", "item,annotator,dimension,score\nq2,team"
    ),
    "numbers as floats": CLEAN.replace(",4\n", ",4.00\n"),
    "a column for each dimension": CLEAN.replace("dimension,score", "note,Tone").replace(
        "tone", ""
    ),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_sheet_as_spreadsheets_save_it(cli, form):
    Path("clean.csv").write_text(CLEAN)
    Path("saved.csv").write_bytes(SAVED[form].encode())

    assert compare(cli, "saved.csv").json == compare(cli, "clean.csv").json
    assert compare(cli, "saved.csv").json["offsets"] == {"tone": 0.75}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (["q3", "team", "tone", 6], "6 is off the scale. Write a number from 1 to 5"),
        (["q3", "team", "tone", 0.9], "0.9 is off the scale"),
        (["q3", "team", "tone", "good"], '"good" is no score'),
        (["q3", "team", "tone", "nan"], '"nan" is no score'),
        (["q3", "team", "tones", 4], 'The rubric has no "tones". Did you mean "tone"?'),
        (["q99", "team", "tone", 4], 'golden@1 has no item "q99"'),
        (["q3", "", "tone", 4], "It has a score and no annotator"),
        (["q1", "team", "tone", 2], "Row 2 has another score"),
    ],
)
def test_a_wrong_score_names_its_row_and_nothing_is_stored(steward, row, cause):
    steward.imports(examples(general=5))

    result = steward.scores([["q1", "team", "tone", 1], ["q2", "team", "tone", 5], [], row])

    assert (result.code, f"scores.csv, row 5: {cause}" in result.json["message"]) == (2, True)
    assert steward.does("benchmark show")["benchmarks"][0]["scores"] == []


def test_a_column_that_stands_twice_is_refused(cli):
    write_sheet("scores.csv", [[*LONG, "Score"], ["q1", "newcomer", "tone", 4, 2]])

    assert 'two columns are headed "score"' in compare(cli, "scores.csv").json["message"]


def test_a_score_that_nobody_else_gave_is_told(cli):
    Path("scores.csv").write_text(CLEAN + "q2,newcomer,tnoe,2\n")

    result = compare(cli, "scores.csv")

    assert (result.json["overall"], "1 score by newcomer" in result.err) == (0.5, True)


def test_a_scale_without_a_benchmark(cli):
    Path("scores.csv").write_text(CLEAN)

    assert (
        "row 5: 2 is off the scale" in compare(cli, "scores.csv", "--scale", "3-5").json["message"]
    )


def test_the_annotator_must_be_fresh(scored_benchmark):
    steward = scored_benchmark
    assert "not fresh" in steward.checks_drift("Support-Lead").json["message"]
    assert "not fresh" in steward.is_refused(
        "drift sheet", "golden", "a.csv", "--fresh", "support-lead"
    )
    assert "needs 50" in steward.checks_drift("newcomer", items=49).json["message"]
    assert (
        "rubric's agreement"
        in steward.checks_drift("newcomer", "--agreement", "within-one").json["message"]
    )

    first = steward.checks_drift("newcomer", tone=20).json

    assert steward.checks_drift("newcomer", tone=20).json == first
    assert "not fresh" in steward.checks_drift("newcomer").json["message"]
    assert "not fresh" in steward.checks_drift("newcomer", "--qualify", tone=20).json["message"]
    assert len(steward.does("benchmark show")["benchmarks"][0]["drift_checks"]) == 1


def test_only_a_reanchoring_makes_drifted_scores_count_again(scored_benchmark):
    steward = scored_benchmark
    steward.checks_drift("first", tone=16)
    assert (steward.due("label_drift"), steward.due("benchmark_review_due")) == (
        ["golden: tone"],
        [],
    )
    steward.checks_drift("second", accuracy=16)
    assert steward.due("benchmark_review_due") == ["golden: drift"]
    steward.checks_drift("third")
    assert steward.due("label_drift") == ["golden: accuracy", "golden: tone"]
    assert "tone (drifted)" in steward.team.command("benchmark show").out

    steward.does("drift reanchor", "golden", "--dimension", "Tone", "--note", "Read the anchors.")

    assert steward.due("label_drift") == ["golden: accuracy"]
    assert "has not drifted" in steward.is_refused(
        "drift reanchor", "golden", "--dimension", "tone", "--note", "x"
    )
    assert steward.does("drift reanchor", "golden", "--note", "Read the rest.")["suspended"] == []


@pytest.mark.parametrize(("differing", "qualifies"), [(19, True), (20, True), (21, False)])
def test_a_rubric_qualifies_at_80_percent_of_the_founding_scores(
    scored_benchmark, differing, qualifies
):
    steward = scored_benchmark
    steward.scores(scored("support-lead", 60, accuracy=60, tone=60), "two")
    assert steward.due("rubric_unqualified") == ["golden"]

    assert (
        steward.checks_drift("newcomer", "--qualify", tone=differing).json["qualified"] == qualifies
    )

    assert steward.due("rubric_unqualified") == ["golden"] * (not qualifies)
    assert steward.due("label_drift") == []


def test_a_check_is_due_each_cycle_and_each_quarter(scored_benchmark):
    steward = scored_benchmark
    assert steward.due("drift_check_due") == ["golden"]
    steward.checks_drift("newcomer")
    assert (steward.due("drift_check_due", 91), steward.due("drift_check_due", 92)) == (
        [],
        ["golden"],
    )
    steward.scores(scored("support-lead"), "two")
    assert steward.due("drift_check_due") == ["golden"]
