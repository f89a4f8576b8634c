"""Counts of personal data, and who gets to see it."""

import json
from pathlib import Path

import pytest

from switchgate.review.queue import Queue
from switchgate.sandbox.judges import judge_by
from tests.governance.steward import Steward, asking, gold_pairs, read_sheet, write_lines
from tests.privacy.people import CARD, asked_by, holders, leaked, line_of, values_of
from tests.review.reviewer import exported, saved
from tests.team import CANDIDATE, CONTROL, JUDGES, logged, number_in, question_in

PEOPLE = range(30)


def charging(wording, alters=lambda number: False):
    def answer(request):
        card = CARD.search(question_in(request))[0]
        if alters(number_in(request)):
            card = card[:-1] + str((int(card[-1]) + 1) % 10)
        return f"{wording} question {number_in(request)}, I charged {card}."

    return answer


def grade(question, answer):
    """As a judge can: by whether the answer names the card that the user gave."""
    given, charged = CARD.search(question), CARD.search(answer)
    is_right = given and charged and given[0] == charged[0]
    is_own = f"{question.lower().partition(' on ')[0]}," in answer
    return 2 * bool(is_right and is_own), f"charges {charged and charged[0]}"


@pytest.fixture
def shop(team):
    team.log([line_of(number) for number in PEOPLE])
    team.host.script(CONTROL, charging("On"))
    team.host.script(CANDIDATE, charging("As for", alters=lambda number: number % 3 == 0))
    for judge in JUDGES:
        team.host.script(judge, judge_by(grade))
    return team


def note_of(plan, code):
    return next((one["message"] for one in plan["warnings"] if one["code"] == code), None)


def test_check_counts_the_records_that_hold_each_kind(team, cli):
    twice = logged(1, messages=asking("jo@x.io or al@x.io, not 4111 1111 1111 1112"))
    answered = logged(2)
    answered["response"]["choices"][0]["message"]["content"] = "Call (415) 555-2671."
    team.log([line_of(0), twice, answered, logged(3)])

    counts = cli("check", "logs", "--json").json["personal_data"]

    assert counts == {"email": 2, "phone": 2, "card": 1, "iban": 1, "key": 1}
    shown = " ".join(cli("check", "logs").out.split())
    assert "2 records with an e-mail address, 2 with a phone number, 1 with a card" in shown
    assert "Names and postal addresses are not looked for" in shown


def test_a_plan_names_the_hosts_that_would_get_the_values(shop):
    shop.set("models.j1", base_url="https://judge.example/v1")

    plain = shop.plan().json
    masked = shop.set("privacy", mask=["judges", "reports"]).plan().json

    assert plain["personal_data"] == dict.fromkeys(values_of(0), 30) == masked["personal_data"]
    assert "https://judge.example/v1 (j1)" in note_of(plain, "personal_data")
    assert "into the report" in note_of(plain, "personal_data")
    assert f"go to {shop.host.url} (big, small). They are masked" in note_of(
        masked, "personal_data"
    )
    assert masked["status"] == "ready", "neither place needs a reingest"


def test_only_the_models_under_test_get_the_values_and_a_wrong_card_still_loses(shop, cli):
    write_lines("suite.jsonl", [{"id": "r", "messages": asking(asked_by(3) + " Again.")}])
    shop.set("regression", file="suite.jsonl").set("privacy", mask=["judges", "reports"])

    decision = shop.decide()

    assert decision["verdict"] == "hold"
    assert decision["gates"]["overall"]["estimate"] == pytest.approx(1 / 3)
    assert {question_in(one) for one in shop.host.bodies(CANDIDATE)} >= set(map(asked_by, PEOPLE))
    rows = exported(cli)
    noted = [row | {"verdict": "A=B", "note": values_of(5)["email"]} for row in rows]
    assert cli("review", "import", "latest", saved(noted), "--by", "ann").code == 0
    report = Path(cli("report", "latest", "--json").json["report"]).read_text()
    queue = Queue(shop.stored())
    pages = [queue.blind(item) for item in queue.items.values()]
    for seen in (json.dumps(shop.host.bodies(*JUDGES)), report, str(rows), str(pages)):
        assert leaked(seen, PEOPLE) == []
        assert "I charged [CARD_1]" in seen and "I charged [CARD_2]" in seen
    assert "did not pass" in report and "Blind review, with" in report


def test_a_judges_reason_takes_the_placeholders_of_its_pair(shop):
    shop.set("privacy", mask="reports").decide()

    report = shop.stored().report_path().read_text()

    assert leaked(json.dumps(shop.host.bodies(*JUDGES)), [0])
    assert leaked(report, PEOPLE) == []
    assert "A charges [CARD_1]. B charges [CARD_2]." in report


def test_score_sheets_and_calibrations_are_masked(shop):
    steward = Steward(shop.set("privacy", mask=["judges", "reports"]))
    shop.ingest()
    steward.does("benchmark draw", "main", "--size", "10", "--rubric", "rubric.toml")
    pairs = gold_pairs(20, wrong_card=10)
    for number, pair in enumerate(pairs):
        pair["messages"] = asking(asked_by(number))

    steward.does("benchmark sheet", "main", "sheet.csv")
    steward.tries("calibrate", write_lines("gold.jsonl", pairs))

    for seen in (str(read_sheet("sheet.csv")), json.dumps(shop.host.bodies(*JUDGES))):
        assert (leaked(seen, PEOPLE), "[IBAN_1]" in seen) == ([], True)


def test_a_masked_corpus_needs_a_reingest_and_then_holds_no_value(shop, home):
    shop.host.script(CANDIDATE, charging("As for"))
    shop.ingest()
    refused = shop.set("privacy", mask=["corpus"]).plan().json
    assert [one["code"] for one in refused["refusals"]] == ["reingest_required"]

    assert shop.command("ingest", "--reingest").code == 0
    shop.decide()

    assert leaked(json.dumps(shop.host.bodies()), PEOPLE) == []
    assert holders(home.home, *(one for n in PEOPLE for one in values_of(n).values())) == []
    assert "masked prompts are tested" in shop.stored().report_path().read_text()


def test_a_wrong_place_is_refused_with_the_right_ones(shop):
    result = shop.set("privacy", mask=["judge"]).command("plan")

    assert (result.code, "judges" in result.err, "Traceback" in result.err) == (2, True, False)
