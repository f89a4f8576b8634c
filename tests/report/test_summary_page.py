"""The one page for whoever signs."""

import re
from pathlib import Path

from tests.governance.test_record import is_wider_than_its_screen
from tests.report.browser import browsing
from tests.shortcuts import unjudged
from tests.team import CANDIDATE, answering, traffic

JARGON = r"\b(control|candidate|contract|gate|stratum|replay|panel|Run|Monitor|loss|bound)s?\b"


def summary_of(team, **options):
    path = team.cli("report", "latest", "--summary", "--json").json["summary"]
    return browsing(Path(path).as_uri(), **options)


def test_a_crowded_summary_prints_on_one_page_and_fits_a_phone(team):
    names = [f"<b>kind {number} " + "long" * 10 for number in range(9)]
    team.log(traffic(**dict.fromkeys(names, 30))).set("", name="support-" + "x" * 55)
    team.set("categories", **{name: {} for name in names}).set("run", sample_size=270)
    team.set("contract", critical=names, allowed_critical_loss=0.3)
    unjudged(team).decide()
    for options in ([], ["--withdraw"], [], ["--withdraw"], []):
        team.cli("approve", "latest", "--by", "Ana Ruiz", "--note", "<i>Fine. " * 900, *options)

    with summary_of(team, viewport={"width": 375, "height": 800}) as page:
        text = page.inner_text("body")
        assert not is_wider_than_its_screen(page)
        for paper in ("A4", "Letter"):
            assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1

    assert "Can small-2026 replace big-2026" in text and "Yes" in text
    assert "<b>kind" in text and "Approved by Ana Ruiz" in text and "<i>Fine." in text
    assert re.findall(JARGON, text) == []


def test_a_hold_says_no_and_offers_no_signature(team, host):
    host.script(CANDIDATE, answering("Sure", wrong=lambda question: True))
    saved = team.decide()["cost"]["monthly_savings_usd"]

    with summary_of(team) as page:
        text = " ".join(page.inner_text("body").split())

    assert "No It failed" in text and "Clearly worse answers 100% 100% at most 10% Not met" in text
    assert f"${saved:,.2f}" in text and "Signature" not in text
