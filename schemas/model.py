"""A model as a Run uses it: its catalog entry, with the address, maker and price worked out."""

from datetime import date
from typing import TYPE_CHECKING, Literal, TypeVar

import msgspec

from switchgate.schemas.base import Shape, digest
from switchgate.schemas.monitor import ModelEntry

if TYPE_CHECKING:
    import polars as pl

PER_MILLION = 1e-6
Count = TypeVar("Count", float, "pl.Expr")


class Usage(msgspec.Struct, frozen=True, omit_defaults=True):
    """Tokens of one call. Input includes the cache's reads and writes; output, the reasoning."""

    input: int
    output: int
    cached: int = 0
    cache_written: int = 0
    # The host's own figure, where it gives one.
    charged_usd: float | None = None


class PriceTier(Shape):
    """USD per million tokens, for a call with more than `above` input tokens."""

    above: int = 0
    input: float
    output: float
    cached_input: float
    cache_write: float

    def usd(self, plain: Count, cached: Count, written: Count, output: Count) -> Count:
        """For one call's tokens, or for whole columns of them."""
        given = plain * self.input + cached * self.cached_input + written * self.cache_write
        return PER_MILLION * (given + output * self.output)


class Price(Shape):
    tiers: list[PriceTier]
    source: Literal["declared", "catalog"]

    def billed(self, usage: Usage) -> float:
        return self.listed(usage) if usage.charged_usd is None else usage.charged_usd

    def listed(self, usage: Usage) -> float:
        rates = self._rates(usage.input)
        plain = max(0, usage.input - usage.cached - usage.cache_written)
        return rates.usd(plain, usage.cached, usage.cache_written, usage.output)

    @property
    def charges_for_writes(self) -> bool:
        return any(rates.cache_write > rates.input for rates in self.tiers)

    def at_cache_share(
        self, input_tokens: float, output_tokens: float, share: float, written: float = 0.0
    ) -> float:
        """If this share of the input came from the cache, and `written` of the rest went to it."""
        rates = self._rates(input_tokens)
        missed = written * rates.cache_write + (1 - written) * rates.input
        input_rate = share * rates.cached_input + (1 - share) * missed
        return PER_MILLION * (input_tokens * input_rate + output_tokens * rates.output)

    def at_worst(self, input_tokens: int, output_tokens: int) -> float:
        """The most that a call within these bounds can cost. A cache write is dearer than input."""
        return PER_MILLION * max(
            input_tokens * max(rates.input, rates.cache_write, rates.cached_input)
            + output_tokens * rates.output
            for rates in self.tiers
            if rates.above <= input_tokens
        )

    def _rates(self, input_tokens: float) -> PriceTier:
        # Crossing a threshold reprices the whole call.
        crossed = [rates for rates in self.tiers if rates.above < input_tokens]
        return crossed[-1] if crossed else self.tiers[0]


class PriceChange(Shape):
    """The price that the catalog gives from a day to come."""

    on: date
    price: Price


class Model(Shape):
    name: str
    entry: ModelEntry
    base_url: str
    key_env: str | None
    vendor: str | None
    price: Price | None
    # The catalog's next price, if that comes soon.
    price_change: PriceChange | None = None
    # The text of the entry's system_prompt_file.
    system_prompt: str | None = None
    # How much it can read and write in one call; null where that is unknown.
    context_tokens: int | None = None
    # The extensions among which its host is found. Empty for a host of ours.
    extensions: list[str] = []
    # Whether it is served at another address than the control, which production's calls go to.
    is_new_host: bool = False
    # Whether its entry is another than the control's, for which the logged output caps were set.
    is_alternative: bool = False

    @property
    def ids(self) -> list[str]:
        return [self.entry.model, *self.entry.aliases]

    def identity(self) -> str:
        """Stands for what answers, whatever the entry is called and wherever it listens."""
        plain = self.plain_identity()
        return digest(plain, self.entry.extra_body) if self.entry.extra_body else plain

    def plain_identity(self) -> str:
        """Without extra_body. Stored hashes rest on it, so it never changes."""
        entry = self.entry
        return digest(
            entry.host, entry.model, entry.parameters, self.system_prompt, entry.system_prompt_edits
        )
