"""The ledger's rows, and the ceiling's arithmetic, without Prefect."""

import asyncio

import pytest
from sqlmodel import select

from switchgate.gateway.limits import Pace, SpendLimit
from switchgate.sandbox.provider import Response
from switchgate.schemas.errors import RunPaused
from switchgate.schemas.rows import Replay
from switchgate.schemas.tables import AttemptRow
from switchgate.store.spend import spend_of
from switchgate.tasks.budget.approval import pass_gate
from switchgate.tasks.replay.replays import replay_sample
from tests.runs.trouble import after, sampled
from tests.team import CANDIDATE, error, logged


def test_a_call_that_fits_exactly_goes_and_the_next_waits_for_it():
    async def story():
        ceiling = SpendLimit(limit_usd=10, spent_usd=4)
        assert await ceiling.reserve(6)
        waiting = asyncio.create_task(ceiling.reserve(5))
        await asyncio.sleep(0)
        assert not waiting.done()
        ceiling.settle(6, usd=1)
        assert await waiting
        ceiling.settle(5, usd=4)
        return ceiling.spent_usd, await ceiling.reserve(2), await ceiling.reserve(1)

    assert asyncio.run(story()) == (9, False, True)


@pytest.fixture
def run(team, home):
    team.set("run", control_mode="observed").set("contract", compare="exact")
    approved, *terms = sampled(team, home)
    pass_gate(approved, *terms)
    return approved


def attempts(run):
    with run.home.session() as session:
        return session.exec(select(AttemptRow).order_by(AttemptRow.sent_at)).all()


def replying(team, change):
    def intercept(request, answer):
        body = answer().body
        return change(body, request.body) or Response(200, body)

    team.host.intercept = intercept


def test_each_attempt_has_its_own_row_with_what_the_host_reported(team, run):
    faults = [error(429, headers={"Retry-After": "0"}), error(400, "Bad."), None]
    usage = {
        "prompt_tokens": 20,
        "completion_tokens": 7,
        "prompt_tokens_details": {"cached_tokens": 5},
    }
    team.host.delay = 0.02
    replying(team, lambda body, request: body.update(usage=usage))
    usual = team.host.intercept
    team.host.intercept = lambda *given: faults.pop(0) if faults else usual(*given)

    replay_sample(run)

    rows = attempts(run)
    assert [(row.attempt, row.state) for row in rows[:4]] == [
        *((1, "released"), (2, "released")),
        *((1, "kept"), (2, "settled")),
    ]
    assert {(row.input_tokens, row.cached_tokens, row.output_tokens) for row in rows[3:]} == {
        (20, 5, 7)
    }
    assert all(
        20 <= one.latency_ms < 20_000
        for one in run.rows(Replay)
        if one.candidate and one.ending != "failed"
    )


def test_a_resumed_run_numbers_on_and_reserves_for_the_dearest_call_so_far(team, run):
    overlong = {"prompt_tokens": 1, "completion_tokens": 50_000}
    replying(team, lambda body, request: body.update(usage=overlong))
    with pytest.raises(RunPaused, match="ignores the output cap"):
        replay_sample(run)
    team.host.mend()
    team.host.fail(CANDIDATE, error(402, "Out of credit."))
    with pytest.raises(RunPaused, match="out of money"):
        replay_sample(run)

    team.host.mend()
    replay_sample(run)

    first, *later = attempts(run)
    assert {row.reserved_usd for row in later} == {first.usd}
    assert max(row.attempt for row in later) == 2
    assert spend_of(run).usd == pytest.approx(first.usd + sum(team.host.charges[1:]))


def test_a_call_that_may_have_been_billed_raises_no_later_reservation(team, home):
    asked = [[{"role": "user", "content": f"Question {n} {'?' * n}"}] for n in range(30)]
    team.log([logged(n, messages=one) for n, one in enumerate(asked)])
    run, *terms = sampled(
        team.set("run", control_mode="observed").set("contract", compare="exact"), home
    )
    pass_gate(run, *terms)
    team.host.fail(CANDIDATE, None)
    with pytest.raises(RunPaused):
        replay_sample(run)
    team.host.mend()

    replay_sample(run)

    assert len({row.reserved_usd for row in attempts(run) if row.state == "settled"}) == 30


@pytest.mark.parametrize(
    "broken",
    [None, Response(200, b'{"choices": [', {"Content-Length": "99", "Connection": "close"})],
)
def test_a_dropped_line_or_half_a_reply_keeps_its_reservation_and_is_retried(
    sockets, team, run, broken
):
    faults = [broken]
    team.host.intercept = lambda request, answer: faults.pop() if faults else answer()

    replay_sample(run)

    assert [(row.attempt, row.state) for row in attempts(run)[:2]] == [(1, "kept"), (2, "settled")]


def test_free_models_are_no_overrun(team, home):
    team.set("run", control_mode="observed").set("models.small", input_price=0, output_price=0)
    free, *terms = sampled(team.set("contract", compare="exact"), home)
    pass_gate(free, *terms)

    replay_sample(free)

    assert (spend_of(free).usd, spend_of(free).calls) == (0, 30)


def test_a_rate_limit_holds_back_every_call_to_its_host_for_as_long_as_it_asks(
    team, run, monkeypatch
):
    waits, faults = [], [error(429, headers={"Retry-After": "0.05"}), error(500)]
    monkeypatch.setattr(Pace, "slow_down", lambda pace, sent_at, seconds: waits.append(seconds))
    team.host.intercept = lambda request, answer: faults.pop(0) if faults else answer()

    replay_sample(run)

    assert waits == [0.05]


def test_a_stopped_run_tells_the_first_cause(team, run):
    team.host.fail(CANDIDATE, error(402, "Out of credit."), after(3))

    with pytest.raises(RunPaused, match="out of money"):
        replay_sample(run)


def test_half_a_line_at_the_end_of_the_spool_costs_one_call(team, run):
    team.host.fail(CANDIDATE, error(402, "Out of credit."), after(10))
    with pytest.raises(RunPaused):
        replay_sample(run)
    (spool,) = run.path("text/spool").glob("*.jsonl")
    spool.write_bytes(spool.read_bytes()[:-20])
    team.host.mend()

    replay_sample(run)

    assert len(team.host.charges) == 30 + 1
