"""Reads a judge's reply. One that cannot be read has no score, and never defaults to a tie."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from switchgate.schemas.base import Json
from switchgate.tasks.judge.prompt import SCORES


class Reading(NamedTuple):
    # Answer A's, from -2 to 2.
    score: int
    reason: str


def read_verdict(reply: str) -> Reading | None:
    """The object that ends the reply. Thinking, a lead-in or a code fence may come with it.

    One that only stands somewhere in the prose, or beside a different verdict, may be a quotation
    from an answer.
    """
    text = re.sub(r"^.*</think>", "", reply, flags=re.DOTALL).rstrip().removesuffix("```").rstrip()
    found = [(end, fields) for end, fields in _objects(text) if "verdict" in fields]
    verdicts = {"".join(str(fields["verdict"]).upper().split()) for _, fields in found}
    if len(verdicts) != 1 or found[-1][0] != len(text):
        return None
    score = SCORES.get(verdicts.pop())
    reason = str(found[-1][1].get("reason") or "").encode(errors="replace").decode()
    return None if score is None else Reading(score, reason)


def _objects(text: str) -> Iterator[tuple[int, Json]]:
    """Each outermost JSON object in the text, with where it ends."""
    decoder, end = json.JSONDecoder(strict=False), 0
    for opening in re.finditer(r'\{\s*"', text):
        if opening.start() >= end:
            try:
                fields, end = decoder.raw_decode(text, opening.start())
            except (ValueError, RecursionError):
                continue
            yield end, fields
