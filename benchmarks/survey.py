"""A survey beside the ingest of the same log, in which no two system prompts are the same.

python -m benchmarks.survey 100000 1000000
"""

import json
import random
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.ingest import MONITOR, PROSE, WORDS, run, traffic_line

START = datetime(2026, 5, 4, tzinfo=UTC)


def system_prompt(number: int, chance: random.Random) -> str:
    """Of ten calls, eight are chats, one has retrieved passages, and one follows no pattern."""
    start = chance.randrange(len(PROSE) - 6000)
    if number % 10 == 0:
        passages = PROSE[start : start + chance.randrange(500, 6000)]
        return f"You answer for Acme. Use these passages.\nContext:\n{passages}\nCite each source."
    if number % 10 == 1:
        return PROSE[start : start + 400]
    name = chance.choice(WORDS).capitalize()
    return f"You answer for Acme. The customer is {name}, with id {number}. Keep answers short."


def write_log(log: Path, lines: int) -> None:
    chance = random.Random(0)
    with log.open("w") as file:
        for number in range(lines):
            line = json.loads(traffic_line(number, chance))
            line["request"]["messages"][0]["content"] = system_prompt(number, chance)
            line["timestamp"] = (START + timedelta(days=60 * number / lines)).isoformat()
            line["latency_ms"] = chance.lognormvariate(7, 0.5)
            file.write(json.dumps(line) + "\n")


def measure(lines: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "monitor.toml").write_text(MONITOR)
        write_log(log := folder / "log.jsonl", lines)
        print(f"{lines:,} lines of {log.stat().st_size // lines:,} bytes")
        for command, target in (("survey", "log.jsonl"), ("ingest", "monitor.toml")):
            wall, cpu, largest, together = run(folder, command, target)
            memory = f"{largest:5} MB, {together:5} in all"
            print(f"  {command:7} {wall:6.1f} s  {cpu:6.1f} s of CPU  {memory}", flush=True)


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or (100_000, 1_000_000)):
        measure(size)
