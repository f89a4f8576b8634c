"""The review page, in a browser."""

import signal

import httpx
import pytest
from playwright.sync_api import expect

from switchgate.store.reviews import every_review, latest_reviews
from tests.report.awkward import awkward_run
from tests.report.browser import at_each_width, browsing, serious_faults
from tests.report.finished import finished
from tests.review.reviewer import (
    exported,
    hand_in,
    review_open,
    run_with_losses,
    saved,
    serving,
    stored_rows,
    truthful,
)

KEYS = {"A>>B": "1", "A=B": "3", "B>>A": "5"}
TOKEN = "a-token-for-this-test"
PERSIAN = "McAli " + "\u200c".join(["علی", "قلی"])


def stop_the_clock(page):
    """From now on, time passes in this browser only when the test says so."""
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    page.reload()


def shows_pair(page, place):
    expect(page.locator("h1")).to_contain_text(f"Pair {place} of")
    page.wait_for_load_state()


def at_pair(page, place):
    """Once there has been time to read it."""
    shows_pair(page, place)
    page.clock.run_for(1000)


def give_name(page, name):
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")


def write_note(page, note):
    page.get_by_label("Note").fill(note)
    page.keyboard.press("Escape")


def review_by_keyboard(page, places):
    for place in places:
        at_pair(page, place)
        first, second = page.locator(".answer .text").all_inner_texts()
        page.keyboard.press(KEYS[truthful({"answer_a": first, "answer_b": second})])


def test_ten_pairs_by_keyboard_with_a_reload_and_a_second_reviewer(team, cli):
    finished(team, run_with_losses)

    with review_open("--pairs", "10") as url, browsing(url) as page:
        stop_the_clock(page)
        give_name(page, "First")
        review_by_keyboard(page, range(1, 6))
        at_pair(page, 6)
        other = page.context.new_page()
        other.goto(url)
        other.get_by_role("link", name="Not you?").click()
        give_name(other, "second")
        review_by_keyboard(other, [1, 2])
        at_pair(other, 3)
        page.get_by_role("link", name="Not you?").click()
        give_name(page, "First")
        at_pair(page, 6)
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
        stop_the_clock(page)
        at_pair(page, 1)
        page.keyboard.type("n1 or 5, </textarea>")
        page.keyboard.press("Escape")
        page.keyboard.press("0")
        at_pair(page, 2)
        page.keyboard.press("ArrowLeft")
        at_pair(page, 1)
        expect(page.get_by_label("Note")).to_have_value("1 or 5, </textarea>")
        expect(page.get_by_role("button", pressed=True)).to_contain_text("Skip")
        assert cli("show", "latest", "--json").json["reviews"]["count"] == 0
        page.keyboard.type("24")
        at_pair(page, 2)

    rows = stored_rows()
    assert [row.verdict for row in rows if row.draw == rows[0].draw] == ["skip", "A>B"]


def test_only_the_page_itself_can_read_and_write(team, cli):
    finished(team, run_with_losses)
    ballot = {"item": exported(cli)[0]["item"], "verdict": "A=B"}

    with serving(team, "Ann") as url:
        elsewhere = httpx.HTTPTransport(local_address="127.0.0.2")
        with httpx.Client(transport=elsewhere) as colleague:
            assert "Your name" in colleague.get(url).text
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
    monkeypatch.setattr("switchgate.review.server.listen", None)

    refused = cli("review", "open", "latest", "--host", "0.0.0.0")

    assert (refused.code, "set SWITCHGATE_REVIEW_TOKEN" in refused.err) == (2, True)
    opened = review_open(stop=signal.SIGTERM, SWITCHGATE_REVIEW_TOKEN=TOKEN)
    with opened as url, browsing(url) as page:
        for wrong in (url.partition("?")[0], url + "é"):
            assert httpx.get(wrong, trust_env=False).status_code == 403
        stop_the_clock(page)
        give_name(page, "first")
        review_by_keyboard(page, [1])
        at_pair(page, 2)
    # SIGTERM, like Ctrl-C, leaves the report up to date.
    assert "over 1 blind review" in team.stored().report_path().read_text()


