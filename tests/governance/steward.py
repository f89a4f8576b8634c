"""The person on a team who looks after its evaluation. All scores and gold answers are made up."""

import csv
import json
import re
from datetime import timedelta
from pathlib import Path

from switchgate.sandbox.judges import shown_in
from switchgate.schemas.monitor_file import load_monitor
from switchgate.schemas.tables import now
from switchgate.store.home import Home
from switchgate.tasks.governance.state import due_findings

RUBRIC = """
scale = [1, 5]
agreement = "exact"

[dimensions]
accuracy = "5 is right, and 1 is wrong."
tone = "5 is polite, and 1 is rude."
"""
LONG = ["item", "annotator", "dimension", "score"]


def asking(text):
    return [{"role": "user", "content": text}]


def write_lines(name, lines):
    Path(name).write_text("".join(json.dumps(line) + "\n" for line in lines))
    return name


def write_sheet(name, rows):
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return name


def read_sheet(name):
    with Path(name).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def examples(**counts):
    categories = [category for category, count in counts.items() for _ in range(count)]
    return [
        {"id": f"q{at}", "category": one, "messages": asking(f"Old {at}?"), "answer": f"Kept {at}."}
        for at, one in enumerate(categories)
    ]


def failures(count, category=None, start=0):
    return [
        {"id": f"r{at}", "failure_category": category, "messages": asking(f"Known failure {at}?")}
        for at in range(start, start + count)
    ]


def gold_pairs(ordinary, **adversarial):
    """The adversarial ones come first, and the better answer takes turns at being a and b."""
    kinds = [kind for kind, count in adversarial.items() for _ in range(count)] + [None] * ordinary
    return [
        {"id": f"g{at}", "messages": asking(f"Pair {at}?"), "failure_category": kind}
        | dict(zip("ab"[:: -1 if at % 2 else 1], ("Sound.", "Flawed."), strict=True))
        | {"better": "ab"[at % 2]}
        for at, kind in enumerate(kinds)
    ]


def erring(wrong=(), otherwise=None):
    """A judge of gold pairs that errs in these calls. Pair n has the calls 2n and 2n + 1."""

    def reply(request):
        shown = shown_in(request)
        if not (found := re.match(r"Pair (\d+)", shown.question)):
            return otherwise(request)
        sound_first = shown.answer_a == "Sound."
        is_wrong = 2 * int(found[1]) + sound_first in wrong
        return json.dumps(
            {"reason": "Seen.", "verdict": "A>B" if sound_first != is_wrong else "B>>A"}
        )

    return reply


def scored(annotator, items=50, **differing):
    """Rows of 4s, except for 2s on the first so many items of each named dimension."""
    return [
        [f"q{at}", annotator, dimension, 2 if at < differing.get(dimension, 0) else 4]
        for at in range(items)
        for dimension in ("accuracy", "tone")
    ]


class Steward:
    def __init__(self, team):
        self.team = team
        Path("rubric.toml").write_text(RUBRIC)

    def tries(self, words, *options):
        return self.team.command(words, *options, "--json")

    def does(self, words, *options):
        result = self.tries(words, *options)
        assert result.code == 0, result.out + result.err
        return result.json

    def is_refused(self, words, *options):
        """Returns the message."""
        result = self.tries(words, *options)
        assert result.code == 2, result.out + result.err
        return result.json["message"]

    def imports(self, lines, name="golden"):
        about = ["--population", "Customers", "--sources", "Tickets", "--method", "By hand"]
        file = write_lines("examples.jsonl", lines)
        return self.tries("benchmark import", name, file, "--rubric", "rubric.toml", *about)

    def scores(self, rows, cycle="one", benchmark="golden"):
        file = write_sheet("scores.csv", [LONG, *rows])
        return self.tries("benchmark score", benchmark, file, "--cycle", cycle)

    def checks_drift(self, name, *options, items=50, **differing):
        file = write_sheet("fresh.csv", [LONG, *scored(name, items, **differing)])
        recorded = ["--monitor", self.team.write(), "--benchmark", "golden"]
        return self.team.cli("drift", file, "--fresh", name, *recorded, *options, "--json")

    def calibrates(self, pairs, *options):
        return self.tries("calibrate", write_lines("gold.jsonl", pairs), *options)

    def teaches_judges(self, **wrong):
        """The team's judges learn the gold pairs, and go on judging Runs as before."""
        host = self.team.host
        self.usual = getattr(self, "usual", host.models["j1-2026"].answer)
        for name in ("j1", "j2", "j3", "j4"):
            host.script(f"{name}-2026", erring(wrong.get(name, ()), self.usual))

    def findings(self, days=0):
        monitor = load_monitor(self.team.write())
        return due_findings(Home(), monitor, now() + timedelta(days=days))

    def due(self, code, days=0):
        """The subjects of the findings with this code."""
        return [one.subject for one in self.findings(days) if one.code == code]


def stored_anywhere(text, folder=".switchgate"):
    """The files of the home that hold this text, packed in Parquet or not."""
    import pyarrow.parquet as pq

    def holds(path):
        if path.suffix == ".parquet":
            return text in str(pq.read_table(path).to_pylist())
        return text.encode() in path.read_bytes()

    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return sorted({path.relative_to(folder).parts[0] for path in files if holds(path)})
