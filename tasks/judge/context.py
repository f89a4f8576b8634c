"""Whether a judge can read all of a pair. Some hosts would cut it and say nothing."""

import re

from switchgate.gateway.calls import Answer
from switchgate.providers.requests import output_cap
from switchgate.schemas.model import Model
from switchgate.schemas.prompt import FEWEST_BYTES_PER_TOKEN, Prompt
from switchgate.tasks.judge.prompt import JUDGE_CAP

OVERFLOW = re.compile(r"context.(length|window|size)|too long|too many tokens", re.IGNORECASE)


def fits(judge: Model, asked: Prompt) -> bool:
    """With room for the reply. Where the window is unknown, it is for the host to object."""
    if judge.context_tokens is None:
        return True
    size = sum(len(message["content"].encode()) for message in asked.messages)
    tokens = size / FEWEST_BYTES_PER_TOKEN
    return tokens + output_cap(judge, asked, JUDGE_CAP) <= judge.context_tokens


def overflowed(answer: Answer) -> bool:
    """Whether the host turned the call down for its length."""
    return answer.fault == "rejected" and bool(OVERFLOW.search(answer.detail or ""))
