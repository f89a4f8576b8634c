"""Small logs and Monitors for the tests of ingest."""

import json
from datetime import datetime
from pathlib import Path

from switchgate.tasks.ingest.check import LogCheck, record_line

TIDE = {
    "name": "tide",
    "description": "Tide height",
    "parameters": {"type": "object", "properties": {"port": {"type": "string"}}},
}


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def calling(call_id="c1", name="tide"):
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": "{}"}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def result(call_id="c1"):
    return {"role": "tool", "tool_call_id": call_id, "content": "4.1"}


def completion(message, model="big-1", **usage):
    said = assistant(message) if isinstance(message, str) else message
    return {"model": model, "choices": [{"index": 0, "message": said}], "usage": usage or None}


def call(question="How high is the tide?", answer="4.1 m", *, request=None, **fields):
    """A plain traffic line."""
    messages = [user(question)] if isinstance(question, str) else question
    body = {"model": "big", "messages": messages} | (request or {})
    return {"request": body, "response": completion(answer)} | fields


def calls(start, stop, **fields):
    return [call(f"Question {number}", **fields) for number in range(start, stop)]


def jsonl(entries):
    return "".join(json.dumps(entry) + "\n" for entry in entries)


def write(name, entries, mode="w"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open(mode, encoding="utf-8") as file:
        file.write(entries if isinstance(entries, str) else jsonl(entries))
    return path


def monitor_text(traffic="", top="", paths='["logs"]'):
    return f"""name = "bot"
{top}
[traffic]
paths = {paths}
{traffic}
[run]
control = "openai:gpt-4o"
[contract]
min_savings = 0.2
monthly_volume = 1000
[budget]
run_ceiling_usd = 5
"""


def write_monitor(traffic="", top="", paths='["logs"]'):
    return write("monitor.toml", monitor_text(traffic, top, paths))


def readiness_of(cli, *arguments):
    done = cli(*arguments, "--json")
    assert done.code == 0, done.err
    return done.json


def records_of(*files):
    """As `check --records` prints them."""
    lines = map(record_line, LogCheck([str(file) for file in files]).records())
    return json.loads(json.dumps(list(lines), default=datetime.isoformat))


def read(*entries):
    """The records of these entries, as JSON Lines."""
    return records_of(write("log.jsonl", entries))
