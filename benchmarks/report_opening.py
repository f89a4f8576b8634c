"""Times how long the report of a 2,000-pair Run takes to write, open and search in Chromium.

    python -m benchmarks.report_opening

The Run is the demo's at 1,000 prompts, with every answer padded to a realistic length.
"""

import os
import re
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import median
from time import perf_counter

from playwright.sync_api import Browser, sync_playwright

from switchgate.cli.main import run_command
from switchgate.sandbox import demo
from switchgate.sandbox.provider import SimulatedModel
from switchgate.store.home import Home
from switchgate.store.runs import find_run
from switchgate.tasks.report.page import write_report

PROMPTS = 1000
PADDING = " Do write again if there is anything else that we can help you with." * 22
OPENINGS = 5
NEXT_FRAME = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def padded(model: SimulatedModel) -> SimulatedModel:
    return replace(model, answer=lambda request: f"{model.answer(request)}{PADDING}")


def large_run(folder: Path) -> None:
    demo.MODELS |= {name: padded(one) for name, one in demo.MODELS.items() if "judge" not in name}
    with demo.demo_monitor(folder) as monitor:
        text = re.sub(r"run_ceiling_usd = \S+", "run_ceiling_usd = 500", monitor.read_text())
        monitor.write_text(text)
        if code := run_command(["run", str(monitor), "--sample-size", str(PROMPTS)]):
            raise SystemExit(code)


def open_and_search(browser: Browser, url: str) -> tuple[float, float]:
    page = browser.new_page()
    start = perf_counter()
    page.goto(url)
    page.evaluate(NEXT_FRAME)
    opened = perf_counter()
    page.get_by_label("Search").fill("approved refund")
    page.evaluate(NEXT_FRAME)
    searched = perf_counter()
    page.close()
    return opened - start, searched - opened


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SWITCHGATE_HOME"] = folder
        large_run(Path(folder))
        start = perf_counter()
        report = write_report(find_run(Home(), "latest"))
        print(f"Written in {perf_counter() - start:.1f} s: {report.stat().st_size / 1e6:.1f} MB")
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            times = [open_and_search(browser, report.as_uri()) for _ in range(OPENINGS)]
    for name, taken in zip(("Opened", "Searched"), zip(*times, strict=True), strict=True):
        print(f"{name} in {median(taken):.2f} s (median), {max(taken):.2f} s at most")


if __name__ == "__main__":
    main()
