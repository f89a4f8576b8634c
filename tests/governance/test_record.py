import json
import re
from pathlib import Path

from switchgate.store.home import Home
from switchgate.tasks.governance.journal import open_journal
from tests.governance.steward import examples, failures, gold_pairs, scored, write_lines
from tests.report.browser import browsing, report_of
from tests.team import CANDIDATE, answering

TITLES = [
    "Benchmark alignment",
    "Judge calibration",
    "Label drift",
    "Regression suite",
    "Staleness",
]
HOSTILE = "<img src=x onerror=alert(1)> | **bold** [link](http://x) \x1b[31m"


def is_wider_than_its_screen(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def test_a_record_of_nothing_names_all_that_is_missing(steward):
    record = steward.does("record")

    markdown = Path(record["markdown"]).read_text()
    assert [one["state"] for one in record["sections"]] == ["missing"] * 5
    assert [line[6:] for line in markdown.splitlines() if line.startswith("## ")] == TITLES
    assert markdown.count("**Missing:**") == 5


def test_the_reason_for_each_seat(steward, team):
    team.settings["models"]["kin"] = team.entry("j4-2026") | {"vendor": "maker-small"}
    team.set("run", judges=["kin", "j1", "j2", "j3", "j4"]).set(
        "policy", judge_choice="They read Dutch."
    )

    markdown = team.command("record", "--markdown").out

    seats = [line.split("|")[-2].strip() for line in markdown.splitlines() if "| maker-" in line]
    assert seats == [
        "None: its maker also made one of the two sides.",
        *["Seated."] * 3,
        "In reserve.",
    ]
    assert "They read Dutch." in markdown


def test_text_stays_text_and_stays_out_of_a_figures_only_record(steward, team):
    steward.imports(examples(general=3))
    told = steward.team.command("incident add", "leak", "--note", HOSTILE).out

    markdown = team.command("record", "--markdown").out
    assert r"\<img src=x onerror=alert(1)\> \| \*\*bold\*\*" in markdown
    assert "\x1b" not in told + markdown
    team.set("", report_text=False)
    record = steward.does("record")
    written = Path(record["markdown"]).read_text() + Path(record["html"]).read_text()
    assert [text for text in ("onerror", "Tickets", "5 is polite") if text in written] == []


def test_the_record_tells_today_and_a_report_tells_its_time(steward, team, host):
    team.ingest()
    steward.imports(examples(general=50))
    steward.scores(scored("support-lead"))
    steward.checks_drift("newcomer", tone=20)
    steward.teaches_judges(j4=[0, 1])
    steward.calibrates(gold_pairs(4, tricks=1))
    hostile = failures(1, "tricks")[0] | {"messages": [{"role": "user", "content": HOSTILE}]}
    steward.does("regression add", write_lines("more.jsonl", [hostile]))
    host.script(CANDIDATE, answering("Certainly:", wrong=lambda question: question == HOSTILE))
    assert team.decide()["verdict"] == "hold"
    steward.does("drift reanchor", "golden", "--note", "Read the anchors.")
    steward.does("incident add", "tricks", "--note", HOSTILE)
    team.cli("report", "latest")
    record = Path(steward.does("record")["html"]).as_uri()

    with report_of(team, viewport={"width": 375, "height": 800}) as page:
        assert "Regressions 1 of 1" in " ".join(page.inner_text(".tiles").split())
        assert "<img src=x" in page.inner_text("#regressions")
        for summary in page.locator("#governance summary").all():
            summary.click()
        then = page.inner_text("#governance")
        assert not is_wider_than_its_screen(page)
    with browsing(record, viewport={"width": 375, "height": 800}) as page:
        today = page.inner_text("main")
        assert not is_wider_than_its_screen(page)

    assert ('drifted in "tone"' in then, "Incident 1" in then) == (True, False)
    assert ('drifted in "tone"' in today, "Incident 1" in today) == (False, True)
    assert "Failed: j4." in then and "<img src=x" in today
    assert "Label drift, needs attention" in team.cli("report", "latest", "--markdown").out


def test_a_key_that_holds_a_file_name_says_so(steward):
    steward.imports(examples(general=50))
    steward.scores(scored("support-lead"))
    steward.checks_drift("newcomer", "--qualify")
    steward.does("regression add", write_lines("more.jsonl", failures(1)))
    steward.does("incident add", "leak", "--note", "Seen today.")

    acts = [act.model_dump(mode="json") for act in open_journal(Home(), "support").acts]

    assert set(re.findall(r'"(\w+)": "[^"]+/[0-9a-f]{64}"', json.dumps(acts))) == {
        f"{name}_file"
        for name in ("note", "text", "examples", "index", "scores", "rubric", "wording")
    }
