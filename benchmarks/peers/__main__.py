"""Switchgate, Inspect and promptfoo on one job, in turn, each as a whole process.

python -m benchmarks.peers PATH/TO/inspect PATH/TO/promptfoo

Install the peers outside this project: `inspect-ai` and `openai` with pip, `promptfoo` with npm.
"""

import json
import shutil
import socket
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.job import MODELS, Figures, conversations, prefect_server, switchgate, timed
from benchmarks.slow_host import Host, slow_host

PROMPTS, IN_FLIGHT, ROUNDS = 150, 32, 3


def inspect(program: str, host: Host, folder: Path, env: dict[str, str]) -> Figures:
    (folder / "conversations.json").write_text(json.dumps(conversations(PROMPTS)))
    shutil.copy(Path(__file__).with_name("inspect_task.py"), folder)
    limits = ["--max-samples", IN_FLIGHT, "--max-connections", IN_FLIGHT, "--display", "none"]
    command = [program, "eval", "inspect_task.py", "--model", "openai-api/mock/control", *limits]
    return timed(command, folder, host, env | {"MOCK_BASE_URL": host.url, "MOCK_API_KEY": "none"})


def promptfoo(program: str, host: Host, folder: Path, env: dict[str, str]) -> Figures:
    """In two passes, as its own pairwise assertion takes one judge and runs serially."""
    off = ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")
    env = env | {f"PROMPTFOO_DISABLE_{name}": "1" for name in off}
    env |= {"PROMPTFOO_ASSERTIONS_MAX_CONCURRENCY": "1", "PROMPTFOO_CONFIG_DIR": str(folder)}

    def provider(name: str) -> dict:
        return {"id": f"openai:chat:{name}", "config": {"apiBaseUrl": host.url, "apiKey": "none"}}

    def one_pass(model: str, tests: list[dict]) -> Figures:
        config = {"prompts": ["{{messages}}"], "providers": [provider(model)], "tests": tests}
        (folder / "config.json").write_text(json.dumps(config))
        options = ["-j", IN_FLIGHT, "--no-cache", "--no-table", "-o", "results.json"]
        return timed([program, "eval", "-c", "config.json", *options], folder, host, env)

    first = one_pass(
        "control", [{"vars": {"messages": json.dumps(c)}} for c in conversations(PROMPTS)]
    )
    rubrics = [
        {"type": "llm-rubric", "value": value, "provider": provider(judge)}
        for judge in MODELS[2:]
        for value in ("It is no worse than: {{control}}", "This is no better: {{control}}")
    ]
    results = json.loads((folder / "results.json").read_text())["results"]["results"]
    tests = [
        {"vars": one["vars"] | {"control": one["response"]["output"]}, "assert": rubrics}
        for one in results
    ]
    second = one_pass("candidate", tests)
    both = Figures(*map(sum, zip(first, second, strict=True)))
    return both._replace(megabytes=max(first.megabytes, second.megabytes))


def offline(peer: Callable[..., Figures], program: str, host: Host) -> Figures:
    """Whatever a peer sends beyond loopback goes to a port of ours that refuses it."""
    with socket.socket() as closed, tempfile.TemporaryDirectory() as folder:
        closed.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        env = {"HTTPS_PROXY": proxy, "HTTP_PROXY": proxy, "NO_PROXY": "127.0.0.1"}
        env |= {name.lower(): value for name, value in env.items()}
        return peer(program, host, Path(folder), env)


def main(inspect_program: str, promptfoo_program: str) -> None:
    with prefect_server() as url, slow_host() as host:
        tools = {
            "Switchgate, server up": lambda: switchgate(host, PROMPTS, IN_FLIGHT, url),
            "Switchgate, embedded": lambda: switchgate(host, PROMPTS, IN_FLIGHT, None),
            "Inspect": lambda: offline(inspect, inspect_program, host),
            "promptfoo": lambda: offline(promptfoo, promptfoo_program, host),
        }
        rounds = [{name: run() for name, run in tools.items()} for _ in range(ROUNDS)]
    for name in tools:
        least, median, most = sorted(one[name] for one in rounds)
        print(f"{name:22} {median}  ({least.wall:.1f} to {most.wall:.1f} s)")


if __name__ == "__main__":
    main(*sys.argv[1:])
