import tempfile
from pathlib import Path

import pytest

from switchgate import api
from tests.ingest.logs import TIDE, jsonl, write
from tests.public_data import public_data
from tests.report.browser import browsing
from tests.survey.logs import OPENING, chat_prompt, logged, rag_prompt, shop, survey_of


def codes(survey):
    return [warning["code"] for warning in survey["warnings"]]


def test_a_few_long_calls_come_before_many_short_ones_at_the_cost_of_a_hand_calculation(cli):
    write("logs/a.jsonl", shop())

    survey = survey_of(cli, "logs")

    rag, chat = survey["uses"]
    # GPT-4.1 costs $2 for a million tokens in, $0.50 if they are cached, and $8 out.
    assert (rag["model"], rag["calls"], chat["calls"]) == ("gpt-4.1", 40, 401)
    assert rag["usd"] == pytest.approx(40 * (8000 * 2 + 1000 * 0.5 + 500 * 8) / 1e6)
    assert chat["usd"] == pytest.approx(401 * (100 * 2 + 20 * 8) / 1e6)
    assert (rag["monthly_calls"], rag["monthly_usd"]) == (80, pytest.approx(2 * rag["usd"]))
    assert survey["usd"] == pytest.approx(rag["usd"] + chat["usd"])
    assert rag["cached_share"] == pytest.approx(1 / 9)
    assert (chat["median_latency_ms"], chat["p95_latency_ms"]) == (201, 381)
    assert [(week["start"], week["calls"]) for week in rag["weeks"]] == [
        ("2026-05-04", 19),
        ("2026-05-11", 19),
        ("2026-05-18", 2),
    ]
    assert sum(week["usd"] for week in rag["weeks"]) == pytest.approx(rag["usd"])
    assert (rag["shutdown"], rag["replayable_share"], codes(survey)) == ("2027-01-14", 1, [])
    assert api.survey(Path("logs")).model_dump(mode="json") == survey


def test_the_summary_prints_the_pattern_and_nothing_is_left_behind(cli, tmp_path, monkeypatch):
    write("a.jsonl", shop())
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    said = " ".join(cli("survey", "a.jsonl").out.split())

    assert "Context: [1] {…} Cite each source." in said
    assert "... Answer from these" in said and "... Today is {…}." in said
    assert "price alone" in said and "2027-01-14 at its maker's API, in 17 days" in said
    assert [path.name for path in tmp_path.iterdir()] == ["a.jsonl"]


def test_each_call_is_priced_in_its_own_tier(cli):
    sizes = (100_000, 100_001)
    write("a.jsonl", [logged(OPENING, n, "claude-haiku-5-5", (n, 0)) for n in sizes])

    assert survey_of(cli, "a.jsonl")["usd"] == pytest.approx((100_000 * 0.1 + 100_001 * 0.5) / 1e6)


@pytest.mark.parametrize(
    ("model", "host"),
    [
        ("openai/gpt-4o", "openai"),
        ("us.anthropic.claude-haiku-4-5-20251001-v1:0", "bedrock"),
        ("anthropic/claude-haiku-4.5", "openrouter"),
        ("mistral-large-latest", "mistral"),
        ("meta-llama/Llama-3.3-70B-Instruct", None),
    ],
)
def test_the_host_is_told_from_the_id(cli, model, host):
    write("a.jsonl", [logged(OPENING, model=model)])

    (use,) = survey_of(cli, "a.jsonl")["uses"]

    assert (use["priced_at"], bool(use["usd"])) == (host, bool(host))


def test_the_shortlist_is_cheaper_lasting_and_able(cli):
    custom = {"tools": [{"type": "custom", "custom": {"name": "shell"}}]}
    functions = {"tools": [{"type": "function", "function": TIDE}]}
    lines = [
        logged("Read it all.", tokens=(1_010_000, 10)),
        logged("Use the shell.", tokens=(2000, 100), request=custom),
        logged(None, tokens=(1000, 100), request=functions),
    ]
    write("a.jsonl", lines)

    long, shell, usual = (use["shortlist"] for use in survey_of(cli, "a.jsonl")["uses"])

    assert long and all(one["context_tokens"] > 1_010_000 for one in long)
    assert {one["name"].partition(":")[0] for one in shell} == {"openai"}
    assert {one["name"].partition(":")[0] for one in usual} == {"openai", "anthropic", "gemini"}
    luna = next(one for one in usual if one["model"] == "gpt-6-luna")
    assert luna["usd"] == pytest.approx((1000 * 0.1 + 100 * 0.5) / 1e6)
    assert all(one["savings"] >= 0.2 for one in usual)
    assert not {"gpt-5-nano", "gpt-4.1-nano", "gpt-4o-mini"} & {one["model"] for one in usual}


