import re
from pathlib import Path

import pytest

from switchgate.schemas.monitor_file import load_monitor
from tests.ingest.logs import call, completion, readiness_of, user, write
from tests.survey.logs import OPENING, chat_prompt, logged, prose, rag_prompt, shop, survey_of

KEYS = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY")


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    """No key is set but those that a test names."""

    def only(*names):
        for name in KEYS:
            monkeypatch.delenv(name, raising=False)
        for name in names:
            monkeypatch.setenv(name, "sk-made-up-for-this-test")

    only()
    return only


def planned(cli, file="monitor.toml"):
    assert cli("ingest", file).code == 0
    return cli("plan", file, "--json").json


def test_init_fills_the_monitor_from_the_traffic(cli):
    reply = completion("4 m", "gpt-4o-2024-08-06")
    days = [f"2026-03-{1 + number // 4:02}" for number in range(44)]
    lines = [call(request={"model": "gpt-4o"}, response=reply, timestamp=day) for day in days]
    write("logs/a.jsonl", [line | {"metadata": {"intent": "tides"}} for line in lines])
    judges = ("--judge", "ollama:j1", "--judge", "our/own model")
    done = cli("init", "logs", "--output", "team/bot.toml", "--candidate", "gpt-4o-mini", *judges)
    assert done.code == 0, done.err
    monitor = load_monitor("team/bot.toml")
    control = monitor.entry(monitor.run.control)
    assert (control.host, control.model, control.aliases) == ("openai", reply["model"], ["gpt-4o"])
    assert monitor.entry(monitor.run.candidates[0]).host == "openai"
    assert [monitor.entry(name).model for name in monitor.run.judges] == ["j1", "our/own model"]
    assert (monitor.name, monitor.traffic.category_field) == ("bot", "metadata.intent")
    assert monitor.contract.monthly_volume == 130
    assert readiness_of(cli, "ingest", "team/bot.toml")["replayable"] == 44


def test_logged_text_cannot_add_settings_and_each_filter_works(cli):
    hostile = 'x"\n[budget]\rmonthly_prompts = 1 \\ \x7f\x00'
    turns = [{"role": "system", "content": hostile}, user("Hi")]
    write("a.jsonl", [call(turns, response=completion("Yes", hostile))] * 2 + [call()])
    assert cli("init", "a.jsonl").code == 0
    monitor = load_monitor("monitor.toml")
    assert (monitor.entry("production").model, monitor.budget.monthly_prompts) == (hostile, None)
    assert readiness_of(cli, "ingest", "monitor.toml")["scope"]["records"] == 2


def test_init_needs_no_traffic_and_overwrites_only_by_force(cli):
    write("monitor.toml", "mine")
    assert cli("init").code == 2 and Path("monitor.toml").read_text() == "mine"
    assert cli("init", "--force").code == 0
    assert load_monitor("monitor.toml").run.judges == []


@pytest.mark.parametrize(
    ("name", "code"), [("opnai:gpt-4o-mini", 2), ("Gemini:gemini-2.5-pro", 2), ("llama3:8b", 0)]
)
def test_a_mistyped_host_is_told_from_an_id_with_a_colon(cli, name, code):
    done = cli("init", "--candidate", name)

    assert (done.code, "Did you mean" in done.err) == (code, bool(code))


def test_init_takes_the_dearest_use_and_it_passes_plan_once_the_keys_exist(cli, keys):
    write("logs/a.jsonl", shop())

    said = cli("init", "logs").out

    assert "use 1 of 2" in said and "leaves out 1 other use" in said
    assert {one["code"] for one in planned(cli)["refusals"]} == {"missing_key"}
    keys(*re.findall(r"\w+_API_KEY", said))
    plan = planned(cli)
    assert (plan["status"], plan["sample"]["size"]) == ("ready", 40)
    assert load_monitor("monitor.toml").contract.monthly_volume == 80
    lines = Path("monitor.toml").read_text().splitlines()
    assert len([line for line in lines if re.match(r"\w|\[", line)]) <= 17


