"""The nightly audit finds a change the night it happens, and a quiet night raises nothing."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from prefect import get_client
from prefect.settings import PREFECT_API_URL, temporary_settings

from switchgate.schemas.tables import now
from switchgate.tasks.audit import arrivals
from switchgate.tasks.audit.auditing import audit_corpus
from tests.operating.nights import FIRST_DAY, MIX, Nights
from tests.report.browser import WIDTHS, browsing, codes_on
from tests.team import CANDIDATE, answering, logged

WITH_LEGAL = {name: share * 0.8 for name, share in MIX.items()} | {"legal": 0.2}


@pytest.fixture
def nights(team):
    return Nights(team)


def events_of(monitor_name, expected):
    ours = {"resource": {"id": [f"switchgate.monitor.{monitor_name}"]}, "order": "ASC"}
    with get_client(sync_client=True) as client:
        for _ in range(150):
            events = client.request("POST", "/events/filter", json={"filter": ours}).json()[
                "events"
            ]
            if len(events) >= expected:
                return events
            time.sleep(0.2)
    return events


@pytest.mark.prefect
@pytest.mark.usefixtures("expectations")
def test_a_fortnight_with_four_planted_changes(team, nights):
    team.set("", name="fortnight")
    usual, planted = {}, {4: {"mix": WITH_LEGAL}, 7: {"model": "big-2027"}}
    found = {}
    for night in range(1, 15):
        usual |= planted.get(night, {})
        if night == 12:
            nights.day += 1
        else:
            nights.log(**usual, answered=night != 10)
        # The flow runs on each night that should raise an event, and on one that should not.
        in_flow = night in (4, 5, 7, 10, 12)
        audit = team.audit().json if in_flow else nights.audit().model_dump(mode="json")
        if audit["raised"]:
            found[night] = [id_.split(":")[1] for id_ in audit["raised"]]

    assert found == {
        4: ["new_category"],
        7: ["model_changed"],
        10: ["answers_missing"],
        12: ["no_traffic"],
    }
    assert [one["code"] for one in audit["findings"]] == ["new_category", "model_changed"]
    assert [night["records"] for night in audit["trend"]] == [200] * 11 + [0, 200, 200]
    events = events_of("fortnight", 4)
    assert [one["event"] for one in events] == [
        f"switchgate.finding.{c}" for (c,) in found.values()
    ]
    assert events[0]["resource"]["switchgate.severity"] == "warning"
    assert '"legal" is new' in events[0]["payload"]["message"]
    assert team.host.received == []


def test_logs_without_times_are_compared_by_arrival(team, monkeypatch):
    nights = Nights(team, dated=False)

    found = [nights.log(mix=mix).found() for mix in (MIX, MIX, WITH_LEGAL, WITH_LEGAL)]

    assert [*found, nights.found()] == [[], [], ["new_category"], [], []]
    monkeypatch.setattr(arrivals, "now", lambda: now() + timedelta(days=1))
    assert nights.found() == ["no_traffic"]


def test_a_shift_is_told_once_and_then_belongs_to_the_rhythm(nights):
    weekend = {"billing": 0.15, "shipping": 0.65, "account": 0.17, "refunds": 0.03}

    found = [nights.log(mix=mix).found() for mix in (MIX, MIX, weekend, weekend, MIX, weekend)]

    assert found == [[], [], ["category_shift"], [], [], []]


def test_a_finding_stands_until_it_is_over_or_acknowledged(team, nights):
    def standing(**change):
        return [one.code for one in nights.log(**change).audit().findings]

    assert [standing(), standing(mix=WITH_LEGAL, model="big-2027")][1:] == [
        ["new_category", "model_changed"]
    ]
    again = nights.audit()
    assert [one.code for one in again.findings][:2] == ["new_category", "model_changed"]
    assert again.raised == ["warning:no_traffic:"]
    assert team.command("acknowledge", "model_changed", "--by", "Ana").code == 0
    assert standing(mix=WITH_LEGAL, model="big-2027") == ["new_category"]
    assert standing(model="big-2027") == []
    assert team.command("acknowledge", "model_changed", "--by", "Ana").code == 2


def test_a_fall_in_volume_is_a_finding_and_a_quiet_weekend_is_none(nights):
    volumes = (200, 200, 70, 200, 4, 4, 200)

    found = [[one.code for one in nights.log(count).audit().findings] for count in volumes]

    assert found == [[], [], [], [], ["volume_dropped"], ["volume_dropped"], []]


def test_findings_on_the_page_have_their_size_an_action_and_links_to_earlier_nights(team, nights):
    shifted = {"billing": 0.1, "shipping": 0.55, "account": 0.12, "refunds": 0.03, "legal": 0.2}
    for records, mix in ((200, MIX), (200, shifted), (4, shifted)):
        nights.log(records, mix)
        fallen = Path(team.audit().json["report"])
    again = Path(team.audit().json["report"])

    with browsing(again.as_uri()) as page:
        for size in WIDTHS.values():
            page.set_viewport_size(size)
            said = page.locator(".findings").inner_text()
            assert re.search(r'"legal" is new: with \d+ records, it is [\d.]+% ', said)
            assert re.search(r'has shifted. "\w+" is [\d.]+% of the new traffic, against', said)
            assert "fallen to 4 records a day" in said and "run again" in said
            assert codes_on(page) == []
            assert (
                page.locator(".bars:has-text('no data')").count() == page.locator(".bars").count()
            )
        links = [one.get_attribute("href") for one in page.locator(".findings a").all()]
        assert len(page.get_by_text("Earlier audits").locator("a").all()) == 3
    assert "Audit 2" in (again.parent / links[0]).read_text() and links[2] == fallen.name


@pytest.mark.parametrize(("dated", "stretch"), [(True, "last day 200"), (False, "whole log 400")])
def test_a_first_audit_says_what_it_takes_as_new(team, dated, stretch):
    nights = Nights(team, dated).log().log()

    assert f"{stretch} records" in " ".join(team.command("audit").out.split())
    nights.log()
    assert "New traffic 200 records" in " ".join(team.command("audit").out.split())


def test_a_new_system_prompt_and_its_rollback_are_found_even_outside_the_scope(team, nights):
    (first,) = nights.log().audit().system_prompts
    team.set("traffic", system_prompt=first.id)

    changed = nights.log(system="Be kind.").audit().findings

    assert [one.code for one in changed] == ["stale_traffic", "system_prompt_changed"]
    assert "logs/day-01.jsonl:1" in changed[1].message
    assert [(one.code, one.subject) for one in nights.log().audit().findings] == [
        ("system_prompt_changed", first.id)
    ]


def test_versions_of_a_declared_template_are_no_change(team, nights):
    team.set("traffic", system_prompt_pattern=r"Today is day \d+\.")

    found = [nights.log(system=f"Today is day {day}.").found() for day in range(2)]

    assert [*found, nights.log(system="Be rude.").found()] == [[], [], ["system_prompt_changed"]]


def test_traffic_that_can_no_longer_be_replayed(nights):
    nights.log().audit()
    photo = [{"type": "image_url", "image_url": {"url": "https://shop.example/a.jpg"}}]

    findings = nights.log(messages=[{"role": "user", "content": photo}]).audit().findings

    assert 'reason is "media"' in {one.code: one.message for one in findings}["readiness_dropped"]


def test_history_that_is_filled_in_and_a_reingest_are_no_change(team, nights):
    nights.day = 10
    nights.log().audit()
    nights.day = 0
    nights.log(model="big-2025", mix={"old": 1}).day = 11

    assert nights.log().found() == []
    team.command("ingest", "--reingest")
    audit = nights.log().audit()
    assert (audit.findings, audit.trend[-1].records) == ([], 200)


def test_an_audit_soon_after_another_does_not_take_fresh_logs_for_silent(team, home):
    team.log([logged(n) | {"timestamp": datetime.now(UTC).isoformat()} for n in range(40)])

    assert [audit_corpus(home, team.ingest(), now()).findings for _ in range(2)] == [[], []]


@pytest.mark.usefixtures("expectations")
def test_old_logs_unreadable_lines_and_a_broken_clock(team, nights):
    team.log([logged(n) | {"timestamp": "2025-01-01"} for n in range(40)])
    assert nights.found() == ["stale_traffic"]

    team.log([logged(40) | {"timestamp": "2099-01-01"}], "clock.jsonl")
    (team.folder / "logs" / "cut.jsonl").write_text('{"request": {"messa\n' * 30)
    assert nights.log(mix={"general": 1}).found()[-2:] == ["malformed_lines", "expectation_missed"]

    audit = nights.log(mix={"general": 1}).audit()
    assert (audit.raised, audit.trend[-1].records) == ([], 200)


def test_logs_that_went_missing_are_a_blocking_finding(team):
    assert team.audit("--gate").code == 0
    (team.folder / "logs" / "day.jsonl").unlink()

    result = team.audit("--gate")

    assert (result.code, [one["code"] for one in result.json["findings"]]) == (
        10,
        ["ingest_failed"],
    )
    assert (team.audit().code, team.audit().json["raised"]) == (0, [])


def test_a_first_audit_with_no_logs_is_bad_input(team):
    (team.folder / "logs" / "day.jsonl").unlink()

    assert team.audit().code == 2


def test_observed_control_is_a_finding_only_where_it_is_asked_for(team, nights):
    assert nights.log().audit().observed_control.available
    nights.log(model="big-2027").audit()

    audit = nights.log(model="big-2027").audit()
    assert ([one.check for one in audit.observed_control.failed], audit.raised) == (
        ["model_match"],
        [],
    )
    team.set("run", control_mode="observed")
    assert nights.log(model="big-2027").found() == ["observed_control"]


def test_a_verdict_ages_with_the_traffic(team, nights):
    nights.log()
    # Answers that equal the control's need no judge.
    team.host.script(CANDIDATE, answering("Certainly:"))
    assert team.decide()["verdict"] == "switch"
    assert nights.log().audit().last_verdict.standing == "current"

    def tonight(**change):
        audit = nights.log(**change).audit()
        blocking = [one.code for one in audit.findings if one.severity == "blocking"]
        return audit.last_verdict.standing, blocking

    assert tonight(mix=WITH_LEGAL) == ("outdated", ["blind_spot"])
    assert tonight(mix={"billing": 0.1, "shipping": 0.9}) == ("outdated", [])
    assert tonight(model="big-2027") == ("outdated", ["verdict_outdated"])
    assert tonight(system="Be kind.") == ("outdated", ["verdict_outdated"])
    assert tonight() == ("current", [])
    nights.log(records=60, model=CANDIDATE)
    assert tonight() == ("current", [])
    assert tonight(model=CANDIDATE) == ("superseded", [])


def test_audits_that_overlap_are_one_audit(team, nights, home):
    nights.log().audit()
    nights.log(mix=WITH_LEGAL)
    monitor, began = team.ingest(), now()

    with ThreadPoolExecutor(2) as pool:
        audits = [*pool.map(lambda _: audit_corpus(home, monitor, began), range(3))]

    assert audits[0] == audits[1] == audits[2]
    assert (audits[0].number, audits[0].raised) == (2, ["warning:new_category:legal"])


def test_the_page_shows_findings_as_text_and_quotes_no_message(team, nights):
    nights.log(system="A secret instruction.").audit()
    nights.log(system="A secret instruction.", model="<img src=x>\x1b[2J")

    result = team.command("audit")

    page_file = Path(result.out.split("Page: ")[1].strip())
    assert "\x1b" not in result.out
    assert "secret" not in page_file.read_text()
    assert page_file.with_name("latest.html").read_bytes() == page_file.read_bytes()
    with browsing(page_file.as_uri(), viewport={"width": 390, "height": 800}) as page:
        assert "<img src=x>" in page.locator(".findings").inner_text()
        assert page.locator(".trend rect").count() == 6
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_plan_warns_when_history_drowns_todays_traffic(team, nights):
    for _ in range(4):
        nights.log()
    assert "dated_sample" not in team.plan().out

    nights.log(system="Be kind.")
    (warning,) = [one for one in team.plan().json["warnings"] if one["code"] == "dated_sample"]
    assert "20% of the scope" in warning["message"]

    team.set("traffic", since=(FIRST_DAY + timedelta(days=4)).isoformat())
    assert "dated_sample" not in team.plan().out


def test_one_odd_night_does_not_make_the_usual_ones_look_odd(team):
    nights, found = Nights(team, dated=False), []
    for refunds in (0.22, 0.6, 0.22, 0.14):
        found += [nights.log(1000, {"refunds": refunds, "billing": 1 - refunds}).found()]

    assert found == [[], ["category_shift"], [], []]


def test_a_rollout_that_begins_with_a_few_records_is_found(team, nights):
    found = []
    for canaries in (0, 3, 25):
        nights.log(400 - canaries).day -= 1
        (team.folder / f"logs/day-{nights.day:02}.jsonl").rename(f"logs/usual-{nights.day}.jsonl")
        found += [nights.log(canaries, model="big-2027", first=500).found()]

    assert found == [[], [], ["model_changed"]]


@pytest.mark.parametrize(("after", "found"), [(299, []), (300, ["category_shift"])])
def test_a_move_of_exactly_ten_points_counts(team, home, after, found):
    for night, refunds in enumerate((200, after)):
        lines = [
            logged(1000 * night + n, "refunds" if n < refunds else "general") for n in range(1000)
        ]
        team.log(lines, f"day{night or ''}.jsonl")
        audit = audit_corpus(home, team.ingest(), now())

    assert [finding.code for finding in audit.findings] == found


@pytest.mark.prefect
def test_what_an_audit_by_hand_found_is_raised_on_the_teams_server(team, nights, prefect_url):
    team.set("", name="by hand")
    nights.log().audit()
    assert nights.log(model="big-2027").found() == ["model_changed"]
    nights.log(model="big-2027")

    with temporary_settings({PREFECT_API_URL: prefect_url}):
        assert team.audit().json["raised"] == []

    assert [one["event"] for one in events_of("by hand", 1)] == ["switchgate.finding.model_changed"]
