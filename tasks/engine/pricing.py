"""An answer's figures, with its cost put so that like meets like.

A replay's cache hits say nothing about production's. So each side is priced at the share of cache
hits that the logs show, at its own cached rate, and pays its own rate for what it writes there.
"""

from collections.abc import Iterable, Sequence
from datetime import date
from math import ceil

from switchgate.gateway.calls import Answer
from switchgate.schemas.model import Model, Price, Usage
from switchgate.schemas.prompt import BYTES_PER_TOKEN, Prompt, answer_bytes, prompt_bytes
from switchgate.schemas.rows import Draw, Replay
from switchgate.schemas.snapshot import Snapshot
from switchgate.schemas.wording import dollars

# Tokenizers differ by less than this factor, and hosts add up to so many tokens of their own.
TOKENIZER_SPREAD = 2
PREAMBLE_TOKENS, TOOL_PREAMBLE_TOKENS = 50, 700
# Hosts round what they charge.
SURCHARGE = 1.05


class Pricing:
    """For the answers of all sides to one prompt."""

    def __init__(
        self, draw: Draw, prompt: Prompt, answers: Sequence[Answer], snapshot: Snapshot
    ) -> None:
        self._draw, self._prompt, self._snapshot = draw, prompt, snapshot
        self._reported = [usage.input for answer in answers for usage in answer.billed]
        self._by_size = ceil(prompt_bytes(prompt) / BYTES_PER_TOKEN)

    def replay_row(self, candidate: str | None, model: Model, answer: Answer) -> Replay:
        draw, size, is_logged = self._draw, answer_bytes(answer.message or {}), not answer.call
        billed, estimated = self._logged_usage() if is_logged else (answer.billed, False)
        if not billed and answer.ending != "failed":
            billed, estimated = [Usage(self._input_guess(), ceil(size / BYTES_PER_TOKEN))], True
        price = model.price
        return Replay(
            draw=draw.draw,
            candidate=candidate,
            ending=answer.ending,
            fault=answer.fault,
            answer_bytes=size,
            input_tokens=sum(usage.input for usage in billed),
            output_tokens=sum(usage.output for usage in billed),
            estimated=estimated,
            usd=sum(self._usd(price, usage) for usage in billed) if price else None,
            surcharged=any(_surcharge(price, usage) for usage in billed) if price else False,
            empty_attempts=answer.empty_attempts,
            faults=answer.faults,
            latency_ms=draw.logged_latency_ms if is_logged else answer.latency_ms,
            cap=answer.cap,
            changes=answer.changes,
            served=answer.served,
        )

    def _usd(self, price: Price, usage: Usage) -> float:
        return _like_for_like(price, usage, self._snapshot) + _surcharge(price, usage)

    def _input_guess(self) -> int:
        """For a side with no usage to go by. Another count of the same prompt beats its size."""
        return next(iter(self._reported), self._logged_input() or self._by_size)

    def _logged_usage(self) -> tuple[list[Usage], bool]:
        """What production paid for the request as it is replayed, and whether that is a guess."""
        if not self._draw.logged_input_tokens or not self._draw.logged_output_tokens:
            return [], False
        # Production may have asked for several answers, where a replay asks for one.
        written = ceil(self._draw.logged_output_tokens / (self._prompt.settings.get("n") or 1))
        given = self._logged_input()
        return [Usage(given or self._input_guess(), written)], given is None

    def _logged_input(self) -> int | None:
        """None where it counts text that the log has lost, and that no candidate pays for."""
        logged = self._draw.logged_input_tokens
        preamble = TOOL_PREAMBLE_TOKENS if self._prompt.tools else PREAMBLE_TOKENS
        most = TOKENIZER_SPREAD * max([self._by_size, *self._reported]) + preamble
        return logged if logged and logged <= most else None


def price_changes(*models: Model) -> list[date]:
    return [model.price_change.on for model in models if model.price_change]


def price_changes_in_words(*models: Model) -> str:
    return " ".join(
        f"On {change.on} the price of {model.name} goes from {rates_in_words(price)} to "
        f"{rates_in_words(change.price)} for a million tokens."
        for model in models
        if (change := model.price_change) and (price := model.price)
    )


def cost_on(
    day: date | None, model: Model, sizes: Iterable[Usage], snapshot: Snapshot
) -> float | None:
    """Of calls of these sizes. None for the day stands for the Run's own."""
    change = model.price_change
    price = change.price if change and day and change.on <= day else model.price
    return sum(_like_for_like(price, usage, snapshot) for usage in sizes) if price else None


def rates_in_words(price: Price) -> str:
    return f"{dollars(price.tiers[0].input)} in and {dollars(price.tiers[0].output)} out"


def _like_for_like(price: Price, usage: Usage, snapshot: Snapshot) -> float:
    share, written = snapshot.coverage.cache_share, _written_share(usage, snapshot)
    return price.at_cache_share(usage.input, usage.output, share, written)


def _written_share(usage: Usage, snapshot: Snapshot) -> float:
    """Of the input that misses the cache, how much is written to it."""
    coverage, control = snapshot.coverage, snapshot.control.price
    if usage.cache_written:
        # Its host writes unasked, and will do so in production too.
        return min(1.0, usage.cache_written / max(1, usage.input - usage.cached))
    if coverage.cache_write_share or (control and control.charges_for_writes):
        return coverage.cache_write_share
    # A host that writes for free does not count its writes, and each hit needed one.
    return 1.0 if coverage.cache_share else 0.0


def _surcharge(price: Price, usage: Usage) -> float:
    """What the host says that it charged above the Run's price."""
    listed, charged = price.listed(usage), usage.charged_usd or 0
    return charged - listed if charged > SURCHARGE * listed else 0.0
