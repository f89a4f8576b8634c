"""A call from start to end: its stored answer, or bounded retries, or a pause.

A call counts as failed only when its model is shown to be answering other calls at that moment.
Anything else would turn a provider's bad day into a verdict.
"""

import asyncio
import random
from collections import defaultdict
from collections.abc import Callable, Coroutine, Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from math import inf
from time import monotonic
from typing import Any, TypeVar
from uuid import uuid4

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from switchgate.gateway import pauses
from switchgate.gateway.calls import Answer, Call, CallKey
from switchgate.gateway.ledger import Ledger
from switchgate.gateway.limits import SpendLimit, sleep_unless
from switchgate.gateway.transport import LONGEST_WAIT_SECONDS, Transport
from switchgate.providers.replies import OURS, Fault, Reply
from switchgate.providers.requests import (
    Request,
    Setting,
    blamed_settings,
    cap_for_thinking,
    output_cap,
    write_request,
)
from switchgate.providers.served import ServedIds
from switchgate.schemas.errors import RunPaused
from switchgate.schemas.model import Model, Usage
from switchgate.schemas.rows import Ending
from switchgate.store.runs import Run
from switchgate.store.spend import spend_of

ATTEMPTS = 5
# How many prompts a model may fail before its first answer, by the fault. Rejections are free.
PATIENCE = {"unreachable": 1, "rate_limited": 2, "timeout": 2, "capped": 3, "rejected": 30}
USUAL_PATIENCE = 5
# Past this share of failed attempts, bad luck alone would exhaust one call in 700.
UNSTEADY = 1 / 3
FEWEST_FLAKES = 5
PROBE = "probe"
THINKING = "thinking used up the output cap"


T = TypeVar("T")


@dataclass
class _Tries:
    """One call's attempts so far."""

    call: Call
    # A model's first calls must show that it can finish a reply. One that is cut is not stored.
    is_trial: bool = False
    # Whether it has room to think. None until a reply has settled that for this call.
    has_room: bool | None = None
    faults: list[str] = field(default_factory=list)
    billed: list[Usage] = field(default_factory=list)
    # What the failed attempts and the waits after them took.
    lost_ms: float = 0.0

    @property
    def failed(self) -> int:
        return len(self.faults)


@dataclass
class Health:
    """What a Run has learned about one model from its replies."""

    # A call that it has answered, and so should answer again if it is up.
    known_good: Call | None = None
    answers: int = 0
    # Failed attempts of calls that it went on to answer: faults of the host, not of a prompt.
    flakes: int = 0
    refused: set[Setting] = field(default_factory=set)
    # Whether room to think has let it finish a reply, so that each call now begins with that room.
    thinks: bool = False
    # When the latest call that it has answered was sent, by the monotonic clock.
    up_at: float = -inf
    next_answer: asyncio.Event = field(default_factory=asyncio.Event)
    probing: asyncio.Lock = field(default_factory=asyncio.Lock)

    def answered(self, call: Call, flakes: int, sent_at: float) -> None:
        self.up_at = max(self.up_at, sent_at)
        self.known_good = self.known_good or call
        self.answers += 1
        self.flakes += flakes
        self.next_answer.set()
        self.next_answer = asyncio.Event()

    def can_be_probed(self, failed: Call) -> bool:
        return self.known_good is not None and failed.key.purpose != PROBE

    @property
    def flaky_share(self) -> float:
        return self.flakes / max(1, self.flakes + self.answers)

    @property
    def is_unsteady(self) -> bool:
        return self.flakes >= FEWEST_FLAKES and self.flaky_share > UNSTEADY


