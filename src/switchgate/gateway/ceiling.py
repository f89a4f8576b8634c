"""The ceiling on a Run's spend. A call reserves its worst case, so no answer can overrun it."""

import asyncio


class Ceiling:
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
