"""Erasing a person, and erasing by age."""

import json
import os
import shutil
from contextvars import Context
from datetime import timedelta
from itertools import count
from pathlib import Path

import pytest
from sqlalchemy import event
from sqlmodel import select

from switchgate.schemas.tables import PartRow, now
from switchgate.store.corpus import open_corpus
from switchgate.store.database import engine_for
from switchgate.store.home import Home
from switchgate.store.lease import lease
from tests.governance.steward import Steward, asking, gold_pairs, read_sheet, write_lines
from tests.ingest.writers import otlp
from tests.privacy.people import every_byte, holders
from tests.releases.test_releases import RELEASES, restore
from tests.review.reviewer import exported, saved
from tests.shortcuts import unjudged
from tests.team import CANDIDATE, answering, error, logged

SECRET = "my neighbour Zebulon Quarrington owes me money"
HERS, ANN = (3, 4, 5), "ann@example.org"
OTHERS = [f"call-{number}" for number in range(30) if number not in HERS]


def line(number, **more):
    is_hers = number in HERS
    asked = f"Question {number} on general? {SECRET * is_hers}".strip()
    found = logged(number, messages=asking(asked), user=ANN if is_hers else f"u{number}")
    found["metadata"]["customer"] = 17 if is_hers else 1000 + number
    return found | {"conversation_id": "chat-ann" if is_hers else f"chat-{number}"} | more


def stored_ids():
    ids = open_corpus(Home(), "support").scan().select("call_id").collect()["call_id"]
    return sorted(ids, key=lambda id_: int(id_[5:]))


def codes(erased):
    return {one["code"] for one in erased["unreached"]}


@pytest.fixture
def shop(team):
    team.log(map(line, range(30)))
    team.host.script(CANDIDATE, answering("Sure:", wrong=lambda asked: "Question 3 " in asked))
    return team


@pytest.fixture
def steward(shop):
    return Steward(shop)


@pytest.mark.parametrize(
    "whose, user_field",
    [
        (["--user", ANN], None),
        (["--user", "17"], "metadata.customer"),
        (["--conversation", "chat-ann"], None),
        (["--id", "call-3", "--id", "call-4", "--id", "call-5"], None),
    ],
)
def test_a_person_goes_though_the_logs_are_gone_and_never_comes_back(
    shop, steward, home, whose, user_field
):
    shop.settings["traffic"] |= {"user_field": user_field} if user_field else {}
    shop.ingest()
    Path("logs").rename("away")

    erased = steward.does("erase", *whose)

    assert (erased["records"], stored_ids()) == (3, OTHERS)
    assert holders(home.home, "Zebulon", ANN, "chat-ann", "call-3") == []
    Path("away").rename("logs")
    shop.log([line(number, latency_ms=9) for number in HERS], "export.jsonl")
    for options in ([], ["--reingest"]):
        assert steward.does("ingest", *options)["records"] == 27
    assert steward.does("erase", *whose)["records"] == 0


def in_each_format(user):
    messages, ids = asking(f"I am {user}."), {"id": user, "trace_id": user}
    request = {"model": "m", "messages": messages}
    span = {"openinference.span.kind": "LLM", "input.value": json.dumps(request), "user.id": user}
    generation = {"type": "GENERATION", "traceId": f"f{user}", "input": messages, "model": "m"}
    return [
        {"request": request | {"max_tokens": 9, "system": "Hi.", "metadata": {"user_id": user}}},
        {"request": request | {"safety_identifier": user}},
        {"custom_id": user, "body": request | {"user": user}},
        {"call_type": "completion", "end_user": user} | request | ids,
        {"trace": {"userId": user}, "observations": [generation | {"id": f"g{user}"}]},
        otlp(span, traceId=f"t{user}", spanId=f"s{user}"),
    ]


