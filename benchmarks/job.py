"""The job that Runs are timed on: a control, one candidate, and three judges in both orders."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.slow_host import WAIT_SECONDS, Host

SWITCHGATE = Path(sys.executable).with_name("switchgate")
MODELS = ("control", "candidate", "judge-1", "judge-2", "judge-3")
SYSTEM = "You are the support assistant of a shop. Answer briefly, and promise nothing. " * 5
WORDS = [f"{number:06x}" for number in range(0, 0xFFFFFF, 997)]
MONITOR = """name = "benchmark"
[traffic]
paths = ["log.jsonl"]
[run]
control = "control"
candidates = ["candidate"]
judges = ["judge-1", "judge-2", "judge-3"]
sample_size = {prompts}
concurrency = {in_flight}
[contract]
min_savings = "none"
monthly_volume = 1000
[budget]
run_ceiling_usd = 1000
"""
ENTRY = """[models.{name}]
base_url = "{url}"
model = "{name}"
vendor = "maker of {name}"
input_price = 1
output_price = 1
simulated = true
"""


class Figures(NamedTuple):
    wall: float
    cpu: float
    megabytes: int
    calls: int

    def ideal(self, in_flight: int) -> float:
        return self.calls * WAIT_SECONDS / in_flight

    def __str__(self) -> str:
        return "{:6.1f} s  {:5.1f} s of CPU  {:4} MB  {:6,} calls".format(*self)


def conversations(count: int) -> list[list[dict[str, str]]]:
    asked = (f"Where is my order {10_000 + number}? It is a week late." for number in range(count))
    return [
        [{"role": "system", "content": SYSTEM}, {"role": "user", "content": one}] for one in asked
    ]


def timed(command: Sequence[object], folder: Path, host: Host, env: Mapping[str, str]) -> Figures:
    """A whole process, with the children that it waits for."""
    with (folder / "output").open("w") as output:
        began, before = time.perf_counter(), len(host.calls)
        process = subprocess.Popen(
            [*map(str, command)], cwd=folder, env=os.environ | env, stdout=output, stderr=output
        )
        _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed:\n{(folder / 'output').read_text()[-3000:]}")
    wall, cpu = time.perf_counter() - began, used.ru_utime + used.ru_stime
    return Figures(wall, cpu, used.ru_maxrss >> 10, len(host.calls) - before)


def with_document(messages: list[dict[str, str]], dice: random.Random) -> list[dict[str, str]]:
    """With 50 to 200 KB of text of its own, as a retrieval step would add."""
    size = dice.randint(50_000, 200_000)
    document = " ".join(dice.choices(WORDS, k=size // 7))
    return [messages[0], {"role": "user", "content": f"{messages[1]['content']}\n\n{document}"}]


def write_job(folder: Path, url: str, prompts: int, in_flight: int, is_long: bool = False) -> None:
    dice = random.Random(0)
    with (folder / "log.jsonl").open("w") as log:
        for one in conversations(prompts):
            messages = with_document(one, dice) if is_long else one
            log.write(json.dumps({"request": {"model": "control", "messages": messages}}) + "\n")
    entries = "".join(ENTRY.format(name=name, url=url) for name in MODELS)
    settings = MONITOR.format(prompts=prompts, in_flight=in_flight)
    (folder / "monitor.toml").write_text(settings + entries)


def switchgate(
    host: Host, prompts: int, in_flight: int, prefect_url: str | None, *, is_long: bool = False
) -> Figures:
    """From the log to the report, in a new home: ingest and Great Expectations are included."""
    with tempfile.TemporaryDirectory() as name:
        write_job(Path(name), host.url, prompts, in_flight, is_long)
        env = {"SWITCHGATE_HOME": name} | ({"PREFECT_API_URL": prefect_url} if prefect_url else {})
        return timed([SWITCHGATE, "run", "monitor.toml"], Path(name), host, env)


@contextmanager
def prefect_server() -> Iterator[str]:
    """It also leaves a database in place for the embedded server."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PREFECT_HOME"] = folder
        os.environ.pop("PREFECT_API_URL", None)
        import switchgate  # noqa: F401 (turns Prefect's analytics off)

        from prefect.server.api.server import SubprocessASGIServer  # isort: skip

        server = SubprocessASGIServer()
        server.start()
        try:
            yield server.api_url
        finally:
            server.stop()
