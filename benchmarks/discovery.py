"""Discovery on BANKING77's test questions: how well it finds their 77 intents, and how fast.

    python -m benchmarks.discovery FOLDER [--embeddings] [--records N]

FOLDER holds utterances.jsonl, with `text` and `intent`. The data and its labels are PolyAI's
(Casanueva, Temcinas, Gerz, Henderson and Vulic, 2020; CC BY 4.0).
"""

import json
import random
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import cyclopts
from sklearn.metrics import normalized_mutual_info_score

from switchgate.schemas.monitor_file import load_monitor
from switchgate.store.home import Home
from switchgate.store.scope import categorized
from switchgate.tasks.classify.categories import classify_corpus
from switchgate.tasks.classify.discovery import discover, embedding_model
from switchgate.tasks.ingest.corpus.update import ingest_traffic

MONITOR = """
name = "bank"
traffic.paths = ["questions.jsonl"]
run.control = "ollama:unused"
contract = { min_savings = "none", monthly_volume = 1 }
budget.run_ceiling_usd = 0
"""


class Result(NamedTuple):
    # Records that join no cluster count as one more cluster.
    nmi: float
    clusters: int
    uncategorized: int
    seconds: float


def measure(data: Path, work: Path, embeddings: bool = False, records: int = 0) -> Result:
    known = [json.loads(line) for line in (data / "utterances.jsonl").read_bytes().splitlines()]
    questions = _enlarged(known, records) if records else known
    lines = (
        {"id": str(at), "request": {"messages": [{"role": "user", "content": one["text"]}]}}
        for at, one in enumerate(questions)
    )
    (work / "questions.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    (work / "monitor.toml").write_text(MONITOR)
    home, monitor = Home(home=work / "home"), load_monitor(work / "monitor.toml")
    ingest_traffic(home, monitor)
    start = time.perf_counter()
    found = discover(home, monitor, 77, embedding_model(None) if embeddings else None)
    seconds = time.perf_counter() - start
    stored = categorized(classify_corpus(home, monitor), monitor).sort("line").select("category")
    nmi = normalized_mutual_info_score(
        [one["intent"] for one in questions], stored.collect()["category"]
    )
    return Result(nmi, len(found.proposed), found.uncategorized, seconds)


def _enlarged(known: list[dict], records: int) -> list[dict]:
    """Each made of three questions of one intent, so that hardly any two are the same."""
    dice, by_intent = random.Random(0), {}
    for one in known:
        by_intent.setdefault(one["intent"], []).append(one["text"])
    intents = dice.choices(list(by_intent), k=records)
    return [{"intent": one, "text": " ".join(dice.sample(by_intent[one], 3))} for one in intents]


def main(data: Path, /, *, embeddings: bool = False, records: int = 0) -> None:
    with tempfile.TemporaryDirectory() as work:
        print(measure(data, Path(work), embeddings, records))


if __name__ == "__main__":
    cyclopts.run(main)
