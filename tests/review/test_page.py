"""The review page, in a browser."""

import httpx
from playwright.sync_api import expect

from tests.report.browser import browsing
from tests.report.finished import finished
from tests.review.reviewer import (
    exported,
    review_open,
    run_with_losses,
    serving,
    stored_rows,
    truthful,
)

KEYS = {"A>>B": "1", "A=B": "3", "B>>A": "5"}
TOKEN = "a-token-for-this-test"
# Between two real key presses the next page might load, and rightly take the second.
PRESS_AT_ONCE = """keys => keys.forEach(
    key => document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true})))"""


def at_pair(page, place):
    expect(page.locator("h1")).to_contain_text(f"Pair {place} of")
    page.wait_for_load_state()


def review_by_keyboard(page, places):
    for place in places:
        at_pair(page, place)
        first, second = page.locator(".answer .text").all_inner_texts()
        page.keyboard.press(KEYS[truthful({"answer_a": first, "answer_b": second})])


def test_ten_pairs_by_keyboard_with_a_reload_and_a_second_reviewer(team, cli):
    finished(team, run_with_losses)

    with review_open("--pairs", "10") as url, browsing(url) as page:
        page.get_by_label("Your name").fill("First")
        page.keyboard.press("Enter")
        review_by_keyboard(page, range(1, 6))
        at_pair(page, 6)
        other = page.context.new_page()
        other.goto(f"{url}?by=second")
        review_by_keyboard(other, [1, 2])
        at_pair(other, 3)
        page.reload()
        expect(page.locator("header")).to_contain_text("5 of 10 done")
        review_by_keyboard(page, range(6, 11))
        expect(page.locator("h1")).to_have_text("All done. Thank you.")

    reviews = cli("show", "latest", "--json").json["reviews"]
    assert (reviews["count"], reviews["agreement"], reviews["kappa"]) == (12, 1, 1)
    assert reviews["outcomes"]["loss"]["loss"] >= 5
    assert reviews["among_reviewers"]["count"] == 2
    assert "over 12 blind reviews" in team.stored().report_path().read_text()


def test_a_note_a_skip_and_a_change_of_mind(team, cli):
    finished(team, run_with_losses)

    with serving(team, "first") as url, browsing(url) as page:
        page.keyboard.type("n1 or 5, </textarea>")
        page.keyboard.press("Escape")
        page.keyboard.press("0")
        at_pair(page, 2)
        page.keyboard.press("ArrowLeft")
        at_pair(page, 1)
        expect(page.get_by_label("Note")).to_have_value("1 or 5, </textarea>")
        expect(page.get_by_role("button", pressed=True)).to_contain_text("Skip")
        assert cli("show", "latest", "--json").json["reviews"]["count"] == 0
        page.evaluate(PRESS_AT_ONCE, ["2", "4"])
        at_pair(page, 2)

    rows = stored_rows()
    assert [row.verdict for row in rows if row.draw == rows[0].draw] == ["skip", "A>B"]


def test_only_the_page_itself_can_read_and_write(team, cli):
    finished(team, run_with_losses)
    ballot = {"item": exported(cli)[0]["item"], "verdict": "A=B"}

    with serving(team) as url, httpx.Client(params={"by": "first"}, trust_env=False) as client:
        own, renamed = url.rstrip("/"), "rebound.example"
        strangers = [
            {},
            {"Origin": "null"},
            {"Origin": "https://elsewhere.example"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": f"http://{renamed}", "Host": renamed},
        ]
        assert {client.post(url, json=ballot, headers=one).status_code for one in strangers} == {
            403
        }
        assert client.get(url, headers={"Host": renamed}).status_code == 403
        assert stored_rows() == []
        assert client.post(url, json=ballot, headers={"Origin": own}).status_code == 204
        cli("purge", "latest")
        assert "it was purged" in client.get(url).text


def test_a_token_is_needed_beyond_loopback_and_is_then_asked_of_every_request(
    team, cli, monkeypatch
):
    finished(team, run_with_losses)
    monkeypatch.setattr("switchgate.review.app.listen", None)

    refused = cli("review", "open", "latest", "--host", "0.0.0.0")

    assert (refused.code, "set SWITCHGATE_REVIEW_TOKEN" in refused.err) == (2, True)
    with review_open(SWITCHGATE_REVIEW_TOKEN=TOKEN) as url, browsing(url) as page:
        for wrong in (url.partition("?")[0], url + "é"):
            assert httpx.get(wrong, trust_env=False).status_code == 403
        page.get_by_label("Your name").fill("first")
        page.keyboard.press("Enter")
        review_by_keyboard(page, [1])
        at_pair(page, 2)
