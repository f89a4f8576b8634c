"""Whatever users, models and reviewers write is shown, and never obeyed."""

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import expect

from switchgate.sandbox.judges import judge_by
from tests.report.browser import browsing, report_of
from tests.report.finished import finished
from tests.review.reviewer import exported, hand_in, saved, serving
from tests.team import CANDIDATE, JUDGES, answering, grade, logged

MARKUP = (
    '=1+1 "></script></noscript><img src=x onerror=alert(1)> **b** _i_ `c` | ![l](x) &amp; {{7*7}}'
)
HOSTILE = f"{MARKUP} \x1b[31m [red] \u202e @team"
SHOWN = rf"{MARKUP} \x1b[31m [red] \u202e @team"


def hostile_run(team):
    """A Run with the hostile text in its prompts, answers, reasons, category, a name and notes."""
    system = {"role": "system", "content": HOSTILE}
    asked = [[system, {"role": "user", "content": f"Question {n} {HOSTILE}"}] for n in range(30)]
    team.log([logged(n, HOSTILE, messages=messages) for n, messages in enumerate(asked)])
    team.settings["categories"] = {HOSTILE: {"label": HOSTILE}}
    team.set("contract", critical=[HOSTILE])
    team.host.script(CANDIDATE, answering(HOSTILE, wrong=lambda question: True))
    for judge in JUDGES:
        team.host.script(judge, judge_by(lambda *shown: (grade(*shown)[0], HOSTILE)))
    team.decide()
    rows = [row | {"verdict": "A=B", "note": HOSTILE} for row in exported(team.cli)]
    hand_in(team.cli, saved(rows), by=MARKUP)


@pytest.fixture
def reviewed(team, cli):
    finished(team, hostile_run)
    return exported(cli)


def test_in_the_report_and_on_the_review_page(team, reviewed):
    with report_of(team) as page:
        page.get_by_label("Search").fill('"></script> &amp;')
        expect(page.get_by_role("status")).to_have_text("Showing 15 of 30.")
        page.get_by_text("System prompt and tools").first.click()
        for place in (
            ".verdict",
            ".strata",
            "#review",
            ".setup",
            ".question",
            ".answers",
            ".orders",
        ):
            expect(page.locator(place).first).to_contain_text(SHOWN)
        expect(page.locator(".pair .ballot").nth(2)).to_contain_text(SHOWN)
        expect(page.locator("img")).to_have_count(0)

    with serving(team, MARKUP) as url, browsing(url) as page:
        page.goto(f"{page.url}?at=1")
        for place in ("header", ".setup", ".answers", "textarea"):
            expect(page.locator(place)).to_contain_text(MARKUP)
        expect(page.locator("img")).to_have_count(0)


def test_in_the_terminal_in_markdown_and_in_a_sheet(cli, reviewed):
    markdown = cli("report", "latest", "--markdown").out
    tokens = MarkdownIt("js-default", {"html": True}).parse(markdown)
    holding = [token.children for token in tokens if "onerror" in token.content]

    assert len(holding) >= 2
    for pieces in holding:
        assert SHOWN in "".join(piece.content for piece in pieces).replace("\u2060", "")
        assert {piece.type for piece in pieces} <= {"text", "strong_open", "strong_close"}
    assert "@team" not in markdown
    assert SHOWN in cli("runs").out
    cells = [cell for row in reviewed for cell in row.values()]
    for told in (markdown, cli("show", "latest").out, cli("runs").out, "".join(cells)):
        assert not {"\x1b", "\u202e"} & set(told)
    assert f"'{SHOWN} nonsense." in cells
    assert not any(cell.startswith("=") for cell in cells)