class Retries(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SWITCHGATE_", env_ignore_empty=True)

    # The wait before a call's second attempt. Each later wait is twice the one before.
    first_retry_seconds: float = Field(0.5, ge=0, le=60)


class Gateway:
    """Buys each call once. Whoever asks again gets the stored answer, or waits for the same one."""

    def __init__(self, run: Run, lease_owner: str) -> None:
        # Reservations that an earlier process never settled are part of this spend.
        approved, spend = run.approved(), spend_of(run)
        ceiling = SpendLimit(spend.ceilings[-1].usd, spend.usd)
        self.slots = approved.concurrency
        self._ledger = Ledger(run, lease_owner)
        self._transport = Transport(run.id, self._ledger, ceiling, approved.called, self.slots)
        self._first_retry_seconds = Retries().first_retry_seconds
        self._served = ServedIds(approved.arms, approved.judges)
        # The first fault that paused it, where a model's fault did.
        self.paused_for: Fault | None = None
        self._health: dict[str, Health] = defaultdict(Health)
        # Calls by their key, and trials by their model.
        self._under_way: dict[Hashable, asyncio.Task[Any]] = {}

    @property
    def stopped_by(self) -> Exception | None:
        return self._transport.cause

    async def call(self, call: Call) -> Answer:
        return await self._once(call.key, lambda: self._answer(call))

    async def try_model(self, model: Model, calls: Iterable[Call]) -> None:
        """Make calls one at a time until the model has answered one; else pause.

        This comes before any other call to a model, so that a wrong key costs next to nothing.
        """
        if model.name in self._under_way or not self._health[model.name].known_good:
            await self._once(model.name, lambda: self._try(model, calls))

    def hold_to(self, model: Model, served: str | None) -> None:
        """An earlier Run's reply named this model, so a deployment must still be that one."""
        self._served.is_own(model, served)

    def first_answered(self, model: Model) -> CallKey | None:
        call = self._health[model.name].known_good
        return call.key if call else None

    def pause(self, reason: str) -> RunPaused:
        """Send nothing more, and return the error to raise."""
        return self._transport.pause(reason)

    async def drain(self) -> None:
        """Wait for the calls that are under way now."""
        await asyncio.gather(*self._under_way.values(), return_exceptions=True)

    async def close(self) -> None:
        """Calls in flight are paid for, so they end and are stored first."""
        self.pause("The Run has ended.")
        try:
            await self.drain()
            await self._transport.close()
        finally:
            self._ledger.close()

    async def _once(self, key: Hashable, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """The work is a task of its own, so it goes on if whoever asked for it gives up."""
        if key not in self._under_way:
            if self.stopped_by:
                raise self.stopped_by
            self._under_way[key] = asyncio.create_task(work())
            self._under_way[key].add_done_callback(partial(self._ended, key))
        result: T = await asyncio.shield(self._under_way[key])
        return result

    def _ended(self, key: Hashable, task: asyncio.Task[Any]) -> None:
        del self._under_way[key]
        # Otherwise asyncio logs an error that nobody waited for, though the first cause is kept.
        _ = task.cancelled() or task.exception()

    async def _try(self, model: Model, calls: Iterable[Call]) -> None:
        fault, failures = Fault("empty", "no answer"), 0
        for call in calls:
            stored = await self._stored(call)
            result = stored or await self._with_retries(_Tries(call, is_trial=True))
            if isinstance(result, Fault):
                fault, failures = result, failures + 1
                if failures >= PATIENCE.get(fault.kind, USUAL_PATIENCE):
                    break
            elif result.ending != "failed":
                return
        raise self._pause_for(model, fault)

    async def _answer(self, call: Call) -> Answer:
        if stored := await self._stored(call):
            return stored
        tries = _Tries(call)
        result = await self._with_retries(tries)
        if isinstance(result, Fault) and (result.may_pass or result.kind == "declined"):
            # If the host was down and has just come back, one more attempt will succeed.
            await self._confirm_up(call.model, result)
            result = await self._attempt(tries)
        if isinstance(result, Answer):
            return result
        await self._confirm_up(call.model, result)
        return await self._give_up(tries, result)

    def _pause_for(self, model: Model, fault: Fault) -> RunPaused:
        self.paused_for = self.paused_for or fault
        return self._transport.pause(pauses.for_fault(model, fault), fault.host_said)

    async def _stored(self, call: Call) -> Answer | None:
        answer = await self._ledger.answer_to(call)
        if answer and not self._served.is_own(call.model, answer.served):
            # Release 0.1.0 stored such replies. The call is bought again.
            return None
        if answer and answer.ending != "failed":
            health = self._health[call.model.name]
            health.known_good = health.known_good or call
        return answer

    async def _with_retries(self, tries: _Tries) -> Answer | Fault:
        while True:
            result = await self._attempt(tries)
            if isinstance(result, Answer) or not result.may_pass or tries.failed >= ATTEMPTS:
                return result
            await self._back_off(result, tries)

    async def _attempt(self, tries: _Tries) -> Answer | Fault:
        call, health = tries.call, self._health[tries.call.model.name]
        has_room = health.thinks if tries.has_room is None else tries.has_room
        asked = call.model, call.prompt, call.default_cap
        request = write_request(*asked, health.refused, thinks=has_room)
        request = replace(request, takes_misplaced=call.takes_misplaced)
        keeper = partial(self._keep, tries, request)
        result, latency_ms = await self._transport.attempt(call, request, keeper)
        if isinstance(result, Answer):
            return result
        if not self._served.is_own(call.model, result.model):
            result = _other_model(result.model)
        if result.kind in OURS and result.may_be_of_request and health.can_be_probed(call):
            return replace(result, kind="declined")
        is_long_wait = result.may_pass and (result.retry_after or 0) > LONGEST_WAIT_SECONDS
        if result.kind in OURS or is_long_wait:
            raise self._pause_for(call.model, result)
        keep = call.essential | call.model.entry.parameters.keys()
        if blamed := blamed_settings(result, request, keep):
            health.refused |= blamed
            return await self._attempt(tries)
        if _try_other_cap(tries, request, result):
            # Production would have the right cap at once, so this attempt does not count.
            return await self._attempt(tries)
        tries.faults.append(result.kind)
        tries.lost_ms += latency_ms
        tries.billed += [result.usage] if result.usage else []
        return result

    def _keep(
        self, tries: _Tries, request: Request, reply: Reply, latency_ms: float
    ) -> Answer | Fault:
        """The answer to store, or the reason why this reply is none."""
        call, health = tries.call, self._health[tries.call.model.name]
        if not self._served.is_own(call.model, reply.model):
            return _other_model(reply.model)
        answer = _answer_of(tries, request, reply, latency_ms)
        is_unfit = answer.ending == "capped" and (reply.was_thinking or call.key.judge is not None)
        if reply.was_thinking and _can_make_room(tries, request):
            return Fault("capped", THINKING)
        if tries.is_trial and is_unfit:
            why = "of which thinking took part" if reply.was_thinking else "in mid-reply"
            return Fault("capped", f"it was cut at {request.cap:,} tokens, {why}")
        health.thinks |= bool(tries.has_room) and not reply.was_cut
        health.answered(call, tries.failed, monotonic() - latency_ms / 1000)
        return answer

    async def _back_off(self, fault: Fault, tries: _Tries) -> None:
        ours = self._first_retry_seconds * 2 ** (tries.failed - 1) * random.uniform(0.5, 1.5)
        seconds = max(ours, fault.retry_after or 0)
        tries.lost_ms += 1000 * seconds
        await sleep_unless(self._transport.stopped, seconds)

    async def _confirm_up(self, model: Model, fault: Fault) -> None:
        """Return once the model has answered a call that was sent after this fault; else pause.

        A slow answer to an earlier call only shows that it was up before.
        """
        health, failed_at = self._health[model.name], monotonic()
        deadline = failed_at + 2 * self._first_retry_seconds
        while health.up_at < failed_at and monotonic() < deadline:
            await sleep_unless(health.next_answer, deadline - monotonic())
        async with health.probing:
            if health.up_at >= failed_at:
                return
            if health.known_good:
                probe = replace(health.known_good, key=CallKey(PROBE, judge=uuid4().hex[:12]))
                result = await self._with_retries(_Tries(probe))
                if isinstance(result, Answer):
                    return
                fault = result
            raise self._pause_for(model, fault)

    async def _give_up(self, tries: _Tries, fault: Fault) -> Answer:
        model, health = tries.call.model, self._health[tries.call.model.name]
        if fault.kind in ("unreachable", "rate_limited"):
            raise self._pause_for(model, fault)
        # An empty answer is the model's own doing, however often it happens.
        if fault.may_pass and fault.kind != "empty" and health.is_unsteady:
            reason = pauses.for_unsteady_host(model, health.flaky_share, fault)
            self.paused_for = self.paused_for or fault
            raise self._transport.pause(reason, fault.host_said)
        answer = Answer(
            call=str(tries.call.key),
            ending="failed",
            fault=fault.kind,
            detail=fault.detail,
            billed=tries.billed,
            latency_ms=tries.lost_ms,
            faults=tries.faults,
        )
        await asyncio.shield(self._ledger.keep(answer))
        return answer


def _other_model(served: str | None) -> Fault:
    return Fault("other_model", "a reply of another model", model=served)


def _can_make_room(tries: _Tries, request: Request) -> bool:
    call = tries.call
    roomy = cap_for_thinking(call.model, call.prompt, call.default_cap)
    return tries.has_room is None and request.cap < roomy


def _try_other_cap(tries: _Tries, request: Request, fault: Fault) -> bool:
    """Give a call room to think, or take back the room that its host may have objected to."""
    call = tries.call
    usual = output_cap(call.model, call.prompt, call.default_cap)
    if fault.what == THINKING:
        tries.has_room = True
    elif fault.kind == "rejected" and request.cap > usual and tries.has_room is not False:
        tries.has_room = False
    else:
        return False
    return True


def _answer_of(tries: _Tries, request: Request, reply: Reply, latency_ms: float) -> Answer:
    # A logged cap left no room for another model's thinking, which is no fault of that model.
    is_ours = request.cap_is_ours or (reply.was_thinking and tries.call.model.is_alternative)
    cut: Ending = "capped" if is_ours else "cut"
    return Answer(
        call=str(tries.call.key),
        ending=cut if reply.was_cut else "complete",
        message=reply.message,
        billed=tries.billed + ([reply.usage] if reply.usage else []),
        latency_ms=tries.lost_ms + latency_ms,
        cap=request.cap,
        changes=request.changes,
        empty_attempts=tries.faults.count("empty"),
        faults=tries.faults,
        served=reply.model,
    )