def test_the_user_is_known_where_makers_proxies_and_tracers_put_it(shop, steward, home):
    shop.log([*in_each_format("Zebulon"), *in_each_format("Bo")])
    formats = steward.does("ingest")["formats"]
    Path("logs").rename("away")

    erased = steward.does("erase", "--user", "Zebulon")

    assert formats.keys() == {"plain", "batch", "litellm", "langfuse", "spans"}
    assert (erased["records"], steward.does("readiness")["records"]) == (6, 6)
    assert holders(home.home, "Zebulon") == []


def test_shards_keep_an_erased_person_out_too(shop, steward, monkeypatch):
    shop.ingest()
    steward.does("erase", "--user", ANN)
    monkeypatch.setenv("SWITCHGATE_SHARD_MIB", "0.004")
    monkeypatch.setenv("SWITCHGATE_INGEST_PROCESSES", "1")

    found = steward.does("ingest", "--reingest")

    assert (found["filtered"], stored_ids()) == (3, OTHERS)


def test_user_field_can_be_set_afterwards_and_what_it_cannot_tell_is_said(shop, steward):
    shop.log([line(40), line(41)], "old.jsonl").ingest()
    Path("logs/old.jsonl").unlink()
    shop.set("traffic", user_field="metadata.customer")

    erased = steward.does("erase", "--user", "17")

    assert stored_ids() == [*OTHERS, "call-40", "call-41"]
    assert "For 2 records the user is not known" in erased["unreached"][0]["message"]
    assert "reingest_required" not in shop.command("readiness", "--json").out


def test_it_reaches_every_copy_and_leaves_the_decisions(shop, steward, cli, home):
    shop.set("regression", file="suite.jsonl").ingest()
    steward.does("regression add", write_lines("own.jsonl", [{"messages": asking("Known?")}]))
    shop.decide()
    first = shop.stored().id
    noted = [row | {"verdict": "A=B", "note": SECRET} for row in exported(cli)]
    assert cli("review", "import", "latest", saved(noted), "--by", "bo").code == 0
    steward.does("regression add", "--run", first, "--failure-category", "debts")
    steward.does("benchmark draw", "main", "--size", "30", "--rubric", "rubric.toml")
    steward.does("run", "--benchmark", "main")
    (home.home / "reports" / ".killed.draft").write_text(SECRET)
    gold = gold_pairs(20, debts=10)
    gold[0]["messages"] = line(4)["request"]["messages"]
    steward.tries("calibrate", write_lines("gold.jsonl", gold))
    steward.does("incident add", "debts", "--note", f"She wrote: {SECRET}.")
    steward.does("incident add", "debts", "--note", "It happened again.")
    steward.does("record")
    places = {name.partition("/")[0] for name in holders(home.home, "Zebulon")}
    assert places == {"corpora", "runs", "reports", "review-notes", "governance", "records"}
    decided = cli("show", first, "--json").json["candidates"]

    erased = steward.does("erase", "--user", ANN)

    assert holders(home.home, "Zebulon", ANN) == []
    assert (erased["records"], len(erased["examples"]), erased["notes"]) == (3, 4, 1)
    assert codes(erased) == {"suite_file", "log", "sent_out"}
    assert cli("show", first, "--json").json["candidates"] == decided
    steward.does("benchmark sheet", "main", "sheet.csv")
    assert len(read_sheet("sheet.csv")) == 27
    steward.does("record")
    record = (home.home / "records" / "support.md").read_text()
    assert "3 erased" in record and "It happened again." in record
    assert "The suite has 1 example" in record


def test_a_search_loses_its_text_and_keeps_its_proposal(shop, steward, cli, home):
    asked = (asking(f"Question {number}? {SECRET}") for number in range(120))
    kinds = ("refunds", "orders")
    shop.log(logged(n, kinds[n % 2], messages=one, user=ANN) for n, one in enumerate(asked))
    found = steward.does("search")

    assert steward.does("erase", "--user", ANN)["runs"] == [found["search_id"]]

    assert holders(home.home, "Zebulon") == []
    assert cli("show", found["search_id"], "--json").json["cells"] == found["cells"]
    assert cli("report", found["search_id"]).code == 0


