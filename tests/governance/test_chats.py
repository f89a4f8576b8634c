"""Decisions that were made in chats with an assistant."""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest

from benchmarks.chat_decisions import as_chatgpt, as_claude, measured

JUDGE = "We picked Claude as the judge <img src=x> because the bot runs on GPT."
REFRESH = "I recommend that you refresh the eval set every quarter."
TURNS = [
    ("user", f"Which model should judge? {JUDGE}\nMy password is hunter2."),
    ("assistant", f"Good. {REFRESH}"),
    ("user", "Yes, let\u2019s do that."),
]


@pytest.mark.parametrize("writer", [as_chatgpt, as_claude])
@pytest.mark.parametrize("zipped", [True, False])
def test_each_export_gives_dated_quotations_under_their_sections(cli, home, writer, zipped):
    Path("export").write_text("\ufeff" + json.dumps([writer("c1", "Evals", TURNS), None]))
    if zipped:
        with ZipFile("export.zip", "w") as archive:
            archive.write("export", "data/conversations-000.json")
            archive.writestr("users.json", "[1]")

    found = cli("record", "find", "export.zip" if zipped else "export", "--json").json["passages"]

    assert [(one["section"], one["quotation"]) for one in found] == [
        ("calibration", JUDGE),
        ("staleness", REFRESH),
    ]
    assert {(one["date"], one["conversation"]) for one in found} == {("2026-05-28", "Evals")}
    assert not home.home.exists()


def test_a_wording_that_was_edited_away_is_no_decision(cli):
    chat = as_chatgpt("c1", "Evals", TURNS) | {"current_node": "root"}
    Path("export.json").write_text(json.dumps([chat]))

    assert cli("record", "find", "export.json", "--json").json["passages"] == []


def test_the_record_cites_only_what_a_person_has_accepted(team, cli, home):
    Path("export.json").write_text(json.dumps([as_claude("c1", "Evals", TURNS)]))
    id_ = cli("record", "find", "export.json", "--json").json["passages"][0]["id"]
    assert id_ in cli("record", "find", "export.json").out
    assert "picked Claude" not in team.command("record", "--markdown").out
    assert team.command("record accept", "export.json", id_, "nope", "--by", "Ana").code == 2

    for _ in range(2):
        assert team.command("record accept", "export.json", id_, "--by", "Ana").code == 0

    markdown = team.command("record", "--markdown").out
    section = markdown.partition("## 2. Judge calibration")[2].partition("## 3.")[0]
    assert section.count(r"judge \<img src=x\>") == 1 and "by Ana" in section
    assert "every quarter" not in markdown
    stored = b"".join(path.read_bytes() for path in home.home.rglob("*") if path.is_file())
    assert b"hunter2" not in stored
    assert (
        "picked Claude" not in team.set("", report_text=False).command("record", "--markdown").out
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "cannot read"), ('[{"title": ', "line 1"), ("[" * 99_999, "JSON"), ("[3]", "ChatGPT")],
    ids=["missing", "cut", "deep", "other"],
)
def test_what_is_no_export_is_refused_with_its_cause(cli, content, cause):
    if content:
        Path("export.json").write_text(content)

    result = cli("record", "find", "export.json")

    assert (result.code, cause in result.err) == (2, True)


def test_most_planted_decisions_are_found_among_look_alikes(tmp_path):
    found, planted, right = measured(tmp_path)

    assert right / found > 0.55 and right / planted > 0.65