@at_each_width
def test_a_second_press_rates_nothing_and_no_note_is_lost_unasked(team, size):
    finished(team, run_with_losses)
    asked = []

    with serving(team, "first") as url, browsing(url, viewport=size) as page:
        stop_the_clock(page)
        at_pair(page, 1)
        equal = page.get_by_role("button", name="Equal")
        equal.dblclick()
        shows_pair(page, 2)
        page.clock.run_for(500)
        equal.click(force=True)
        page.keyboard.press("3")
        expect(page.get_by_role("status")).to_be_empty()
        at_pair(page, 2)

        page.on("dialog", lambda dialog: asked.append(dialog.type) or dialog.dismiss())
        write_note(page, "Unsure.")
        page.get_by_role("button", name="Next").click()
        with page.expect_event("dialog"):
            page.evaluate("location.reload()")
        expect(page.get_by_label("Note")).to_have_value("Unsure.")
        page.keyboard.press("0")
        at_pair(page, 3)
        page.goto(url.partition("?")[0] + "?at=1")
        write_note(page, "An afterthought.")
        page.keyboard.press("ArrowRight")
        at_pair(page, 2)

    assert asked == ["confirm", "beforeunload"]
    said = [(one.verdict, one.note) for one in every_review(team.stored())]
    assert said == [("A=B", ""), ("skip", "Unsure."), ("A=B", "An afterthought.")]


@at_each_width
def test_a_link_carries_no_name_and_a_name_is_shown_as_typed(team, cli, size):
    finished(team, run_with_losses)
    sheet = saved([exported(cli)[0] | {"verdict": "A>B"}])
    hand_in(cli, sheet, by=PERSIAN.upper().replace("\u200c", ""))

    with serving(team, "Ann") as url, browsing(url, is_ours=False, viewport=size) as page:
        expect(page.locator("#reviewer")).to_have_text("Ann")
        for passed_on in (page.url, url):
            page.context.clear_cookies()
            page.goto(passed_on)
            expect(page.get_by_label("Your name")).to_be_empty()
        stop_the_clock(page)
        give_name(page, "\u200c")
        expect(page.get_by_role("alert")).to_contain_text("printable characters")
        give_name(page, PERSIAN)
        at_pair(page, 2)
        assert page.locator("#reviewer").text_content() == PERSIAN
        page.keyboard.press("ArrowLeft")
        at_pair(page, 1)
        page.keyboard.press("4")
        at_pair(page, 2)

    again = hand_in(cli, sheet, by=PERSIAN).json
    assert (again["added"], again["corrected"]) == (0, [2])
    assert again["reviews"]["reviewers"] == [PERSIAN]
    assert [one.verdict for one in latest_reviews(team.stored())] == ["B>A"]


@at_each_width
def test_a_fault_is_a_readable_page_and_a_wait_has_a_sign(team, size, monkeypatch):
    finished(team, run_with_losses)

    with serving(team, "first", TOKEN) as url, browsing(url, is_ours=False, viewport=size) as page:
        start, status = page.url, page.get_by_role("status")
        for wrong, cause in {
            start[:-1]: "token in this address is missing or wrong",
            start.replace("?", "pairs?"): "no page at this address",
            f"{start}&at=x": 'The value of "at" cannot be used',
        }.items():
            page.goto(wrong)
            expect(page.locator("main").get_by_text(cause)).to_be_in_viewport()
            assert (TOKEN in page.content()) == (TOKEN in wrong)
        page.get_by_role("link", name="Go to the start").click()
        shows_pair(page, 1)
        stop_the_clock(page)
        at_pair(page, 1)

        held = []
        page.route("**/*by=first*", lambda route: held.append(route))
        page.get_by_role("button", name="Equal").click()
        expect(status).to_have_text("Saving…")
        expect(status).to_be_in_viewport()
        page.clock.run_for(15_000)
        expect(status).to_contain_text("may not have been saved. The server does not answer")
        held[0].abort()
        page.unroute_all()
        page.keyboard.press("3")
        at_pair(page, 2)

        # On an empty reply a browser stays where it is, as it does while it waits for one.
        page.route("**/*at=3*", lambda route: route.fulfill(status=204))
        page.keyboard.press("ArrowRight")
        expect(status).to_have_text("Loading…")
        page.clock.run_for(15_000)
        expect(status).to_contain_text("The server does not answer")

        monkeypatch.setattr("switchgate.review.app.latest_reviews", None)
        page.goto(start)
        expect(page.locator("main")).to_contain_text("The server could not do this")


@pytest.mark.slow
def test_no_page_has_a_serious_fault_of_accessibility(team):
    finished(team, awkward_run)

    with serving(team) as url, browsing(url, is_ours=False) as page:
        faults = serious_faults(page)
        give_name(page, PERSIAN)
        page.get_by_role("button", name="Equal").click()
        shows_pair(page, 2)
        for path in ("?at=99", "nowhere", "?at=1"):
            page.goto(url + path)
            faults += serious_faults(page)
        page.route("**/*by=*", lambda route: route.abort())
        page.get_by_role("button", name="Skip").click()
        expect(page.get_by_role("status")).to_contain_text("does not answer")
        faults += serious_faults(page)

    assert faults == []
