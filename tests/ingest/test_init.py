from pathlib import Path

import pytest

from switchgate.schemas.monitor_file import load_monitor
from tests.ingest.logs import call, completion, readiness_of, user, write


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
    write("monitor.toml", Path("monitor.toml").read_text().replace('# model = "x', 'model = "x'))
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
