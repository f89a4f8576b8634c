"""Faults that any page can have."""

from tests.report.browser import browsing, codes_on, out_of_sight
from tests.report.every_page import BROKEN, HEBREW, every_page


def test_names_wrap_letters_are_letters_and_no_code_is_shown(team, home):
    faults, said = {}, {}
    with every_page(team, home) as pages:
        for name, url in pages.items():
            with browsing(url) as page:
                said[name] = page.inner_text("main")
                faults[name] = (out_of_sight(page), codes_on(page), "\\u" in said[name])

    assert faults == dict.fromkeys(pages, ({}, [], False))
    assert HEBREW in said["search"] and HEBREW in said["audit"] and BROKEN in said["summary"]
    assert "But in production, it saves less" in said["summary"]
    assert "0% of the input cached" not in said["survey"]
    for name in ("audit", "home"):
        assert "the route to a-model" in said[name] and "rung-" not in said[name]