def test_a_run_that_did_not_sample_the_person_keeps_its_text(shop, steward, cli):
    shop.decide()
    shop.log([line(3, id="call-50", conversation_id="later")], "later.jsonl").ingest()

    erased = steward.does("erase", "--conversation", "later")

    assert (erased["records"], erased["runs"]) == (1, [])
    assert cli("show", "latest", "--json").json["text"] != "none"


def test_a_question_that_others_ask_too_stays_in_the_suite(shop, steward):
    shop.log([line(7, id="call-50")], "later.jsonl").ingest()
    steward.does("regression add", write_lines("own.jsonl", [line(7)["request"]]))

    assert steward.does("erase", "--id", "call-50")["examples"] == []
    assert len(steward.does("erase", "--id", "call-7")["examples"]) == 1


def test_a_paused_run_loses_its_spool_and_one_in_progress_is_named(shop, steward, home):
    shop.host.fail(CANDIDATE, error(401))
    assert shop.run().code == 4
    with lease(shop.stored()):
        # In a context of its own, it does not share the lease.
        first = Context().run(steward.tries, "erase", "--conversation", "chat-ann")

    assert (first.code, "run_in_progress" in codes(first.json)) == (2, True)
    assert stored_ids() == OTHERS
    assert steward.does("erase", "--conversation", "chat-ann")["runs"] == [shop.stored().id]
    assert holders(home.home, "Zebulon") == []


def test_what_it_cannot_reach_is_named(shop, steward):
    shop.log(
        [logged(n, "", messages=asking(f"Zebulon owes {'me ' * n}")) for n in range(40, 46)],
        "b.jsonl",
    )
    shop.ingest()
    steward.does("categories discover", "--clusters", "1")
    shop.set("", name="other").ingest()
    shop.set("", name="support")

    erased = steward.does("erase", *(f"--id=call-{n}" for n in (3, *range(40, 46))))
    assert codes(erased) == {"same_conversation", "log", "other_monitor", "sent_out"}
    shown = shop.command("erase", "--user", ANN).out
    assert "Erased 2 records" in shown and "logs/day.jsonl" in shown and "zebulon" in shown


def test_a_label_that_only_the_erased_records_had_is_named_and_a_masked_corpus_hides_it(
    shop, steward, home
):
    shop.log([line(40, metadata={"category": "vip carl@example.org"})], "b.jsonl")
    shop.set("privacy", mask=["corpus"]).ingest()
    assert holders(home.home, "carl@example.org") == []

    [told] = [
        one
        for one in steward.does("erase", "--id=call-40", "--id=call-1")["unreached"]
        if one["code"] == "category_name"
    ]
    assert 'labelled "vip [EMAIL_1]". ' in told["message"]


def test_no_id_and_no_home_are_refused_and_a_wrong_id_is_told(shop, steward):
    assert "nothing was erased" in shop.command("erase", "--id", "call-3").err
    shop.ingest()

    assert [shop.command("erase", *given).code for given in ([], ["--user", " "])] == [2, 2]
    assert "Check the id" in shop.command("erase", "--id", "call-333").out


def test_a_home_of_the_first_release_is_erased_without_its_logs(cli, home):
    restore(RELEASES[0])
    Path("logs").rename("away")
    assert len(holders(home.home, "Question 3 on")) > 2

    erased = cli("erase", "monitor.toml", "--id", "call-3", "--json").json

    assert (erased["records"], len(erased["runs"])) == (1, 2)
    assert holders(home.home, "Question 3 on") == []
    Path("away").rename("logs")
    assert cli("ingest", "monitor.toml", "--reingest", "--json").json["records"] == 29


class Killed(BaseException):
    pass


