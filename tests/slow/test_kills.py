"""A Run killed at any moment ends as if it had not been."""

import json
import random
import time
from collections import Counter

import pytest

from switchgate.schemas.rows import Pair
from switchgate.store.home import Home
from switchgate.store.runs import list_runs
from switchgate.store.spend import spend_of
from tests.processes import start
from tests.team import CANDIDATE, answering, error, traffic

pytestmark = pytest.mark.slow

CONCURRENCY = 32
# A stage has begun once the stage before it has left this behind.
SIGNS = {
    "ingest": "switchgate.db",
    "classify": "corpora/*/*/part-*.parquet",
    "sample": "corpora/*/*/categories/*.parquet",
    "gate": "runs/*/sample.parquet",
    "trials": "runs/*/snapshot.json",
    "storing answers": "runs/*/text/answers.parquet",
    "storing pairs": "runs/*/text/reasons.parquet",
    "decide": "runs/*/pairs.parquet",
    "report": "runs/*/decision.json",
}


def moments(calls):
    """Twenty of them: the start of each stage, and seeded points among the calls."""
    dice = random.Random(20)
    return [*SIGNS, *sorted(dice.sample(range(4, 300), 5) + dice.sample(range(300, calls), 6))]


def kill_at(moment, process, team):
    def has_come():
        if isinstance(moment, int):
            return len(team.host.received) >= moment
        return any(Home().home.glob(SIGNS[moment]))

    while not has_come():
        assert process.poll() is None, process.communicate()
        time.sleep(0.001)
    process.kill()
    process.communicate()
    assert process.returncode == -9


def test_a_run_killed_at_twenty_moments_ends_with_the_same_pairs_and_decision(
    team, cli, prefect_url, monkeypatch
):
    team.log(traffic(general=900, refunds=60)).set("run", sample_size=150, concurrency=CONCURRENCY)
    team.set("categories.refunds", label="refunds").set("contract", critical=["refunds"])
    team.host.script(CANDIDATE, answering("Sure:", wrong=lambda question: "33" in question))
    team.host.delay = 0.05
    whole, pairs, calls = team.run().json, team.stored().rows(Pair), len(team.host.received)
    bought_again = Counter()

    for moment in moments(calls):
        monkeypatch.setenv("SWITCHGATE_HOME", str(team.folder / f"home {moment}"))
        team.host.received.clear()
        team.host.charges.clear()
        kill_at(moment, start(prefect_url, "run", team.file), team)

        # Killed before the gate approved it, there is no Run to resume and nothing was spent.
        again = cli("resume", "latest", "--json") if list_runs(Home()) else team.run()

        assert again.json["decision_hash"] == whole["decision_hash"], moment
        assert team.stored().rows(Pair) == pairs
        assert again.json["spend"]["usd"] >= team.host.bill - 1e-9
        bought_again[moment] = len(team.host.received) - calls

    print(json.dumps(bought_again))
    assert len(bought_again) == 20
    assert 0 < max(bought_again.values()) <= CONCURRENCY


def test_one_run_killed_twenty_times_under_a_tight_ceiling_never_passes_it(
    team, cli, prefect_url, monkeypatch
):
    """Each resume may spend only a little more, so kills meet calls that wait at the ceiling."""
    team.log(traffic(general=300)).set("run", sample_size=150, concurrency=8)
    team.set("models.big", max_output_tokens=200).set("models.small", max_output_tokens=200)
    team.host.delay = 0.02
    whole, calls, dice = team.run().json, len(team.host.received), random.Random(20)
    monkeypatch.setenv("SWITCHGATE_HOME", str(team.folder / "killed"))
    team.host.charges.clear()
    team.host.fail(CANDIDATE, error(402))
    assert team.run().code == 4
    team.host.mend()

    for _ in range(20):
        ceiling = spend_of(team.stored()).usd + 0.03
        moment = len(team.host.received) + dice.randint(1, 20)
        kill_at(moment, start(prefect_url, "resume", "latest", "--ceiling", ceiling), team)
        assert team.host.bill <= spend_of(team.stored()).usd + 1e-9 <= ceiling + 2e-9

    ended = cli("resume", "latest", "--json", "--ceiling", 25).json
    assert ended["decision_hash"] == whole["decision_hash"]
    assert calls < len(team.host.charges) <= calls + 20 * 8


def test_a_killed_sequential_run_reads_the_same_pairs_and_ends_alike(
    team, cli, prefect_url, monkeypatch
):
    team.log(traffic(general=900, refunds=90)).set("run", sample_size=400)
    team.set("categories.refunds").set("contract", critical=["refunds"], design="sequential")
    team.host.script(CANDIDATE, answering("Sure:", wrong=lambda question: "33" in question))
    whole, pairs, calls = team.run().json, team.stored().rows(Pair), len(team.host.received)

    for moment in (calls // 4, calls // 2, 3 * calls // 4):
        monkeypatch.setenv("SWITCHGATE_HOME", str(team.folder / f"home {moment}"))
        team.host.received.clear()
        kill_at(moment, start(prefect_url, "run", team.file), team)

        (again,) = cli("resume", "latest", "--json").json["candidates"]

        assert again["gates"] == whole["candidates"][0]["gates"], moment
        assert team.stored().rows(Pair) == pairs
