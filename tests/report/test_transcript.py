"""Conversations, as the report and the review page both draw them."""

import pytest
from playwright.sync_api import expect

from switchgate.personal.masking import Mask
from switchgate.schemas.wording import readable
from switchgate.tasks.report.direction import as_code, as_prose
from switchgate.tasks.report.transcript import in_one_layout
from tests.report.awkward import awkward_run
from tests.report.browser import WIDTHS, browsing, report_of
from tests.report.finished import finished
from tests.review.reviewer import exported, serving

# Where each piece is first drawn, in the element's text.
LEFT_EDGES = """(element, pieces) => pieces.map((piece) => {
    const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (texts.nextNode() && !texts.currentNode.data.includes(piece));
    const range = new Range(), at = texts.currentNode.data.indexOf(piece);
    range.setStart(texts.currentNode, at);
    range.setEnd(texts.currentNode, at + piece.length);
    return range.getBoundingClientRect().left;
})"""


def run_left_to_right(element, *pieces):
    edges = element.evaluate(LEFT_EDGES, pieces)
    return edges == sorted(edges)


def check_reading(shown):
    long, called, result, answer, _ = shown.locator(":scope > .turn").all()
    assert "\\u" not in "".join(shown.locator(".turn, pre").all_inner_texts())
    expect(result).to_contain_text("Москва 😀")
    assert run_left_to_right(called, "שם", "דני")
    assert run_left_to_right(result, "{", "שם", "דני", "city")
    assert run_left_to_right(answer, "greet(", "שלום", "עולם", ");")
    assert run_left_to_right(answer, "כך", "--", "force", "עם", "C", "++", "הנה")
    assert run_left_to_right(answer.get_by_text("run(x);"), "run", ";")

    def is_cut(turn):
        return turn.locator("> div").evaluate("one => one.scrollHeight > one.clientHeight")

    assert [is_cut(one) for one in (long, called, result, answer)] == [True, False, False, False]
    expect(shown.locator(".fold")).to_have_count(1)
    long.get_by_text("The whole turn: 1,274 characters").click()
    assert not is_cut(long)
    long.locator("summary").click()
    shown.page.emulate_media(media="print")
    assert not is_cut(long)
    shown.page.emulate_media(media="screen")


def test_code_keeps_its_order_letters_are_letters_and_a_fold_has_a_sign(team, cli):
    finished(team, awkward_run)

    with report_of(team) as page:
        page.locator(".pair > summary").first.click()
        for size in WIDTHS.values():
            page.set_viewport_size(size)
            check_reading(page.locator(".pair").first)
    with serving(team, "first") as url, browsing(url) as page:
        for size in WIDTHS.values():
            page.set_viewport_size(size)
            check_reading(page.locator("main > .card"))
            assert page.evaluate("document.documentElement.scrollWidth") == size["width"]
        first, second = page.locator(".answer pre").all_inner_texts()
        texts = page.locator(".answer .text").all_inner_texts()

    assert first == second
    assert len({text.replace("Certainly", "Sure") for text in texts}) == 1
    assert not any("\\" in cell for row in exported(cli) for cell in row.values())


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (r'{"a":"\u00E9\ud83d\ude00\/","n":1.10}', '{\n  "a": "é😀/",\n  "n": 1.10\n}'),
        (r'{"cut": "\u00e9\u00', r'{"cut": "é\u00'),
        (r'["\\u00e9 \u0022 \u000a \ud800', r'["\\u00e9 \" \n \ud800'),
        (r'print("\u00e9")', r'print("\u00e9")'),
    ],
)
def test_only_the_escapes_of_json_are_undone(written, shown):
    assert in_one_layout(written) == shown


def test_an_escape_neither_hides_a_value_from_the_mask_nor_changes_its_placeholder():
    sides = [r'["jos\u00e9\u0040example.com", "\u002B44 20 7946 0958"]']
    sides.append('["josé@example.com", "+44 20 7946 0958"]')

    assert Mask(sides)(sides) == ['["[EMAIL_1]", "[PHONE_1]"]'] * 2


def test_marks_that_could_reorder_other_text_or_code_are_spelled_out():
    assert readable("\u2067a\u2069 \u202bb\u202c") == "\u2067a\u2069 \u202bb\u202c"
    assert readable("\u2069a\u2067 \u202eb\u202c") == r"\u2069a\u2067 \u202eb\u202c"
    assert as_code("a \u2067b\u2069") == r"a \u2067b\u2069"


def test_markup_stays_text_in_every_part_of_a_right_to_left_answer():
    text = "ש <i> `<i>ש`\n<i>\n```\n<i> \"<i>ש\" '<i>' ש\n```\nש <i>\u202e"

    html = as_prose(text)

    assert (html.count("&lt;i&gt;"), "<i>" in html, "\u202e" in html) == (7, False, False)
