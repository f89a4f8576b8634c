"""The HTML report, in a browser."""

import re
import time

import pytest
from playwright.sync_api import expect

from tests.report.browser import at_each_width, out_of_sight, report_of
from tests.report.finished import finished
from tests.review.reviewer import run_with_losses
from tests.team import CANDIDATE, CONTROL, JUDGES, always, answering, error, logged, number_in

PHONE = {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"}


def faultless(team):
    team.host.script(CANDIDATE, answering("Certainly:"))
    team.decide()


def wrong_on_two(team):
    team.log([logged(number) for number in range(30)])
    team.host.script(
        CANDIDATE, answering("Certainly:", lambda asked: asked.split()[1] in ("3", "4"))
    )
    team.decide()


def blind_panel(team):
    for judge in JUDGES:
        team.host.script(judge, always("A=B"))
    team.decide()


@pytest.mark.parametrize(
    ("prepare", "headline", "reason", "loss"),
    [
        (faultless, "Switch small may replace big", "is at most 9.5%", "0%"),
        (run_with_losses, "Hold small may not replace big", "above the 10% allowed", "33.3%"),
        (wrong_on_two, "does not settle whether small", "on both sides of", "6.7%"),
    ],
)
def test_a_phones_first_screen_gives_the_verdict_and_why(team, prepare, headline, reason, loss):
    finished(team, prepare)
    (decision,) = team.cli("show", "latest", "--json").json["candidates"]

    with report_of(team, **PHONE) as page:
        expect(page.locator("h1")).to_contain_text(headline)
        expect(page.locator(".verdict").get_by_text(reason)).to_be_in_viewport()
        for piece in decision["next_step"].split("`"):
            expect(page.locator(".verdict")).to_contain_text(piece)
        expect(page.locator(".tiles b").first).to_have_text(loss)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        chart = page.locator(".term").first
        bar, limit = (chart.locator(part).bounding_box() for part in (".span", ".limit"))

    # The drawing must tell the same story as the verdict. Boxes include their strokes.
    line = limit["x"] + limit["width"] / 2
    drawn = "switch" if bar["x"] + bar["width"] - 3 < line else "inconclusive"
    assert ("hold" if bar["x"] > line else drawn) == decision["verdict"]


def test_the_cheapest_candidate_that_may_switch_is_named(team):
    team.add_candidate("broken", answering("So:", wrong=lambda question: True))
    team.add_candidate("tiny", answering("Certainly:"))
    team.host.script(CANDIDATE, answering("Certainly:"))
    team.set("contract", compare="exact")
    team.set("models.broken", output_price=0.0).set("models.tiny", output_price=1.0)

    assert team.set("run", sample_size=60).run().json["best"] == "tiny"

    with report_of(team) as page:
        expect(page.locator("h1")).to_contain_text("tiny may replace big")
        expect(page.locator(".comparison a")).to_have_text(["tiny", "small", "broken"])
        page.get_by_label("candidate").select_option("small")
        expect(page.get_by_role("status")).to_have_text("Showing 15 of 60.")


def test_pairs_come_worst_first_and_can_be_filtered_and_searched(team):
    team.host.fail(CANDIDATE, error(400, "Not today."), lambda body: number_in(body) == 20)
    team.host.script("j2-2026", always("A=B"))
    run_with_losses(team, lost=4)

    with report_of(team) as page:
        shown = page.locator(".pair:visible")
        expect(shown.locator("> summary .badge")).to_contain_text(["loss"] * 5 + ["level"] * 10)
        page.get_by_role("button", name="Show more").click()
        expect(shown).to_have_count(30)
        for mark, count in (("Losses", 5), ("Judges split", 4), ("Errors", 1)):
            page.get_by_label(mark).check()
            expect(shown).to_have_count(count)
        expect(shown).to_contain_text("Not today.")
        page.get_by_label("All", exact=True).check()
        page.get_by_label("category").select_option("refunds")
        expect(shown).to_have_count(4)
        page.get_by_label("Search").fill("NONSENSE question")
        expect(shown).to_have_count(4)
        expect(shown.first).to_contain_text("A is right. B is wrong.")
        page.get_by_label("Search").fill("nonsense general")
        expect(page.get_by_role("status")).to_have_text("No pair matches.")
    with report_of(team, java_script_enabled=False) as page:
        expect(page.locator(".pair:visible")).to_have_count(30)


def test_a_pair_shows_its_tool_calls_and_the_page_holds_a_shared_system_prompt_once(team):
    def call(arguments):
        return {
            "id": "toolu_1",
            "type": "function",
            "function": {"name": "find", "arguments": arguments},
        }

    earlier = [
        {"role": "system", "content": "House rules."},
        {"role": "user", "content": "Find my order."},
        {"role": "assistant", "content": None, "tool_calls": [call('{"order":1}')]},
        {"role": "tool", "tool_call_id": "toolu_1", "content": "Shipped."},
    ]
    tools = [{"type": "function", "function": {"name": "find", "parameters": {"type": "object"}}}]
    asked = [[*earlier, {"role": "user", "content": f"Question {n}?"}] for n in range(30)]
    team.log([logged(n, messages=messages, tools=tools) for n, messages in enumerate(asked)])
    team.host.script(CANDIDATE, lambda request: {"tool_calls": [call('{"order":2}')]})
    team.set("contract", compare="exact").decide()

    with report_of(team) as page:
        pair = page.locator(".pair").first
        expect(pair.locator(".turn").nth(2)).to_contain_text("result of find Shipped.")
        expect(pair.locator(".answer pre")).to_have_text('find({ "order": 2 })')
        pair.get_by_text("System prompt and tools").click()
        expect(pair.get_by_text("House rules.")).to_be_visible()
    html = team.stored().report_path().read_text()
    assert (html.count("House rules."), html.count("toolu_1")) == (1, 0)


@pytest.mark.parametrize(
    ("settings", "purge", "kept", "said"),
    [
        ({}, False, ["Question", "Certainly:", "is right"], "Nobody has checked the judges"),
        ({"zero_retention": True}, False, ["Question"], "Under zero retention"),
        ({"report_text": False}, False, [], "figures only"),
        ({}, True, [], "was purged"),
    ],
)
def test_a_report_holds_only_the_text_that_it_may(team, cli, settings, purge, kept, said):
    if settings:
        team.set("", **settings).decide()
    else:
        finished(team, run_with_losses)
    if purge:
        cli("purge", "latest")

    assert cli("report", "latest").code == 0

    html = team.stored().report_path().read_text()
    assert [text for text in ("Question", "Certainly:", "is right") if text in html] == kept
    assert said in html
    assert str(team.folder.parent) not in html


def test_arguments_that_are_no_json_are_shown_as_they_came(team):
    def runaway(request):
        arguments = "[" * 3000 if number_in(request) % 2 else '{"cut": '
        return {"tool_calls": [{"function": {"name": "find", "arguments": arguments}}]}

    team.set("contract", compare="exact").host.script(CANDIDATE, runaway)
    team.log([logged(number) for number in range(30)]).decide()

    html = team.stored().report_path().read_text()
    assert (html.count(f"find({'[' * 3000})"), html.count("find({&#34;cut&#34;: )")) == (15, 15)


def test_latency_is_told_against_the_control(team):
    team.host.intercept = lambda request, answer: (
        time.sleep(0.2 * (request.body["model"] == CONTROL)) or answer()
    )

    result = team.set("contract", compare="exact").run().json

    assert result["control_latency"]["p95_ms"] >= result["control_latency"]["median_ms"] >= 200
    assert list(result["latency"]) == ["small"]


@at_each_width
def test_a_failed_panel_check_comes_first_with_its_judges_and_no_loss_figure(team, cli, size):
    finished(team, blind_panel)

    with report_of(team, viewport=size) as page:
        card = page.locator(".verdict")
        expect(page.locator("h1")).to_contain_text("the judges failed their check")
        expect(card.get_by_text("Its judges were j1, j2, j3")).to_be_in_viewport()
        expect(card.locator("code")).to_contain_text("switchgate run monitor.toml")
        assert re.search(r"would cost about \$0\.\d", card.inner_text())
        assert "loss" not in card.locator(".tiles").inner_text().lower()
        assert "%" not in page.locator(".term .figure").first.inner_text()
        expect(page.locator(".strata td").last).to_have_text("30 unresolved")
    assert re.search(r"Overall loss +n/a +n/a", cli("show", "latest").out)


LONG = "a-model-with-a-very-long-name_" + "x" * 70


def three_verdicts(team):
    lines = [logged(number, LONG if number % 2 else "short") for number in range(50)]
    for line in lines:
        line["request"]["messages"].insert(0, {"role": "system", "content": "Mind the zebra."})
    team.log(lines).set("contract", compare="exact").set("run", sample_size=50)
    team.host.script(CANDIDATE, answering("Certainly:"))
    team.add_candidate(LONG, answering("Certainly:", lambda asked: number_in(asked) % 2))
    team.add_candidate("close", answering("Certainly:", lambda asked: number_in(asked) < 3))
    team.decide()


@at_each_width
def test_the_verdict_card_has_every_candidate_with_its_next_step_and_long_names_wrap(team, size):
    finished(team, three_verdicts)
    decided = team.cli("show", "latest", "--json").json["candidates"]
    assert [one["verdict"] for one in decided] == ["switch", "hold", "inconclusive"]

    with report_of(team, viewport=size) as page:
        for one in decided:
            for piece in (one["name"], *one["next_step"].split("`")):
                expect(page.locator(".verdict")).to_contain_text(piece)
        for verdict in ("hold", "inconclusive"):
            badges = page.locator(".verdict .badge:visible", has_text=verdict)
            expect(badges.first).to_be_in_viewport()
        expect(page.locator(".verdict")).to_contain_text("If it were the only candidate: Keep big")
        assert "`" not in page.inner_text(".verdict")
        assert out_of_sight(page) == {}


@at_each_width
def test_search_reads_what_was_written_marks_it_and_is_named_in_print_and_after_back(team, size):
    finished(team, three_verdicts)

    with report_of(team, viewport=size) as page:
        search, shown = page.get_by_label("Search"), page.locator("#shown")
        search.fill("logged in")
        expect(shown).to_have_text("No pair matches.")
        search.fill("ZEBRA")
        expect(shown).to_contain_text("of 150")
        expect(page.locator("mark").first).to_be_visible()
        expect(page.locator("mark").first).to_have_text("zebra")
        search.fill("nonsense. short?")
        page.get_by_label("Losses").check()
        expect(shown).to_have_text("Showing 2 of 2.")
        page.emulate_media(media="print")
        expect(page.locator("#filtered")).to_have_text(
            'Filtered by: Losses; the words "nonsense. short?".'
        )
        page.emulate_media(media="screen")
        page.goto("about:blank")
        page.go_back()
        is_filtered = page.get_by_label("Losses").is_checked()
        expect(shown).to_contain_text("of 2." if is_filtered else "of 150.")
        assert bool(search.input_value()) == is_filtered
