"""An answer's figures, with its cost put so that both sides compare like with like.

A replay's cache hits say nothing about production's. So each side is priced at the share of cache
hits that the logs show, at its own cached rate.
"""

from math import ceil

from switchgate.gateway.calls import Answer
from switchgate.schemas.model import Model, Usage
from switchgate.schemas.prompt import answer_bytes
from switchgate.schemas.rows import Draw, Replay

BYTES_PER_TOKEN = 4


def replay_row(
    draw: Draw,
    candidate: str | None,
    model: Model,
    answer: Answer,
    input_guess: int,
    cache_share: float,
) -> Replay:
    size = answer_bytes(answer.message or {})
    is_logged = not answer.call
    billed = _logged_usage(draw) if is_logged else answer.billed
    estimated = not billed and answer.ending != "failed"
    if estimated:
        billed = [Usage(input_guess, ceil(size / BYTES_PER_TOKEN))]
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
        usd=sum(price.at_cache_share(one.input, one.output, cache_share) for one in billed)
        if price
        else None,
        latency_ms=draw.logged_latency_ms if is_logged else answer.latency_ms,
        cap=answer.cap,
        changes=answer.changes,
    )


def guess_input_tokens(draw: Draw, answers: list[Answer], prompt: str) -> int:
    """For a side with no reported usage. Another count of the same prompt beats its size."""
    reported = (usage.input for answer in answers for usage in answer.billed)
    by_size = ceil(len(prompt.encode()) / BYTES_PER_TOKEN)
    return next(reported, draw.logged_input_tokens or by_size)


def _logged_usage(draw: Draw) -> list[Usage]:
    if not draw.logged_input_tokens or not draw.logged_output_tokens:
        return []
    return [Usage(draw.logged_input_tokens, draw.logged_output_tokens)]
