"""A corpus of plain 3 KB lines: ingest beside a bare json.loads, then readiness, plan and audit.

python -m benchmarks.ingest 100000 1000000
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.job import prefect_server

MONITOR = """name = "benchmark"
[traffic]
paths = ["log.jsonl"]
category_field = "metadata.category"
[run]
control = "openai:gpt-5.4-mini"
candidates = ["openai:gpt-6-luna"]
[contract]
compare = "exact"
min_savings = 0.2
monthly_volume = 1000
[budget]
run_ceiling_usd = 100
"""
WORDS = [
    "".join(random.Random(seed).choices("etaoinshrdlucmfwyp", k=2 + seed % 7))
    for seed in range(5000)
]
SYSTEM = " ".join(WORDS[:120])
PROSE = " ".join(random.Random(0).choices(WORDS, k=3_000_000))


def traffic_line(number: int, chance: random.Random) -> str:
    start = chance.randrange(len(PROSE) - 2000)
    question, answer = PROSE[start : start + 700], PROSE[start + 700 : start + 2000]
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": question}]
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": answer},
        "finish_reason": "stop",
    }
    usage = {"prompt_tokens": 400, "completion_tokens": 300}
    line = {
        "id": f"call-{number}",
        "timestamp": "2026-05-31T09:30:00Z",
        "trace_id": f"{number:032x}",
        "request": {"model": "gpt-5.4-mini", "messages": messages, "temperature": 0.2},
        "response": {"model": "gpt-5.4-mini-2026-03-17", "choices": [choice], "usage": usage},
        "metadata": {"category": WORDS[number % 12]},
    }
    return json.dumps(line) + "\n"


def append_lines(log: Path, start: int, stop: int) -> None:
    chance = random.Random(start)
    with log.open("a") as file:
        file.writelines(traffic_line(number, chance) for number in range(start, stop))


def run(folder: Path, command: str, target: str = "monitor.toml") -> tuple[float, float, int, int]:
    """A command's wall and CPU seconds, and its peak megabytes in one process and in all."""
    program = Path(sys.executable).with_name("switchgate")
    home = os.environ | {"SWITCHGATE_HOME": str(folder / "home"), "OPENAI_API_KEY": "unused"}
    started, before, largest, together = time.perf_counter(), os.times(), 0, 0
    child = psutil.Popen(
        [program, command, target], cwd=folder, env=home, stdout=subprocess.DEVNULL
    )
    while child.poll() is None:
        with suppress(psutil.Error):
            sizes = [each.memory_full_info() for each in [child, *child.children(True)]]
            largest = max(largest, *(size.rss >> 20 for size in sizes))
            # Proportional sizes count the libraries that the processes share only once.
            together = max(together, sum(size.pss for size in sizes) >> 20)
        time.sleep(0.1)
    if child.returncode:
        sys.exit(f"switchgate {command} failed")
    after = os.times()
    cpu = after.children_user - before.children_user
    cpu += after.children_system - before.children_system
    return time.perf_counter() - started, cpu, largest, together


def bare_seconds(log: Path) -> float:
    """Of json.loads alone, on lines that are already in memory."""
    seconds = 0.0
    with log.open("rb") as file:
        while lines := file.readlines(2**20):
            started = time.process_time()
            for line in lines:
                json.loads(line)
            seconds += time.process_time() - started
    return seconds


def measure(lines: int) -> tuple[float, float]:
    """Print one size's figures, and return the CPU seconds of ingest and of json.loads."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "monitor.toml").write_text(MONITOR)
        log = folder / "log.jsonl"
        append_lines(log, 0, lines)
        print(f"{lines:,} lines of {log.stat().st_size // lines:,} bytes")
        bare, first = bare_seconds(log), run(folder, "ingest")
        figures = {"ingest": first, "nothing new": run(folder, "ingest")}
        figures |= {command: run(folder, command) for command in ("readiness", "plan", "audit")}
        append_lines(log, lines, lines + lines // 100)
        figures["audit, 1% new"] = run(folder, "audit")
    for work, (wall, cpu, largest, together) in figures.items():
        print(
            f"  {work:14} {wall:6.1f} s  {cpu:6.1f} s of CPU  {largest:5} MB, {together:5} in all"
        )
    return first[1], bare


def main(small: int = 100_000, large: int = 1_000_000) -> None:
    with prefect_server() as url:
        os.environ["PREFECT_API_URL"] = url
        sizes = zip(measure(small), measure(large), strict=True)
    ours, bare = ((more - less) / (large - small) * 1e6 for less, more in sizes)
    print(f"Each further line: {ours:.0f} us, {ours / bare:.1f} times json.loads ({bare:.0f} us)")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
