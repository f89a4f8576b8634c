"""One gateway and one routine for a Run: what is bought, in which order, and only once."""

import threading
import time

import pytest

from switchgate.gateway import running as gateway
from switchgate.gateway.running import running, side_by_side
from switchgate.gateway.spool import Spool
from switchgate.sandbox.judges import shown_in
from switchgate.schemas.errors import InputError, RunPaused
from switchgate.schemas.rows import DrawText, Pair, Replay
from switchgate.store import rows
from switchgate.store.spend import spend_of
from switchgate.tasks.engine import rules
from switchgate.tasks.engine.engine import engine_for
from switchgate.tasks.judge.pairs import judge_pairs
from switchgate.tasks.replay.replays import replay_sample
from tests.runs.trouble import after, approved, bought_again, sampled
from tests.team import (
    CANDIDATE,
    CONTROL,
    JUDGES,
    always,
    answering,
    error,
    number_in,
    traffic,
)

BLIND = always("A=B")


def test_a_failed_panel_check_buys_nothing_for_its_candidate_and_makes_no_repeat(team):
    team.log(traffic(general=100)).set("run", sample_size=100)
    honest = team.host.models[JUDGES[0]].answer
    for judge in JUDGES:
        team.host.script(judge, BLIND)

    failed = team.decide()

    assert (failed["verdict"], failed["pairs"]["unresolved"]) == ("inconclusive", 100)
    assert team.host.bodies(CANDIDATE) == []
    # The check's 24, and the one on which the control was first tried.
    assert len(team.host.bodies(CONTROL)) <= 25

    for judge in JUDGES:
        team.host.script(judge, honest)
    again = team.set("run", sample_size=30).decide()
    assert (again["verdict"], again["repeat"]) == ("switch", False)
    assert again["earlier_runs"][0]["failed_check"]


def test_a_candidate_with_a_sound_panel_goes_on_beside_one_without(team):
    team.add_candidate("other", answering("Well:"))
    team.set("models.other", vendor="maker-j1").set("run", sample_size=40)
    for judge in JUDGES[:2]:
        team.host.script(judge, BLIND)

    small, other = team.run().json["candidates"]

    assert (small["verdict"], other["verdict"]) == ("inconclusive", "switch")
    assert (len(team.host.bodies(CANDIDATE)), len(team.host.bodies("other-2026"))) == (0, 40)
    assert bought_again(team) == 0


def test_the_check_looks_further_where_the_control_nearly_always_says_the_same(team):
    def label(body):
        return "yes" if number_in(body) % 40 else f"no, because of {number_in(body)}"

    def by_label(body):
        shown = shown_in(body)
        right = label({"messages": shown.question})
        verdict = {(True, False): "A>>B", (False, True): "B>>A"}
        return always(verdict.get((shown.answer_a == right, shown.answer_b == right), "A=B"))(body)

    team.log(traffic(general=120)).set("run", sample_size=120)
    for model in (CONTROL, CANDIDATE):
        team.host.script(model, label)
    for judge in JUDGES:
        team.host.script(
            judge, lambda body: by_label(body) if number_in(body) is not None else BLIND(body)
        )

    assert team.decide()["evidence"]["panel_check_caught"] == 10


def test_a_control_that_gives_no_whole_answer_is_named_and_not_the_judges(team):
    small = team.set("models.big", max_output_tokens=2).decide()

    assert "could not be checked" in small["reasons"][0]
    assert small["next_step"].startswith("Raise max_output_tokens")
    assert team.host.bodies(CANDIDATE) == []


def test_a_slow_answer_holds_up_no_other_pair(team):
    """The candidate's second answer comes only when all 29 other pairs have been judged."""
    run, others_judged = approved(team), threading.Event()
    is_later, held, judged = after(1), threading.Lock(), set()

    def intercept(request, answer):
        body = request.body
        if body["model"] == CANDIDATE and is_later(body) and held.acquire(blocking=False):
            assert others_judged.wait(60)
        if body["model"] in JUDGES and "Sure, it is" in str(body):
            judged.add(number_in(body))
            if len(judged) == 29:
                others_judged.set()
        return answer()

    team.host.intercept = intercept
    with running(run):
        side_by_side(run, replay_sample, judge_pairs)

    assert (others_judged.is_set(), len(run.rows(Pair)), bought_again(team)) == (True, 30, 0)
    assert team.host.most_in_flight <= 16


