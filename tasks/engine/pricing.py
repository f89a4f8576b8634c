"""An answer's figures, with its cost put so that like meets like.

A replay's cache hits say nothing about production's. So each side is priced at the share of cache
hits that the logs show, at its own cached rate.
"""

from collections.abc import Sequence
from math import ceil

from switchgate.gateway.calls import Answer
from switchgate.schemas.model import Model, Price, Usage
from switchgate.schemas.prompt import BYTES_PER_TOKEN, Prompt, answer_bytes, prompt_bytes
from switchgate.schemas.rows import Draw, Replay

# Tokenizers differ by less than this factor, and hosts add up to so many tokens of their own.
TOKENIZER_SPREAD = 2
PREAMBLE_TOKENS, TOOL_PREAMBLE_TOKENS = 50, 700
# Hosts round what they charge.
SURCHARGE = 1.05


class Pricing:
    """For the answers of all sides to one prompt."""

    def __init__(
        self, draw: Draw, prompt: Prompt, answers: Sequence[Answer], cache_share: float
    ) -> None:
        self._draw, self._prompt, self._cache_share = draw, prompt, cache_share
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
        listed = price.at_cache_share(usage.input, usage.output, self._cache_share)
        return listed + _surcharge(price, usage)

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


def _surcharge(price: Price, usage: Usage) -> float:
    """What the host says that it charged above the Run's price."""
    listed, charged = price.listed(usage), usage.charged_usd or 0
    return charged - listed if charged > SURCHARGE * listed else 0.0
