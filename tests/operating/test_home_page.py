"""What `serve` shows beside Prefect, and what it hands to Prefect."""

import threading
from contextlib import contextmanager

import httpx
import pytest
import uvicorn
from playwright.sync_api import expect

from switchgate.review.home import home_app
from switchgate.review.server import Access, listen
from switchgate.schemas.notice import Refusal
from switchgate.tasks import stage
from switchgate.tasks.report.markup import as_markdown
from switchgate.tasks.report.refusal import refusal_markdown
from switchgate.tasks.report.task import _publish as publish_verdict
from tests.report.browser import browsing
from tests.team import CANDIDATE, answering, traffic

TOKEN = "a token of twenty-odd"


@contextmanager
def served(home, token=None):
    access = Access("127.0.0.1", token)
    config = uvicorn.Config(home_app(home, ["support", "new"], access, 5), log_level="critical")
    with listen(access.host, 0) as listener:
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield access.url(listener.getsockname()[1], None)
        finally:
            server.should_exit = True
            thread.join()


def test_the_home_page_leads_to_the_report_the_audit_and_the_review(team, cli, home):
    run_id = team.run().json["run_id"]
    assert cli("approve", "latest", "--by", "<b>Ana</b>").code == 0
    team.audit()

    with served(home, TOKEN) as url, browsing(url, viewport={"width": 360, "height": 740}) as page:
        support, new = page.locator("section").all()
        for said in ("small may replace big", "Approved by <b>Ana</b>", "no call of small yet"):
            expect(support).to_contain_text(said)
        expect(new).to_contain_text("There is none yet")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        support.get_by_text("All quiet").click()
        expect(page.locator("h1")).to_contain_text("All quiet")
        page.go_back()
        page.get_by_text("Review its pairs blind").click()
        page.get_by_label("Your name").fill("Bo")
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Equal").click()
        expect(page.locator("h1")).to_contain_text("Pair 2")
        origin = url.partition("/?")[0]
        page.goto(f"{origin}/reports/{run_id}.html")
        expect(page.locator(".tiles")).to_contain_text("over 1 blind review")

        with httpx.Client(base_url=origin, trust_env=False) as stranger:
            for path in ("/", f"/reports/{run_id}.html", f"/review/{run_id}/"):
                assert stranger.get(path).status_code == 403
            missing = stranger.get("/review/no/", params={"token": TOKEN})
            assert (missing.status_code, "has such a Run" in missing.text) == (404, True)
            outside = ("/reports/..%2Fx.html", "/reports/audits/../latest.html", "/reports/no.html")
            assert all(
                stranger.get(one, params={"token": TOKEN}).is_client_error for one in outside
            )


@pytest.fixture
def artifacts(monkeypatch):
    """The key and content of each that would go to Prefect."""
    made = []
    monkeypatch.setattr(stage, "has_lost_server", lambda: False)
    for name in ("create_markdown_artifact", "create_table_artifact"):
        monkeypatch.setattr(stage, name, lambda content, key, title: made.append((key, content)))
    return made


def test_an_id_can_be_copied_from_an_artifact(artifacts):
    name = as_markdown("claude@20260101")

    stage.publish(name, "a", "A")
    stage.publish([{"Candidate": name}], "b", "B")

    assert artifacts == [("a", "claude@20260101"), ("b", [{"Candidate": "claude@20260101"}])]


def test_an_old_run_that_is_retried_is_not_published_as_the_newest(team, artifacts):
    team.set("contract", compare="exact").host.script(CANDIDATE, answering("Certainly:"))
    old, new = (team.stored(team.run().json["run_id"]) for _ in range(2))

    publish_verdict(new)
    publish_verdict(old)

    assert [key for key, _ in artifacts] == ["support-verdict", "support-terms", None, None]


def test_a_refusal_names_the_forms_field_and_a_value_that_passes(team):
    team.log(traffic(general=200)).set("run", sample_size=150)
    team.set("budget", run_ceiling_usd=team.plan().json["estimate"]["cautious_usd"] / 2)
    (refusal,) = map(Refusal.model_validate, team.plan().json["refusals"])
    size = refusal.figures["fitting_sample_size"]

    told = refusal_markdown([refusal], ["sample_size"])

    assert f"In the form, set sample_size to {size}." in told and "--" not in told
    assert team.plan("--sample-size", size).json["status"] == "ready"
