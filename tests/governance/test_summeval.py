"""Agreement among SummEval's three expert annotators, under each meaning of agreement."""

import json
from itertools import combinations
from statistics import fmean

import pytest

from tests.governance.steward import LONG, write_sheet
from tests.public_data import public_data

pytestmark = pytest.mark.slow

ROWS = [json.loads(line) for line in public_data("summeval/expert_scores.jsonl").open()]
# Coherence, consistency, fluency, relevance and all, in percent.
KNOWN = {
    "exact": [34.6, 88.8, 82.0, 36.3, 60.4],
    "within-one": [77.1, 97.7, 94.2, 84.7, 88.4],
    "pass:4": [69.8, 97.8, 92.6, 67.7, 82.0],
}


def agreement(cli, experts, meaning):
    rows = [
        [one["item_id"], name, one["dimension"], one["scores"][name]]
        for one in ROWS
        for name in experts
    ]
    file = write_sheet("scores.csv", [LONG, *rows])
    found = cli("drift", file, "--fresh", experts[0], "--agreement", meaning, "--json").json
    return [*found["dimensions"].values(), found["overall"]]


@pytest.mark.parametrize("meaning", KNOWN)
def test_the_mean_over_the_three_pairs(cli, meaning):
    pairs = [agreement(cli, pair, meaning) for pair in combinations(("e0", "e1", "e2"), 2)]

    assert [100 * fmean(one) for one in zip(*pairs, strict=True)] == pytest.approx(
        KNOWN[meaning], abs=0.051
    )
