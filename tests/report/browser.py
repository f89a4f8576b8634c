"""Real Chromium, in which any stray request or console error fails the test."""

import asyncio
import atexit
import os
import re
import shutil
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

# On a busy machine, a page may take longer to follow a key than the usual five seconds.
expect.set_options(timeout=30_000)

WIDTHS = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 360, "height": 740}}
at_each_width = pytest.mark.parametrize("size", WIDTHS.values(), ids=WIDTHS)
# The text that reaches past the screen's edge, or out of a box that scrolls or cuts it.
OUT_OF_SIGHT = """[...document.querySelectorAll("html, body *:not(svg *)")].filter((one) => {
    const { overflowX, textOverflow } = getComputedStyle(one);
    const hides = one.tagName == "HTML" || (overflowX != "visible" && textOverflow != "ellipsis");
    return one.getBoundingClientRect().right > innerWidth + 1
        || (hides && one.scrollWidth > one.clientWidth + 1);
}).map((one) => one.outerHTML.slice(0, 120))"""


@cache
def _launched():
    """One browser serves all tests, as starting it takes longer than most of them."""
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("chromium is not on PATH; .ci/run installs it")
    playwright = sync_playwright().start()
    atexit.register(_stop, playwright)
    return playwright.chromium.launch(executable_path=program), asyncio.get_running_loop()


def _stop(playwright):
    with _chromium() as browser:
        browser.close()
        playwright.stop()


@contextmanager
def _chromium():
    """Playwright leaves its event loop marked as running, which other tests must not find."""
    browser, loop = _launched()
    asyncio._set_running_loop(loop)
    try:
        yield browser
    finally:
        asyncio._set_running_loop(None)


@contextmanager
def browsing(url, is_ours=True, **options):
    """A page at this address. No Run can start inside the block, which holds the event loop."""
    own = url if url.startswith("file:") else "/".join(url.split("/")[:3]) + "/"
    trouble = []

    def keep_at_home(route):
        if route.request.url.startswith(own):
            return route.continue_()
        trouble.append(route.request.url)
        return route.abort()

    with _chromium() as browser, browser.new_context(**options) as context:
        context.route("**/*", keep_at_home)
        context.on("console", lambda said: said.type == "error" and trouble.append(said.text))
        context.on("weberror", lambda error: trouble.append(str(error.error)))
        page = context.new_page()
        page.goto(url)
        yield page
    assert trouble == [] or not is_ours


def report_of(team, **options):
    return browsing(team.stored().report_path().as_uri(), **options)


def out_of_sight(page):
    """What does not wrap: at each width, and on paper."""
    found = {}
    for name, size in (WIDTHS | {"print": {"width": 700, "height": 1000}}).items():
        page.set_viewport_size(size)
        page.emulate_media(media="print" if name == "print" else "screen")
        found[name] = page.evaluate(OUT_OF_SIGHT)
    page.emulate_media(media="screen")
    return {name: elements for name, elements in found.items() if elements}


def codes_on(page):
    """Words such as "new_category", outside of the commands and settings that need them."""
    said = page.inner_text("main")
    for code in sorted(page.locator("code, pre").all_inner_texts(), key=len, reverse=True):
        said = said.replace(code, "")
    return re.findall(r"\b[a-z]+(?:_[a-z]+)+\b", said)


def serious_faults(page):
    """What axe-core finds serious or critical, on a light desktop and a dark phone."""
    if not (script := os.environ.get("SWITCHGATE_TEST_AXE")):
        pytest.skip("SWITCHGATE_TEST_AXE does not name axe-core's axe.min.js")
    # The page's own policy would refuse a script tag.
    page.evaluate(Path(script).read_text())
    faults = []
    for (width, size), scheme in zip(WIDTHS.items(), ("light", "dark"), strict=True):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        faults += [
            f"{width}, {scheme}: {rule['help']}: {node['html'][:200]}"
            for rule in page.evaluate("axe.run()")["violations"]
            for node in rule["nodes"]
            if node["impact"] in ("serious", "critical")
        ]
    return faults
