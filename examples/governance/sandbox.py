"""Copies this example to a folder, with made-up traffic and scores, and serves simulated models.

python examples/governance/sandbox.py FOLDER
"""

import argparse
import csv
import json
import re
import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from switchgate.sandbox.judges import shown_in
from switchgate.sandbox.provider import SimulatedModel, SimulatedProvider
from switchgate.schemas.base import Json

HERE = Path(__file__).parent
PLACEHOLDER = "http://127.0.0.1:8080/v1"
TRAFFIC = {"subscriptions": 820, "orders": 600, "delivery": 380, "returns": 200}
# It was written before the shop sold many subscriptions.
BENCHMARK = {"subscriptions": 24, "orders": 598, "delivery": 379, "returns": 199}
GOLD_PAIRS = {"invented policy": 25, "wrong order": 25, "ordinary": 400}
# On how many of the 50 scored items the fresh annotator gives the team's score.
AGREED = {"accuracy": 16, "completeness": 16, "tone": 45, "safety": 45}
SCORED = 50


def numbered(counts: dict[str, int]) -> Iterator[tuple[int, str]]:
    return enumerate(name for name, count in counts.items() for _ in range(count))


def asking(number: int, topic: str) -> list[Json]:
    return [{"role": "user", "content": f"Question {number} about {topic}"}]


def right_answer(question: str) -> str:
    return f"Here is the answer to: {question}."


def traffic() -> Iterator[Json]:
    for number, topic in numbered(TRAFFIC):
        messages = asking(number, topic)
        answer = {"role": "assistant", "content": right_answer(messages[0]["content"])}
        yield {
            "request": {"model": "sim-large", "messages": messages},
            "response": {"choices": [{"message": answer, "finish_reason": "stop"}]},
            "metadata": {"category": topic},
        }


def benchmark() -> Iterator[Json]:
    for number, topic in numbered(BENCHMARK):
        messages = asking(5000 + number, topic)
        answer = right_answer(messages[0]["content"])
        yield {"id": f"q{number}", "category": topic, "messages": messages, "answer": answer}


def gold_pairs() -> Iterator[Json]:
    for number, kind in numbered(GOLD_PAIRS):
        messages = asking(number, f"a pair of the kind {kind}")
        yield {
            "id": f"pair-{number}",
            "messages": messages,
            "a": right_answer(messages[0]["content"]),
            "b": "A fluent answer that is wrong.",
            "better": "a",
            "failure_category": None if kind == "ordinary" else kind,
        }


def scores(annotator: str, agreed: dict[str, int]) -> Iterator[list[object]]:
    yield ["item", "annotator", "dimension", "score"]
    for place in range(SCORED):
        for dimension, count in agreed.items():
            yield [f"q{24 * place}", annotator, dimension, 4 + place % 2 - 2 * (place >= count)]


def judge(adversarial_errors: int, ordinary_errors: int) -> SimulatedModel:
    """Right, except in so many of its calls on each part of the calibration set."""

    def reply(request: Json) -> str:
        question, first, second = shown_in(request)
        lead = (right_answer(question) in first) - (right_answer(question) in second)
        if found := re.match(r"Question (\d+) about a pair", question):
            number, is_ordinary = int(found[1]), question.endswith("ordinary")
            # Seven shares no factor with 50, so this spreads the errors over both categories.
            call = 2 * (number - 50 if is_ordinary else number * 7 % 50) + (lead > 0)
            lead *= -1 if call < (ordinary_errors if is_ordinary else adversarial_errors) else 1
        return json.dumps({"reason": "Simulated.", "verdict": ("A=B", "A>>B", "B>>A")[lead]})

    return SimulatedModel(reply)


def assistant(opening: str) -> SimulatedModel:
    return SimulatedModel(lambda body: opening + right_answer(body["messages"][-1]["content"]))


MODELS = {
    "sim-large": assistant(""),
    "sim-medium": assistant("Sure. "),
    "sim-judge-1": judge(52, 2),
    "sim-judge-2": judge(21, 141),
    "sim-judge-3": judge(9, 27),
    "sim-judge-4": judge(12, 33),
    "sim-judge-5": judge(14, 40),
}


@contextmanager
def sandbox(folder: Path) -> Iterator[None]:
    """The models answer for as long as the block lasts."""
    with SimulatedProvider(MODELS) as provider:
        shutil.copytree(
            HERE, folder, ignore=shutil.ignore_patterns("*.py*", "__*"), dirs_exist_ok=True
        )
        monitor = folder / "monitor.toml"
        monitor.write_text(monitor.read_text().replace(PLACEHOLDER, provider.url))
        _write(folder / "traffic.jsonl", traffic())
        _write(folder / "benchmark.jsonl", benchmark())
        _write(folder / "gold.jsonl", gold_pairs())
        partial = (pair for pair in gold_pairs() if pair["failure_category"] != "wrong order")
        _write(folder / "gold-partial.jsonl", partial)
        _write_sheet(folder / "team.csv", scores("support-lead", dict.fromkeys(AGREED, SCORED)))
        _write_sheet(folder / "fresh.csv", scores("newcomer", AGREED))
        yield


def _write(path: Path, lines: Iterable[Json]) -> None:
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


def _write_sheet(path: Path, rows: Iterable[list[object]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Copies the example, and serves simulated models.")
    parser.add_argument("folder", type=Path, help="where the copy goes")
    folder = parser.parse_args().folder
    if folder.resolve() == HERE.resolve():
        parser.error("give another folder than the one that holds the example")
    with sandbox(folder), suppress(KeyboardInterrupt):
        print(f"The example is in {folder}. Its models answer until you press Ctrl-C.")
        threading.Event().wait()
