"""What holds calls back: the ceiling on a Run's spend, and the pace of each model and host."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from time import monotonic

FIRST_GAP_SECONDS = 0.02
WIDEST_GAP_SECONDS = 30.0
RECOVERY = 0.9


class SpendLimit:
    """A call reserves its worst case, so no answer can overrun the ceiling."""

    def __init__(self, limit_usd: float, spent_usd: float) -> None:
        self.limit_usd = limit_usd
        self.spent_usd = spent_usd
        self._reserved: list[float] = []
        self._settled = asyncio.Event()
        # Calls wait in line, so that a dear one is not passed over for ever by cheap ones.
        self._line = asyncio.Lock()

    async def reserve(self, usd: float) -> bool:
        """Wait for calls in flight to make room. False when this one cannot fit even alone."""
        async with self._line:
            while usd and self.spent_usd + sum(self._reserved) + usd > self.limit_usd:
                if not self._reserved:
                    return False
                self._settled.clear()
                await self._settled.wait()
            self._reserved.append(usd)
            return True

    def settle(self, reserved_usd: float, usd: float) -> None:
        self._reserved.remove(reserved_usd)
        self.spent_usd += usd
        self._settled.set()


class Pace:
    """Spaces requests: to a limit that the user set, or by backing off when a host objects."""

    def __init__(self, requests_per_minute: float | None = None) -> None:
        self._least_gap = 60 / requests_per_minute if requests_per_minute else 0.0
        self._gap = 0.0
        self._next = 0.0
        self._slowed_at = 0.0
        self._line = asyncio.Lock()

    @asynccontextmanager
    async def turn(self, stopped: asyncio.Event) -> AsyncIterator[None]:
        """Wait for the next request's time, which is counted as the moment that the block ends."""
        async with self._line:
            while (wait := self._next - monotonic()) > 0 and not stopped.is_set():
                await sleep_unless(stopped, wait)
            yield
            self._next = max(self._next, monotonic() + max(self._gap, self._least_gap))

    def slow_down(self, sent_at: float, wait_seconds: float) -> None:
        self._next = max(self._next, monotonic() + wait_seconds)
        # Requests that were already on their way say nothing about the new pace.
        if sent_at > self._slowed_at:
            self._gap = min(max(2 * self._gap, FIRST_GAP_SECONDS), WIDEST_GAP_SECONDS)
            self._slowed_at = monotonic()

    def speed_up(self) -> None:
        self._gap = self._gap * RECOVERY if self._gap > FIRST_GAP_SECONDS / 10 else 0.0


async def sleep_unless(event: asyncio.Event, seconds: float) -> None:
    try:
        await asyncio.wait_for(event.wait(), seconds)
    except TimeoutError:
        return
