"""One attempt at a call: wait for a turn and a slot, reserve, send, store, settle."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from time import monotonic

from switchgate.gateway import pauses
from switchgate.gateway.calls import Answer, Call
from switchgate.gateway.ledger import Ledger
from switchgate.gateway.limits import Pace, SpendLimit
from switchgate.providers.credentials import Keyring
from switchgate.providers.network_path import network_path_of
from switchgate.providers.replies import Fault, Reply
from switchgate.providers.requests import Request
from switchgate.providers.sending import new_client, send
from switchgate.schemas.errors import RunPaused
from switchgate.schemas.model import Model

LONGEST_WAIT_SECONDS = 120

# Makes the answer to store from a reply and its latency in milliseconds, or turns the reply down.
Keeper = Callable[[Reply, float], Answer | Fault]


class Transport:
    def __init__(
        self, run_id: str, ledger: Ledger, ceiling: SpendLimit, models: Sequence[Model], slots: int
    ) -> None:
        self._run_id, self._ledger, self._ceiling = run_id, ledger, ceiling
        self._keyring = Keyring(models)
        self._model_pace = {model.name: Pace(model.entry.requests_per_minute) for model in models}
        self._host_pace: dict[str, Pace] = defaultdict(Pace)
        self._paths = {model.name: network_path_of(model) for model in models}
        self._clients = {path: new_client(path) for path in set(self._paths.values())}
        self._slots = asyncio.Semaphore(slots)
        self.stopped = asyncio.Event()
        self.cause: Exception | None = None

    async def close(self) -> None:
        for client in self._clients.values():
            await client.aclose()

    def stop(self, cause: Exception) -> None:
        """Send nothing more. Calls in flight are paid for, so they finish and are stored."""
        self.cause = self.cause or cause
        self.stopped.set()

    def pause(self, reason: str, host_said: str = "") -> RunPaused:
        """Stop, and return the error to raise."""
        paused = RunPaused(self._run_id, reason, host_said)
        self.stop(paused)
        return paused

    async def attempt(
        self, call: Call, request: Request, keeper: Keeper
    ) -> tuple[Answer | Fault, float]:
        """With how many milliseconds the host took."""
        model = call.model
        async with (
            self._model_pace[model.name].turn(self.stopped),
            self._host_pace[model.base_url].turn(self.stopped),
        ):
            await self._slots.acquire()
        with ExitStack() as slot:
            slot.callback(self._slots.release)
            try:
                return await self._buy(slot.close, call, request, keeper)
            except Exception as error:
                self.stop(error)
                raise

    async def _buy(
        self,
        free_slot: Callable[[], None],
        call: Call,
        request: Request,
        keeper: Keeper,
    ) -> tuple[Answer | Fault, float]:
        model = call.model
        assert model.price, "the gate refuses a model without a price"
        bound = model.price.at_worst(request.input_bound, request.cap)
        worst = usd = max(bound, self._ledger.overruns.get(model.name, 0.0))
        await self._reserve(worst)
        try:
            attempt = await self._ledger.reserve(call, worst)
            reply, latency_ms = await self._send(model, request)
            result = keeper(reply, latency_ms) if isinstance(reply, Reply) else reply
            state, usd = _charge(reply, model, worst)
            if isinstance(result, Answer):
                self._ledger.keep(result)
                if usd <= worst:
                    # The next call's reservation is written with this answer or after it, and is
                    # awaited. So a kill still loses no more calls than there are slots.
                    free_slot()
            fault = result.kind if isinstance(result, Fault) else None
            await self._ledger.settle(attempt, state, usd, reply.usage, fault)
        finally:
            self._ceiling.settle(worst, usd)
        if usd > worst:
            raise self.pause(pauses.for_overrun(model, usd, worst))
        return result, latency_ms

    async def _reserve(self, usd: float) -> None:
        ceiling = self._ceiling
        if not self.stopped.is_set():
            if not await ceiling.reserve(usd):
                raise self.pause(pauses.for_ceiling(ceiling.limit_usd, ceiling.spent_usd, usd))
            if not self.stopped.is_set():
                return
            ceiling.settle(usd, 0.0)
        raise RunPaused(self._run_id, "Another call stopped the Run.")

    async def _send(self, model: Model, request: Request) -> tuple[Reply | Fault, float]:
        if isinstance(headers := await self._keyring.headers(model, request), Fault):
            return headers, 0.0
        pace, sent_at = self._host_pace[model.base_url], monotonic()
        client = self._clients[self._paths[model.name]]
        reply = await send(client, request, headers, model.entry.timeout_s, self._keyring.secrets)
        if isinstance(reply, Reply):
            pace.speed_up()
        elif reply.kind == "rate_limited":
            pace.slow_down(sent_at, min(reply.retry_after or 0.0, LONGEST_WAIT_SECONDS))
        return reply, 1000 * (monotonic() - sent_at)


def _charge(reply: Reply | Fault, model: Model, worst: float) -> tuple[str, float]:
    if reply.usage and model.price:
        return "settled", model.price.billed(reply.usage)
    if isinstance(reply, Fault) and not reply.maybe_billed:
        return "released", 0.0
    return "kept", worst
