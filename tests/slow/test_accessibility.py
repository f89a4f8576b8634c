"""axe-core on the pages that a Run, a search, an audit and a survey write, and on `serve`'s."""

from pathlib import Path

import pytest

from tests.agents.agent import agent, as_agent, tasks
from tests.report.browser import browsing, serious_faults
from tests.report.every_page import every_page
from tests.team import CANDIDATE

pytestmark = pytest.mark.slow


def test_no_page_has_a_serious_fault(team, cli):
    as_agent(team, tasks(120, steps=2) + tasks(80, start=120, steps=2, category="legal"))
    team.host.script(CANDIDATE, agent(lambda task: task >= 120))
    found = team.command("search", "--confirm", "--sample-size", 60, "--json").json
    held = team.run().json
    assert cli("survey", "logs", "--html", "survey.html").code == 0
    pages = [found["report"], found["run"]["report"], held["report"], team.audit().json["report"]]

    faults = {}
    for file in map(Path, [*pages, team.folder / "survey.html"]):
        with browsing(file.as_uri()) as page:
            faults[file.name] = serious_faults(page)

    assert {page: found for page, found in faults.items() if found} == {}


def test_no_page_has_one_once_a_switch_is_in_trouble(team, home):
    faults = {}
    with every_page(team, home) as pages:
        for name, url in pages.items():
            with browsing(url) as page:
                faults[name] = serious_faults(page)

    assert faults == {name: [] for name in pages}
