"""Public data sets with known answers, as whole Runs."""

import gzip
import json
import random

import pytest

from tests.extractors.helpers import by_number, line
from tests.public_data import public_data
from tests.slow.servers import chat_models, llama_cpp
from tests.slow.test_real_models import stand_in
from tests.team import CANDIDATE, CONTROL

pytestmark = pytest.mark.slow


def test_mmlu_gives_the_recorded_accuracies_within_their_bounds(team):
    """Only whether each model was right is recorded, so the key is made up and the host acts it."""
    with gzip.open(public_data("mmlu/outcomes.jsonl.gz"), "rt") as file:
        rows = list(map(json.loads, file))

    def acting(column):
        return by_number(lambda number: "ABCD"[(number + (not rows[number][column])) % 4])

    def asked(number, row):
        messages = [{"role": "user", "content": f"Question {number}. {row['prompt']}"}]
        return line(number, None, "ABCD"[number % 4], row["subject"], messages=messages)

    team.log([asked(*one) for one in enumerate(rows)])
    team.host.script(CONTROL, acting("gpt4_right"))
    team.host.script(CANDIDATE, acting("mixtral_right"))
    team.set("traffic", truth_field="metadata.expected").set("run", sample_size=2000)
    team.set("models.big", max_output_tokens=8).set("models.small", max_output_tokens=8)

    mixtral = team.decide()

    known = mixtral["known_answers"]
    print(json.dumps([known["control"], known["candidate"], mixtral["pairs"]]))
    assert known["control"]["lower"] < 0.806 < known["control"]["upper"] < 0.84
    assert 0.64 < known["candidate"]["lower"] < 0.681 < known["candidate"]["upper"]
    assert mixtral["verdict"] == "hold"


def test_banking77_as_a_labelling_task_on_llama_cpp(team):
    text = public_data("banking77/utterances.jsonl").read_text()
    rows = list(map(json.loads, text.splitlines()))
    # All 77 would be beyond models of this size.
    intents = random.Random(1).sample(sorted({row["intent"] for row in rows}), 6)
    system = f"Give the intent of the customer's message, as JSON. One of: {', '.join(intents)}."
    schema = {
        "type": "object",
        "properties": {"intent": {"enum": intents}},
        "required": ["intent"],
        "additionalProperties": False,
    }
    wanted = {"type": "json_schema", "json_schema": {"name": "label", "schema": schema}}

    def asked(number, row):
        messages = [{"role": "system", "content": system}, {"role": "user", "content": row["text"]}]
        settings = {"response_format": wanted, "temperature": 0}
        return line(number, truth=row["intent"], messages=messages, **settings)

    team.log([asked(number, row) for number, row in enumerate(rows) if row["intent"] in intents])
    team.set("traffic", truth_field="metadata.expected")
    smallest, larger = chat_models()[:2]
    with llama_cpp(larger) as big, llama_cpp(smallest) as small:
        team.settings["models"] = {
            "big": stand_in("big", big, 1.0, 40, aliases=[larger.name]),
            "small": stand_in("small", small, 0.2, 40, aliases=[smallest.name]),
        }
        decision = team.set("run", judges=[], sample_size=40, concurrency=1).decide()

    known, pairs = decision["known_answers"], decision["pairs"]
    print(team.cli("report", "latest", "--markdown").out)
    assert {one["label"] for one in known["confusion"]} == set(intents)
    right = [
        sum(one[side]["right"] for one in known["confusion"]) for side in ("control", "candidate")
    ]
    assert right[0] - right[1] == pairs["loss"] - pairs["win"]
    assert known["control"]["estimate"] == pytest.approx(right[0] / 40)
    assert known["control"]["lower"] > 1 / len(intents)
