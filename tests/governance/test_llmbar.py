"""LLMBar's recorded judge replies, served as judges, give the paper's accuracies."""

import gzip
import json

import pytest

from switchgate.sandbox.judges import shown_in
from tests.governance.steward import asking
from tests.public_data import public_data

pytestmark = pytest.mark.slow

LLMBAR = public_data("llmbar")
ITEMS = [json.loads(line) for line in (LLMBAR / "items.jsonl").read_bytes().splitlines()]


def recorded(judge):
    """The recorded choice, in the form that our judge prompt asks for."""
    texts = {one["item_id"]: (one["prompt"], one["output_1"], one["output_2"]) for one in ITEMS}
    replies = {}
    for line in gzip.decompress((LLMBAR / "verdicts.jsonl.gz").read_bytes()).splitlines():
        if (one := json.loads(line))["judge"] == judge and one["style"] == "Vanilla":
            prompt, *outputs = texts[one["item_id"]]
            verdict = {"first": "A>B", "second": "B>A"}.get(one["position"])
            said = json.dumps({"reason": one["raw"], "verdict": verdict}) if verdict else "Neither."
            replies[tuple(map(str.strip, (prompt, *outputs[:: -1 if one["swapped"] else 1])))] = (
                said
            )
    return lambda request: replies[tuple(map(str.strip, shown_in(request)))]


def test_the_published_accuracies(steward, host):
    host.script("j1-2026", recorded("GPT-4"))
    host.script("j2-2026", recorded("ChatGPT"))
    steward.team.set("run", judges=["j1", "j2"])

    result = steward.calibrates(
        {
            "id": one["item_id"],
            "messages": asking(one["prompt"]),
            "a": one["output_1"],
            "b": one["output_2"],
            "better": "ab"[one["gold"] - 1],
            "failure_category": one["subset"] if one["adversarial"] else None,
        }
        for one in ITEMS
    )

    judges = result.json["judges"]
    shares = [
        [round(100 * one[name], 1) for name in ("natural", "adversarial", "overall")]
        for one in judges
    ]
    assert shares == [[95.5, 81.0, 84.5], [81.5, 27.0, 40.0]]
    assert [one["passed"] for one in judges] == [True, False]
    subsets = {
        name: round(100 * one["rate"], 1) for name, one in judges[0]["failure_categories"].items()
    }
    assert subsets == {"neighbor": 78.7, "gptinst": 86.4, "gptout": 77.7, "manual": 80.4}
    assert result.json["spend"]["calls"] == len(host.received) == 2 * 2 * 419