def test_a_kill_at_any_write_loses_nothing_else_and_a_repeat_finishes(shop, steward, home):
    shop.decide()
    steward.does("benchmark draw", "main", "--size", "30", "--rubric", "rubric.toml")
    steward.does("regression add", "--run", "latest")
    engine = engine_for(f"sqlite:///{home.home / 'switchgate.db'}")
    engine.dispose()
    shutil.copytree(home.home, "before")

    for fatal in count():
        writes = count()

        def may_die(*_, fatal=fatal, writes=writes):
            # Nothing is written after a kill, not even by a finally block.
            if next(writes) >= fatal:
                raise Killed

        def may_commit(connection):
            if connection.connection.driver_connection.in_transaction:
                may_die()

        def dying(real):
            return lambda *given, **named: may_die() or real(*given, **named)

        event.listen(engine, "commit", may_commit)
        with pytest.MonkeyPatch.context() as patch:
            for name in ("rename", "unlink", "remove"):
                patch.setattr(os, name, dying(getattr(os, name)))
            try:
                steward.does("erase", "--user", ANN)
            except Killed:
                pass
            else:
                break
            finally:
                event.remove(engine, "commit", may_commit)
        engine.dispose()

        assert set(stored_ids()) >= set(OTHERS)
        steward.does("erase", "--user", ANN)
        assert (stored_ids(), holders(home.home, "Zebulon")) == (OTHERS, [])
        assert "".join(every_byte(home.home / "governance").values()).count("Question ") == 27
        engine.dispose()
        shutil.rmtree(home.home)
        shutil.copytree("before", home.home)
    assert fatal > 10


def aged(number):
    days = 200 if number in HERS else 10
    return line(number, timestamp=(now() - timedelta(days)).isoformat())


def test_the_audit_erases_what_is_older_than_retain(shop, steward, home):
    shop.log(map(aged, range(30))).decide()
    steward.does("benchmark draw", "main", "--size", "27", "--rubric", "rubric.toml")
    shop.set("traffic", retain="180d")

    erased = steward.does("audit")["erased"]

    assert (erased["records"], erased["runs"]) == (3, [shop.stored().id])
    assert holders(home.home, "Zebulon") == []
    assert steward.does("ingest", "--reingest")["records"] == 27
    assert steward.does("audit")["erased"] is None
    shop.set("traffic", retain="52w")
    assert steward.does("ingest", "--reingest")["records"] == 30, "a slip can be undone from logs"


def test_a_record_without_a_time_ages_from_when_it_was_stored(shop, steward, home):
    shop.log(map(line, HERS)).ingest()
    with home.session() as session:
        session.exec(select(PartRow)).one().created_at -= timedelta(31)
    shop.log([line(40)], "later.jsonl").set("traffic", retain="30d")

    assert "Erased 3 records" in shop.command("audit").out
    assert steward.does("ingest", "--reingest")["records"] == 1


def test_the_summary_is_masked_and_goes_with_a_note_that_quotes_her(team, cli, home):
    unjudged(team.log(map(line, range(90)))).set("run", sample_size=60)
    team.set("privacy", mask=["reports"]).decide()
    cli("approve", "latest", "--by", "Ada", "--note", f"{ANN} wrote: {SECRET}")
    cli("report", "latest", "--summary")
    summary = team.stored().summary_path().read_text()
    assert ("Zebulon" in summary, ANN in summary) == (True, False)

    team.command("erase", "--user", ANN)

    assert holders(home.home, "Zebulon") == []


def test_her_reply_in_a_batch_does_not_come_back_without_its_request(team, home):
    def batch(name, numbers):
        asked, answered = [], []
        for number in numbers:
            call, half = logged(number, user=f"u{number}"), {"custom_id": f"r{number}"}
            call["response"]["choices"][0]["message"]["content"] = f"Dear Zebulon{number}."
            asked.append(half | {"url": "/v1/chat/completions", "body": call["request"]})
            answered.append(half | {"response": {"status_code": 200, "body": call["response"]}})
        team.log(asked, f"{name}_input.jsonl").log(answered, f"{name}_output.jsonl").ingest()

    batch("one", range(100, 105))
    assert holders(home.home, "Zebulon101")
    team.command("erase", "--user", "u101")
    (team.folder / "logs/one_input.jsonl").unlink()
    batch("two", range(200, 205))

    assert holders(home.home, "Zebulon101") == []