def test_what_the_log_lacks_is_marked_and_is_never_zero(cli):
    lines = [logged(None, model="our-own", tokens=(9000, 9000)), logged(None, 1, tokens=None)]
    write("a.jsonl", jsonl([*lines, logged(None, 2, tokens=(0, 0))]) + "{broken\n")

    survey, said = survey_of(cli, "a.jsonl"), cli("survey", "a.jsonl", "--html", "a.html").out

    estimated, unknown = survey["uses"]
    assert (unknown["usd"], unknown["shortlist"], unknown["estimated_calls"]) == (None, [], 0)
    assert estimated["estimated_calls"] == 2 and estimated["usd"] > 0 < estimated["output_tokens"]
    assert (survey["monthly_usd"], estimated["monthly_calls"], estimated["weeks"]) == (
        None,
        None,
        [],
    )
    assert codes(survey) == ["unknown_price", "estimated_usage", "no_month", "malformed_lines"]
    assert all(words in said for words in ("unknown", "~$", "no system prompt", "a.jsonl:4"))
    assert "The logs have no times." in Path("a.html").read_text()


def test_a_month_is_not_made_of_calls_without_a_time(cli):
    dated = [logged(OPENING, n, hours=24 * n) for n in range(3)]
    write("a.jsonl", [*dated, logged(None, tokens=(9000, 100))])

    survey = survey_of(cli, "a.jsonl")

    assert [use["monthly_calls"] for use in survey["uses"]] == [None, 45]
    assert (survey["monthly_usd"], codes(survey)) == (None, ["undated"])


def test_shards_and_small_chunks_give_the_survey_of_one_pass(cli, monkeypatch):
    named = [line | {"id": f"call-{n}"} for n, line in enumerate(shop())]
    write("logs/a.jsonl", named + [logged(None)] * 300 + named[:50])
    write("logs/b.jsonl", named[100:200])
    whole = survey_of(cli, "logs")
    monkeypatch.setenv("SWITCHGATE_SHARD_MIB", "0.05")
    monkeypatch.setenv("SWITCHGATE_INGEST_PROCESSES", "1")
    monkeypatch.setattr("switchgate.tasks.survey.reading.CHUNK_ROWS", 50)

    assert survey_of(cli, "logs") == whole
    assert (whole["calls"], "150 entries repeating" in str(whole["warnings"])) == (741, True)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["absent.jsonl"], "no such file"),
        (["notes.jsonl"], "notes.jsonl"),
        (["a.jsonl", "--html", "notes.jsonl"], "is no HTML file"),
        (["a.jsonl", "--html", "a.jsonl/page.html"], "cannot write it"),
    ],
)
def test_bad_input_is_explained(cli, arguments, said):
    write("a.jsonl", [logged(OPENING)])
    write("notes.jsonl", [{"note": 1}])

    done = cli("survey", *arguments)

    assert (done.code, said in done.err) == (2, True)


def test_the_page_fits_a_phone_and_users_text_stays_text(cli):
    markup = "</pre><img src=x onerror=alert(1)>[bold]\x1b[2J" + "w" * 300
    lines = [logged(markup, model=markup, hours=-24 * 400), logged(chat_prompt(1), model=None)]
    write("a.jsonl", [*lines, *(logged(rag_prompt(n), n, hours=70 * n) for n in range(60))])

    said = cli("survey", "a.jsonl", "--html", "out/page.html").out

    assert "\x1b" not in said and "[bold]" in said
    with browsing(
        Path("out/page.html").absolute().as_uri(), viewport={"width": 360, "height": 700}
    ) as page:
        assert page.locator("img").count() == 0
        assert "</pre><img src=x" in page.inner_text("#by-use")
        assert (page.locator("#by-use .bar").count(), page.locator(".weeks li").count()) == (1, 26)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_public_logs_have_the_calls_that_check_counts():
    logs = str(public_data("traffic") / "*" / "*.json*")

    survey, readiness = api.survey(logs), api.check(logs)

    assert survey.calls == readiness.records
    assert sum(use.replayable for use in survey.uses) == readiness.replayable