@pytest.mark.parametrize("other", KEYS[1:])
def test_judges_are_of_other_makers_whose_keys_are_set(cli, keys, other):
    keys("OPENAI_API_KEY", other)
    write("a.jsonl", shop())

    done = cli("init", "a.jsonl", "--use", "2", "--json").json

    assert (done["monitor"], done["monitors"][0]["to_do"]) == ("monitor.toml", [])
    judges = load_monitor("monitor.toml").run.judges
    assert {name.partition(":")[0] for name in judges} == {other.partition("_")[0].lower()}
    assert planned(cli)["status"] == "ready"
    assert "sk-made-up" not in Path("monitor.toml").read_text()


def test_the_whole_shortlist_can_be_uncommented(cli, keys):
    keys(*KEYS)
    write("a.jsonl", shop())
    cli("init", "a.jsonl", "--use", "2")

    text = Path("monitor.toml").read_text().replace('    # "', '    "')
    write("monitor.toml", re.sub(r"run_ceiling_usd = .*", "run_ceiling_usd = 100", text))

    shortlist = [one["name"] for one in survey_of(cli, "a.jsonl")["uses"][1]["shortlist"]]
    assert sorted(load_monitor("monitor.toml").run.candidates) == sorted(shortlist)
    assert planned(cli)["refusals"] == []


@pytest.mark.parametrize(
    "model", ["claude-opus-5-5", "gemini-3.5-flash", "meta-llama/llama-4-maverick"]
)
def test_long_calls_of_other_makers_get_a_ceiling_that_passes(cli, keys, model):
    keys(*KEYS)
    write("a.jsonl", [logged(rag_prompt(n), n, model, (60_000, 900)) for n in range(160)])
    cli("init", "a.jsonl")

    assert planned(cli)["refusals"] == []


def test_each_monitor_of_all_keeps_exactly_its_use(cli):
    odd = 'It\'s (a+b)* \\ "[x]" \x07 ‮ of day {}. Think hard about it.'
    prompts = [*map(chat_prompt, range(31)), *map(odd.format, range(7)), *map(prose, range(25))]
    prompts += [OPENING] * 9 + [None] * 5
    lines = [logged(text, n) for n, text in enumerate(prompts)]
    lines += [logged(chat_prompt(n), n, "gpt-4o") for n in range(4)]
    lines += [logged(chat_prompt(n), n, None) for n in range(3)]
    write("a.jsonl", lines)

    written = cli("init", "a.jsonl", "--all", "--output", "uses/shop.toml", "--json").json

    files = [one["monitor"] for one in written["monitors"]]
    kept = [readiness_of(cli, "ingest", file)["scope"]["records"] for file in files]
    assert kept == [use["calls"] for use in survey_of(cli, "a.jsonl")["uses"]]
    assert sorted(kept) == [3, 4, 5, 7, 9, 25, 31]
    assert [load_monitor(file).name for file in files] == [f"shop-{n}" for n in range(1, 8)]


def test_a_failed_call_stays_with_the_model_that_it_asked_for(cli):
    asked = {"request": {"model": "gpt-4.1"}}
    lines = [logged(OPENING, n, "gpt-4.1-2025-04-14", **asked) for n in range(5)]
    write("a.jsonl", [*lines, logged(OPENING, 5) | {"response": None}])

    assert cli("init", "a.jsonl", "--json").json["uses"] == 1
    assert readiness_of(cli, "ingest", "monitor.toml")["scope"]["records"] == 6


def test_a_filter_that_keeps_calls_of_another_use_is_said_to(cli):
    fallen_back = logged(OPENING, 9, "claude-haiku-5-5", request={"model": "gpt-4.1"})
    write("a.jsonl", [logged(OPENING, 1), fallen_back])

    assert "Its filter also keeps 1 call" in cli("init", "a.jsonl").out


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["a.jsonl", "--use", "3"], "these logs hold 2 uses"),
        (["a.jsonl", "--use", "0"], "There is no use 0"),
        (["a.jsonl", "--use", "1", "--all"], "either --use or --all"),
        (["--all"], "Uses are found in logs"),
        (["a.jsonl", "--all"], "monitor-2.toml exists already"),
        (["a.jsonl", "--all", "--output", "."], "is a folder"),
    ],
)
def test_bad_flags_write_nothing(cli, flags, said):
    write("a.jsonl", [logged(OPENING), logged(None)])
    write("monitor-2.toml", "mine")

    done = cli("init", *flags)

    assert (done.code, said in done.err) == (2, True)
    assert [path.read_text() for path in Path().glob("*.toml")] == ["mine"]