def test_a_run_opens_one_gateway_for_all_its_stages(team, monkeypatch):
    opened, real = [], gateway.Gateway
    monkeypatch.setattr(gateway, "Gateway", lambda *given: opened.append(given) or real(*given))

    assert team.decide()["verdict"] == "switch"
    assert len(opened) == 1


def test_replay_alone_has_no_real_pair_judged_and_judging_then_buys_no_answer(team):
    run = approved(team)

    replay_sample(run)
    assert (len(run.rows(Replay)), "Sure, it is" in str(team.host.bodies(*JUDGES))) == (60, False)

    judge_pairs(run)
    assert (len(run.rows(Pair)), len(team.host.bodies(CONTROL, CANDIDATE))) == (30, 60)


def test_a_stage_can_go_on_after_a_pause_within_one_block(team):
    run = approved(team)
    team.host.fail(CANDIDATE, error(402), after(5))

    with running(run):
        with pytest.raises(RunPaused, match="out of money"):
            replay_sample(run)
        team.host.mend()
        replay_sample(run)

    assert len(run.rows(Replay)) == 60


def test_a_stage_that_fails_for_good_stops_the_one_beside_it(team):
    team.log(traffic(general=300)).set("run", sample_size=300, concurrency=2)
    run = approved(team)

    def broken(run):
        with engine_for(run):
            raise InputError("A check of the team's own is broken.")

    with pytest.raises(InputError, match="own is broken"), running(run):
        side_by_side(run, replay_sample, broken)

    assert len(team.host.bodies(CANDIDATE)) < 300
    assert (run.row().status, Replay.FILE in run.files()) == ("paused", False)


def test_work_is_taken_up_only_as_there_is_room_so_a_stage_can_stop_early(team):
    run = approved(team.set("run", concurrency=2).set("contract", compare="exact"))

    team.host.delay = 0.05

    with running(run):
        with engine_for(run) as engine:
            next(engine.evaluate_sample(judging=True))
        assert spend_of(run).kept_usd == 0

    # The four draws that there was room for, and the one on which the models were tried.
    assert len(team.host.bodies(CANDIDATE)) <= 5


def test_rows_are_read_back_in_order_and_by_place_across_groups(team, home, monkeypatch):
    monkeypatch.setattr(rows, "GROUP_BYTES", 100)
    run, *_ = sampled(team, home)
    texts = [DrawText(draw=n, prompt="word " * n, output=None) for n in range(50)]
    run.commit(run.stage_rows(DrawText, texts))

    reader = run.reader(DrawText)

    assert (list(reader), len(reader)) == (texts, 50)
    assert [reader[n] for n in reversed(range(50))] == texts[::-1]


def test_rules_run_in_the_thread_that_called_the_stage(team, monkeypatch):
    """On the gateway's loop, a slow answer check would time out the calls in flight."""
    run, threads = approved(team), set()
    monkeypatch.setattr(rules, "breaks_request", lambda *_: threads.add(threading.current_thread()))

    side_by_side(run, replay_sample, judge_pairs)

    assert threads == {threading.current_thread()}


def test_a_stage_that_comes_while_a_trial_is_being_stored_does_not_buy_it_again(team, monkeypatch):
    run = approved(team.set("contract", compare="exact").set("run", concurrency=30))
    add, storing = Spool.add, threading.Event()

    def slowly(spool, answers):
        if '"small"' in answers[0].call and not storing.is_set():
            storing.set()
            time.sleep(0.5)
        add(spool, answers)

    monkeypatch.setattr(Spool, "add", slowly)

    side_by_side(run, replay_sample, lambda run: storing.wait(30) and judge_pairs(run))

    assert (len(run.rows(Pair)), bought_again(team)) == (30, 0)
