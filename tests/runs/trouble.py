"""Ways to get a Run into trouble, and out of it."""

import json
import random
import time
from uuid import uuid4

from switchgate.sandbox.provider import Response
from switchgate.schemas.rows import Replay
from switchgate.schemas.run_modes import load_for_run
from switchgate.store.home import Home
from switchgate.store.runs import Run
from switchgate.tasks.budget.approval import pass_gate
from switchgate.tasks.classify.categories import classify_corpus
from switchgate.tasks.ingest.corpus.update import ingest_traffic
from switchgate.tasks.replay.replays import replay_sample
from switchgate.tasks.sample.drawing import store_sample
from tests.team import error


def paused(team):
    result = team.run()
    assert (result.code, result.json["status"], result.json["candidates"]) == (4, "paused", [])
    return result.json["pause_reason"]


def resumed(team, *options):
    team.host.mend()
    result = team.cli("resume", "latest", "--json", *options)
    assert result.code == 0, result.out + result.err
    return result.json


def after(count):
    """Picks every request but the first few."""
    seen = []
    return lambda body: seen.append(body) or len(seen) > count


def stormy(rate, seed=1, slow=1.0):
    """Fails this share of attempts, in every way that a call can. Some are billed all the same."""
    dice = random.Random(seed)

    def cut(response):
        whole = json.dumps(response.body).encode()
        return Response(200, whole[:20], {"Content-Length": str(len(whole)), "Connection": "close"})

    faults = [
        lambda answer: error(429, headers={"retry-after-ms": "5"}),
        lambda answer: error(500),
        lambda answer: error(529),
        lambda answer: error(200, "Provider disconnected", code=502),
        lambda answer: answer() and None,
        lambda answer: cut(answer()),
        lambda answer: time.sleep(slow) or answer(),
    ]
    return lambda request, answer: dice.choice(faults)(answer) if dice.random() < rate else answer()


def sampled(team, home):
    monitor, run = team.ingest(), Run(home, uuid4().hex)
    classify_corpus(home, monitor)
    return run, monitor, store_sample(run, monitor)


def approved(team, pilot=False, **overrides):
    """A Run that has passed the budget gate and called no model, for a test of one stage."""
    run, monitor = Run(Home(), uuid4().hex), load_for_run(team.write(), pilot, **overrides)
    ingest_traffic(run.home, monitor)
    classify_corpus(run.home, monitor)
    pass_gate(run, monitor, store_sample(run, monitor))
    return run


def replayed(team):
    """The candidate's replays in a Run that has no judges and no later stage."""
    run = approved(team.set("contract", compare="exact"))
    replay_sample(run)
    return [one for one in run.rows(Replay) if one.candidate]


def bought_again(team):
    sent = [json.dumps(body) for body in team.host.bodies()]
    return len(sent) - len(set(sent))
